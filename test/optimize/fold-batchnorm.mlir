// RUN: opt-py %s --graph-fold-batchnorm | filecheck %s

// The factors are 4 / sqrt(3 + 1) and 1 / sqrt(15 + 1).
// CHECK-LABEL: func.func @conv(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[1.700000e+01, 1.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT{LITERAL}: %1 = "graph.constant"() {value = dense<[[[2.000000e+00]], [[5.000000e-01]]]> : tensor<2x1x1xf32>}
// CHECK-NEXT: %2 = "graph.conv"(%arg0, %1, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>}
// CHECK-NEXT: return %2
func.func @conv(%arg0: tensor<1x1x4xf32>) -> tensor<1x2x4xf32> {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.constant"() {value = dense<[10.0, 6.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.conv"(%arg0, %0, %1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>, tensor<2xf32>) -> tensor<1x2x4xf32>
  %3 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %4 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %6 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %7 = "graph.batch_norm"(%2, %3, %4, %5, %6) {epsilon = 1.0 : f64} : (tensor<1x2x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4xf32>
  return %7 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @arithmetic(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<5.000000e-01> : tensor<2xf32>}
// CHECK-NEXT{LITERAL}: %1 = "graph.constant"() {value = dense<[[[-1.000000e+00]], [[-4.000000e+00]]]> : tensor<2x1x1xf32>}
// CHECK-NEXT: %2 = "graph.conv"(%arg0, %1, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>}
// CHECK-NEXT: return %2
func.func @arithmetic(%arg0: tensor<1x1x4xf32>) -> tensor<1x2x4xf32> {
  %0 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %2 = "graph.conv"(%arg0, %1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %3 = "graph.constant"() {value = dense<[[2.0], [4.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %4 = "graph.mul"(%2, %3) : (tensor<1x2x4xf32>, tensor<2x1xf32>) -> tensor<1x2x4xf32>
  %5 = "graph.sub"(%0, %4) : (tensor<f32>, tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  %6 = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.div"(%5, %6) : (tensor<1x2x4xf32>, tensor<f32>) -> tensor<1x2x4xf32>
  return %7 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @conv_transpose_in_groups(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[-3.000000e+00, -5.000000e-01]> : tensor<2xf32>}
// CHECK-NEXT{LITERAL}: %1 = "graph.constant"() {value = dense<[[[2.000000e+00]], [[5.000000e-01]]]> : tensor<2x1x1xf32>}
// CHECK-NEXT: %2 = "graph.conv_transpose"(%arg0, %1, %0) {dilations = array<i64: 1>, groups = 2 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>}
// CHECK-NEXT: return %2
func.func @conv_transpose_in_groups(%arg0: tensor<1x2x4xf32>) -> tensor<1x2x4xf32> {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.conv_transpose"(%arg0, %0) {dilations = array<i64: 1>, groups = 2 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x2x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %2 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %4 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %6 = "graph.batch_norm"(%1, %2, %3, %4, %5) {epsilon = 1.0 : f64} : (tensor<1x2x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4xf32>
  return %6 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @gemm(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[1.700000e+01, 1.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT{LITERAL}: %1 = "graph.constant"() {value = dense<[[2.000000e+00, 4.000000e+00], [7.500000e-01, 1.000000e+00]]> : tensor<2x2xf32>}
// CHECK-NEXT: %2 = "graph.gemm"(%arg0, %1, %0) {alpha = 1.000000e+00 : f64, beta = 1.000000e+00 : f64, transpose_lhs = false, transpose_rhs = true}
// CHECK-NEXT: return %2
func.func @gemm(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "graph.constant"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %1 = "graph.constant"() {value = dense<[5.0, 3.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.gemm"(%arg0, %0, %1) {alpha = 1.0 : f64, beta = 2.0 : f64, transpose_lhs = false, transpose_rhs = true} : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %3 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %4 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %6 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %7 = "graph.batch_norm"(%2, %3, %4, %5, %6) {epsilon = 1.0 : f64} : (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %7 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @matmul(
// CHECK-NEXT{LITERAL}: %0 = "graph.constant"() {value = dense<[[2.000000e+00, 2.000000e+01], [6.000000e+00, 4.000000e+01]]> : tensor<2x2xf32>}
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"() {value = dense<[2.000000e+00, 2.000000e+01]> : tensor<2xf32>}
// CHECK-NEXT: %3 = "graph.add"(%1, %2)
// CHECK-NEXT: return %3
func.func @matmul(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "graph.constant"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %2 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.add"(%1, %2) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %4 = "graph.constant"() {value = dense<[2.0, 10.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.mul"(%3, %4) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %5 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @layer_norm(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[7.000000e+00, 9.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<[2.000000e+00, 4.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT: %2 = "graph.layer_norm"(%arg0, %1, %0) {axis = 1 : i64, epsilon = 1.000000e-05 : f64}
// CHECK-NEXT: return %2
func.func @layer_norm(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "graph.constant"() {value = dense<[3.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.layer_norm"(%arg0, %0, %1) {axis = 1 : i64, epsilon = 1.000000e-05 : f64} : (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %3 = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.mul"(%2, %3) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %5 = "graph.constant"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %6 = "graph.add"(%4, %5) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %6 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @scale_of_the_input(
// CHECK-NEXT{LITERAL}: %0 = "graph.constant"() {value = dense<[[[2.000000e+00], [2.000000e+01]]]> : tensor<1x2x1xf32>}
// CHECK-NEXT: %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 1>}
// CHECK-NEXT: return %1
func.func @scale_of_the_input(%arg0: tensor<1x2x4xf32>) -> tensor<1x1x6xf32> {
  %0 = "graph.constant"() {value = dense<[[2.0], [10.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %1 = "graph.mul"(%arg0, %0) : (tensor<1x2x4xf32>, tensor<2x1xf32>) -> tensor<1x2x4xf32>
  %2 = "graph.constant"() {value = dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>} : () -> tensor<1x2x1xf32>
  %3 = "graph.conv"(%1, %2) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 1>} : (tensor<1x2x4xf32>, tensor<1x2x1xf32>) -> tensor<1x1x6xf32>
  return %3 : tensor<1x1x6xf32>
}

// CHECK-LABEL: func.func @shared_weights(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.conv"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.constant"()
// CHECK-NEXT: %5 = "graph.constant"()
// CHECK-NEXT: %6 = "graph.batch_norm"(%1, %2, %3, %4, %5)
// CHECK-NEXT: %7 = "graph.conv"(%arg1, %0)
// CHECK-NEXT: return %6, %7
func.func @shared_weights(%arg0: tensor<1x1x4xf32>, %arg1: tensor<1x1x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>) {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %2 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %4 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %6 = "graph.batch_norm"(%1, %2, %3, %4, %5) {epsilon = 1.0 : f64} : (tensor<1x2x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4xf32>
  %7 = "graph.conv"(%arg1, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  return %6, %7 : tensor<1x2x4xf32>, tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @shared_weights_still_take_a_bias(
// CHECK-NEXT{LITERAL}: %0 = "graph.constant"() {value = dense<[[[1.000000e+00]], [[2.000000e+00]]]> : tensor<2x1x1xf32>}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<3.000000e+00> : tensor<2xf32>}
// CHECK-NEXT: %2 = "graph.conv"(%arg0, %0, %1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>}
// CHECK-NEXT: return %2, %0
func.func @shared_weights_still_take_a_bias(%arg0: tensor<1x1x4xf32>) -> (tensor<1x2x4xf32>, tensor<2x1x1xf32>) {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %2 = "graph.constant"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.add"(%1, %2) : (tensor<1x2x4xf32>, tensor<f32>) -> tensor<1x2x4xf32>
  return %3, %0 : tensor<1x2x4xf32>, tensor<2x1x1xf32>
}

// CHECK-LABEL: func.func @several_users(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.conv"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.constant"()
// CHECK-NEXT: %5 = "graph.constant"()
// CHECK-NEXT: %6 = "graph.batch_norm"(%1, %2, %3, %4, %5)
// CHECK-NEXT: return %1, %6
func.func @several_users(%arg0: tensor<1x1x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>) {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %2 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %4 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %6 = "graph.batch_norm"(%1, %2, %3, %4, %5) {epsilon = 1.0 : f64} : (tensor<1x2x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4xf32>
  return %1, %6 : tensor<1x2x4xf32>, tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @weights_are_not_constant(
// CHECK-NEXT: %0 = "graph.conv"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.constant"()
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.constant"()
// CHECK-NEXT: %5 = "graph.batch_norm"(%0, %1, %2, %3, %4)
// CHECK-NEXT: return %5
func.func @weights_are_not_constant(%arg0: tensor<1x1x4xf32>, %arg1: tensor<2x1x1xf32>) -> tensor<1x2x4xf32> {
  %0 = "graph.conv"(%arg0, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %1 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %4 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = "graph.batch_norm"(%0, %1, %2, %3, %4) {epsilon = 1.0 : f64} : (tensor<1x2x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4xf32>
  return %5 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @not_per_channel(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.conv"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.mul"(%1, %2)
// CHECK-NEXT: return %3
func.func @not_per_channel(%arg0: tensor<1x1x2xf32>) -> tensor<1x2x2xf32> {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x2xf32>, tensor<2x1x1xf32>) -> tensor<1x2x2xf32>
  %2 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %3 = "graph.mul"(%1, %2) : (tensor<1x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2xf32>
  return %3 : tensor<1x2x2xf32>
}

// CHECK-LABEL: func.func @nan_and_infinity(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.conv"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.mul"(%1, %2)
// CHECK-NEXT: %4 = "graph.constant"()
// CHECK-NEXT: %5 = "graph.conv"(%arg0, %4)
// CHECK-NEXT: %6 = "graph.constant"()
// CHECK-NEXT: %7 = "graph.div"(%5, %6)
// CHECK-NEXT: return %3, %7
func.func @nan_and_infinity(%arg0: tensor<1x1x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>) {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %2 = "graph.constant"() {value = dense<0x7FC00000> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.mul"(%1, %2) : (tensor<1x2x4xf32>, tensor<f32>) -> tensor<1x2x4xf32>
  %4 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %5 = "graph.conv"(%arg0, %4) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %6 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.div"(%5, %6) : (tensor<1x2x4xf32>, tensor<f32>) -> tensor<1x2x4xf32>
  return %3, %7 : tensor<1x2x4xf32>, tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @weights_would_overflow(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.mul"(%1, %2)
// CHECK-NEXT: return %3
func.func @weights_would_overflow(%arg0: tensor<1x2xf32>) -> tensor<1x1xf32> {
  %0 = "graph.constant"() {value = dense<[[1.000000e+30], [1.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %1 = "graph.matmul"(%arg0, %0) : (tensor<1x2xf32>, tensor<2x1xf32>) -> tensor<1x1xf32>
  %2 = "graph.constant"() {value = dense<1.000000e+20> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.mul"(%1, %2) : (tensor<1x1xf32>, tensor<f32>) -> tensor<1x1xf32>
  return %3 : tensor<1x1xf32>
}
