// RUN: opt-py %s --graph-fold-constants=max-bytes=8 | filecheck %s

// CHECK-LABEL: func.func @within(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[-1.000000e+00, -2.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT: return %0
func.func @within() -> tensor<2xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "graph.neg"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @beyond(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.neg"(%0)
// CHECK-NEXT: return %1
func.func @beyond() -> tensor<3xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %1 = "graph.neg"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
