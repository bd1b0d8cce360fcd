// RUN: opt-py %s --graph-recognize-attention | filecheck %s

// CHECK-LABEL: func.func @scaled_and_masked(
// CHECK-NEXT: %0 = "graph.attention"(%arg0, %arg1, %arg2, %arg3) {scale = 5.000000e-01 : f64, zero_nan = false}
// CHECK-NEXT: return %0
func.func @scaled_and_masked(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>, %arg3: tensor<1x5xf32>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.div"(%1, %2) : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
  %4 = "graph.add"(%arg3, %3) : (tensor<1x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %5 = "graph.softmax"(%4) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %6 = "graph.matmul"(%5, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %6 : tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @query_and_key_scaled(
// CHECK-NEXT: %0 = "graph.attention"(%arg0, %arg1, %arg2) {scale = 2.500000e-01 : f64, zero_nan = false}
// CHECK-NEXT: return %0
func.func @query_and_key_scaled(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>) -> tensor<2x3x6xf32> {
  %0 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.mul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<f32>) -> tensor<2x3x4xf32>
  %2 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %3 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.mul"(%2, %3) : (tensor<2x4x5xf32>, tensor<f32>) -> tensor<2x4x5xf32>
  %5 = "graph.matmul"(%1, %4) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %6 = "graph.softmax"(%5) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %7 = "graph.matmul"(%6, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %7 : tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @mask_before_scale(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<2.000000e+00> : tensor<f32>}
// CHECK-NEXT: %1 = "graph.mul"(%arg3, %0)
// CHECK-NEXT: %2 = "graph.attention"(%arg0, %arg1, %arg2, %1) {scale = 2.000000e+00 : f64, zero_nan = false}
// CHECK-NEXT: return %2
func.func @mask_before_scale(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>, %arg3: tensor<5xf32>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.add"(%1, %arg3) : (tensor<2x3x5xf32>, tensor<5xf32>) -> tensor<2x3x5xf32>
  %3 = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.mul"(%2, %3) : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
  %5 = "graph.softmax"(%4) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %6 = "graph.matmul"(%5, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %6 : tensor<2x3x6xf32>
}

// The condition stays an operand, since adding -inf would not hide a score that is NaN.
// CHECK-LABEL: func.func @selecting_mask(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<0xFF800000> : tensor<f32>}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<0.000000e+00> : tensor<f32>}
// CHECK-NEXT: %2 = "graph.select"(%arg3, %1, %0)
// CHECK-NEXT: %3 = "graph.attention"(%arg0, %arg1, %arg2, %2, %arg3) {scale = 1.000000e+00 : f64, zero_nan = false}
// CHECK-NEXT: return %3
func.func @selecting_mask(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>, %arg3: tensor<3x5xi1>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.select"(%arg3, %1, %2) : (tensor<3x5xi1>, tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
  %4 = "graph.softmax"(%3) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %5 = "graph.matmul"(%4, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %5 : tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @selecting_a_moderate_number(
// CHECK: %2 = "graph.select"(%arg3, %1, %0)
// CHECK-NEXT: %3 = "graph.attention"(%arg0, %arg1, %arg2, %2, %arg3)
// CHECK-NEXT: return %3
func.func @selecting_a_moderate_number(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>, %arg3: tensor<3x5xi1>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.constant"() {value = dense<-10.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.select"(%arg3, %1, %2) : (tensor<3x5xi1>, tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
  %4 = "graph.softmax"(%3) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %5 = "graph.matmul"(%4, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %5 : tensor<2x3x6xf32>
}

// A query whose keys are all hidden still gives zeros.
// CHECK-LABEL: func.func @nan_guard(
// CHECK-NEXT: %0 = "graph.attention"(%arg0, %arg1, %arg2, %arg3) {scale = 1.000000e+00 : f64, zero_nan = true}
// CHECK-NEXT: return %0
func.func @nan_guard(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>, %arg3: tensor<3x5xf32>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.add"(%1, %arg3) : (tensor<2x3x5xf32>, tensor<3x5xf32>) -> tensor<2x3x5xf32>
  %3 = "graph.softmax"(%2) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %4 = "graph.equal"(%3, %3) : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
  %5 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %6 = "graph.select"(%4, %3, %5) : (tensor<2x3x5xi1>, tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
  %7 = "graph.matmul"(%6, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %7 : tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @nan_guard_with_nothing_hidden(
// CHECK-NEXT: %0 = "graph.attention"(%arg0, %arg1, %arg2) {scale = 1.000000e+00 : f64, zero_nan = true}
// CHECK-NEXT: return %0
func.func @nan_guard_with_nothing_hidden(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.constant"() {value = dense<0.0> : tensor<3x5xf32>} : () -> tensor<3x5xf32>
  %3 = "graph.add"(%1, %2) : (tensor<2x3x5xf32>, tensor<3x5xf32>) -> tensor<2x3x5xf32>
  %4 = "graph.softmax"(%3) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %5 = "graph.equal"(%4, %4) : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
  %6 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.select"(%5, %4, %6) : (tensor<2x3x5xi1>, tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
  %8 = "graph.matmul"(%7, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %8 : tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @weights_are_an_output(
// CHECK-NEXT: %0 = "graph.transpose"(%arg1)
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.softmax"(%1)
// CHECK-NEXT: %3 = "graph.matmul"(%2, %arg2)
// CHECK-NEXT: return %2, %3
func.func @weights_are_an_output(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>) -> (tensor<2x3x5xf32>, tensor<2x3x6xf32>) {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.softmax"(%1) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %3 = "graph.matmul"(%2, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %2, %3 : tensor<2x3x5xf32>, tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @scores_are_an_output(
// CHECK-NEXT: %0 = "graph.transpose"(%arg1)
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.softmax"(%1)
// CHECK-NEXT: %3 = "graph.matmul"(%2, %arg2)
// CHECK-NEXT: return %1, %3
func.func @scores_are_an_output(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>) -> (tensor<2x3x5xf32>, tensor<2x3x6xf32>) {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.softmax"(%1) {axis = 2 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %3 = "graph.matmul"(%2, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %1, %3 : tensor<2x3x5xf32>, tensor<2x3x6xf32>
}

// CHECK-LABEL: func.func @softmax_over_queries(
// CHECK-NEXT: %0 = "graph.transpose"(%arg1)
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.softmax"(%1)
// CHECK-NEXT: %3 = "graph.matmul"(%2, %arg2)
// CHECK-NEXT: return %3
func.func @softmax_over_queries(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x5x4xf32>, %arg2: tensor<2x5x6xf32>) -> tensor<2x3x6xf32> {
  %0 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x5x4xf32>) -> tensor<2x4x5xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %2 = "graph.softmax"(%1) {axis = 1 : i64} : (tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %3 = "graph.matmul"(%2, %arg2) : (tensor<2x3x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x6xf32>
  return %3 : tensor<2x3x6xf32>
}
