// RUN: opt-py %s --graph-optimize=recognize=false | filecheck %s

// CHECK-LABEL: func.func @softmax_stays_lowered(
// CHECK-NEXT: %0 = "graph.reduce"(%arg0)
// CHECK-NEXT: %1 = "graph.sub"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.exp"(%1)
// CHECK-NEXT: %3 = "graph.reduce"(%2)
// CHECK-NEXT: %4 = "graph.div"(%2, %3)
// CHECK-NEXT: return %4
func.func @softmax_stays_lowered(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 1>, kind = "max"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %2 = "graph.exp"(%1) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 1>, kind = "sum"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %4 = "graph.div"(%2, %3) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %4 : tensor<2x4xf32>
}
