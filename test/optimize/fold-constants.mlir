// RUN: opt-py %s --graph-fold-constants | filecheck %s

// CHECK-LABEL: func.func @chain(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[3.000000e+00, 6.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT: %1 = "graph.add"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @chain(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "graph.constant"() {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %1 = "graph.constant"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %2 = "graph.mul"(%0, %1) : (tensor<1x2xf32>, tensor<f32>) -> tensor<1x2xf32>
  %3 = "graph.transpose"(%2) {perm = array<i64: 1, 0>} : (tensor<1x2xf32>) -> tensor<2x1xf32>
  %4 = "graph.reshape"(%3) {shape = array<i64: 2>} : (tensor<2x1xf32>) -> tensor<2xf32>
  %5 = "graph.add"(%arg0, %4) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %5 : tensor<2xf32>
}

// CHECK-LABEL: func.func @special_values(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[0xFF800000, -0.000000e+00, 0.000000e+00]> : tensor<3xf32>}
// CHECK-NEXT: return %0
func.func @special_values() -> tensor<3xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, -0.0, 0.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %1 = "graph.constant"() {value = dense<[-0.0, 1.0, 1.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %2 = "graph.div"(%0, %1) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: func.func @splat_stays_a_splat(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<1.000000e+00> : tensor<4096x4096xf32>}
// CHECK-NEXT: return %0
func.func @splat_stays_a_splat() -> tensor<4096x4096xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.broadcast"(%0) {shape = array<i64: 4096, 4096>} : (tensor<f32>) -> tensor<4096x4096xf32>
  %2 = "graph.exp"(%1) : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %2 : tensor<4096x4096xf32>
}

// CHECK-LABEL: func.func @broadcast_would_blow_up(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.broadcast"(%0)
// CHECK-NEXT: return %1
func.func @broadcast_would_blow_up() -> tensor<100000x2xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "graph.broadcast"(%0) {shape = array<i64: 100000, 2>} : (tensor<2xf32>) -> tensor<100000x2xf32>
  return %1 : tensor<100000x2xf32>
}

// CHECK-LABEL: func.func @outer_product_would_blow_up(
// CHECK-NEXT{LITERAL}: %0 = "graph.constant"() {value = dense<[[1.000000e+00, 2.000000e+00]]> : tensor<1x2xf32>}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<3.000000e+00> : tensor<100000x1xf32>}
// CHECK-NEXT: %2 = "graph.mul"(%0, %1)
// CHECK-NEXT: return %2
func.func @outer_product_would_blow_up() -> tensor<100000x2xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "graph.broadcast"(%0) {shape = array<i64: 1, 2>} : (tensor<2xf32>) -> tensor<1x2xf32>
  %2 = "graph.constant"() {value = dense<3.0> : tensor<100000x1xf32>} : () -> tensor<100000x1xf32>
  %3 = "graph.mul"(%1, %2) : (tensor<1x2xf32>, tensor<100000x1xf32>) -> tensor<100000x2xf32>
  return %3 : tensor<100000x2xf32>
}

// Four GiB.
// CHECK-LABEL: func.func @over_the_limit(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.broadcast"(%0)
// CHECK-NEXT: %2 = "graph.reduce"(%1)
// CHECK-NEXT: return %2
func.func @over_the_limit() -> tensor<1xf32> {
  %0 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.broadcast"(%0) {shape = array<i64: 1073741824>} : (tensor<f32>) -> tensor<1073741824xf32>
  %2 = "graph.reduce"(%1) {axes = array<i64: 0>, kind = "sum"} : (tensor<1073741824xf32>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}

// The run reports it.
// CHECK-LABEL: func.func @index_out_of_range(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.constant"()
// CHECK-NEXT: %2 = "graph.gather"(%0, %1)
// CHECK-NEXT: return %2
func.func @index_out_of_range() -> tensor<1xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "graph.constant"() {value = dense<2> : tensor<1xi64>} : () -> tensor<1xi64>
  %2 = "graph.gather"(%0, %1) {axis = 0 : i64} : (tensor<2xf32>, tensor<1xi64>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}

// CHECK-LABEL: func.func @empty(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<> : tensor<0x3xf32>}
// CHECK-NEXT: return %0
func.func @empty(%arg0: tensor<0x3xf32>) -> tensor<0x3xf32> {
  %0 = "graph.exp"(%arg0) : (tensor<0x3xf32>) -> tensor<0x3xf32>
  return %0 : tensor<0x3xf32>
}
