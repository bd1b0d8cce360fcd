// RUN: opt-py %s --graph-set-target=cpu=haswell --graph-depthwise | filecheck %s

// CHECK-LABEL: @one_channel_a_group
// CHECK: "graph.depthwise"{{.*}}tensor<3x3x16xf32>) -> tensor<1x8x8x16xf32>
func.func @one_channel_a_group(%x: tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<16x1x3x3xf32>} : () -> tensor<16x1x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 16}
      : (tensor<1x16x8x8xf32>, tensor<16x1x3x3xf32>) -> tensor<1x16x8x8xf32>
  return %y : tensor<1x16x8x8xf32>
}

// CHECK-LABEL: @two_channels_a_group
// CHECK: graph.conv"
func.func @two_channels_a_group(%x: tensor<1x16x8x8xf32>) -> tensor<1x8x8x8xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<8x2x3x3xf32>} : () -> tensor<8x2x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 8}
      : (tensor<1x16x8x8xf32>, tensor<8x2x3x3xf32>) -> tensor<1x8x8x8xf32>
  return %y : tensor<1x8x8x8xf32>
}

// CHECK-LABEL: @mean_is_a_scaled_sum
// CHECK: "graph.depthwise"{{.*}}epilogue = "mul(x0, 0.25)", {{.*}}kind = "sum"
func.func @mean_is_a_scaled_sum(%x: tensor<1x16x8x8xf32>) -> tensor<1x16x4x4xf32> {
  %y = "graph.pool"(%x) {kind = "mean", window = array<i64: 2, 2>, strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x16x8x8xf32>) -> tensor<1x16x4x4xf32>
  return %y : tensor<1x16x4x4xf32>
}
