// RUN: opt-py %s --graph-merge-matmuls | filecheck %s

// The second has no bias, and -0.0 changes nothing.
// CHECK-LABEL: func.func @shared_input(
// CHECK-NEXT{LITERAL}: %0 = "graph.constant"() {value = dense<[[1.000000e+00, 2.000000e+00, 7.000000e+00], [3.000000e+00, 4.000000e+00, 8.000000e+00]]> : tensor<2x3xf32>}
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"() {value = dense<[5.000000e+00, 6.000000e+00, -0.000000e+00]> : tensor<3xf32>}
// CHECK-NEXT: %3 = "graph.add"(%1, %2)
// CHECK-NEXT: %4 = "graph.slice"(%3) {sizes = array<i64: 3, 2>, starts = array<i64: 0, 0>, steps = array<i64: 1, 1>}
// CHECK-NEXT: %5 = "graph.slice"(%3) {sizes = array<i64: 3, 1>, starts = array<i64: 0, 2>, steps = array<i64: 1, 1>}
// CHECK-NEXT: return %4, %5
func.func @shared_input(%arg0: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x1xf32>) {
  %0 = "graph.constant"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %2 = "graph.constant"() {value = dense<[5.0, 6.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.add"(%1, %2) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %4 = "graph.constant"() {value = dense<[[7.0], [8.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %5 = "graph.matmul"(%arg0, %4) : (tensor<3x2xf32>, tensor<2x1xf32>) -> tensor<3x1xf32>
  return %3, %5 : tensor<3x2xf32>, tensor<3x1xf32>
}

// CHECK-LABEL: func.func @shared_matrix(
// CHECK-NEXT: %0 = "graph.concat"(%arg0, %arg1) {axis = 0 : i64}
// CHECK-NEXT: %1 = "graph.matmul"(%0, %arg2)
// CHECK-NEXT: %2 = "graph.slice"(%1) {sizes = array<i64: 2, 5>, starts = array<i64: 0, 0>, steps = array<i64: 1, 1>}
// CHECK-NEXT: %3 = "graph.slice"(%1) {sizes = array<i64: 3, 5>, starts = array<i64: 2, 0>, steps = array<i64: 1, 1>}
// CHECK-NEXT: return %2, %3
func.func @shared_matrix(%arg0: tensor<2x4xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<4x5xf32>) -> (tensor<2x5xf32>, tensor<3x5xf32>) {
  %0 = "graph.matmul"(%arg0, %arg2) : (tensor<2x4xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  %1 = "graph.matmul"(%arg1, %arg2) : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  return %0, %1 : tensor<2x5xf32>, tensor<3x5xf32>
}

// CHECK-LABEL: func.func @one_feeds_the_other(
// CHECK-NEXT: %0 = "graph.matmul"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.relu"(%0)
// CHECK-NEXT: %2 = "graph.matmul"(%1, %arg1)
// CHECK-NEXT: return %2
func.func @one_feeds_the_other(%arg0: tensor<2x4xf32>, %arg1: tensor<4x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.matmul"(%arg0, %arg1) : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
  %1 = "graph.relu"(%0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %2 = "graph.matmul"(%1, %arg1) : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @shared_weights(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.matmul"(%arg0, %2)
// CHECK-NEXT: return %1, %3, %0
func.func @shared_weights(%arg0: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x1xf32>, tensor<2x2xf32>) {
  %0 = "graph.constant"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %2 = "graph.constant"() {value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %3 = "graph.matmul"(%arg0, %2) : (tensor<3x2xf32>, tensor<2x1xf32>) -> tensor<3x1xf32>
  return %1, %3, %0 : tensor<3x2xf32>, tensor<3x1xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: func.func @matrices_are_not_constant(
// CHECK-NEXT: %0 = "graph.matmul"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %arg2)
// CHECK-NEXT: return %0, %1
func.func @matrices_are_not_constant(%arg0: tensor<3x2xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %0 = "graph.matmul"(%arg0, %arg1) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "graph.matmul"(%arg0, %arg2) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}
