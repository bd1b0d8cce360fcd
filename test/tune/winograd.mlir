// RUN: opt-py %s --graph-set-target=cpu=haswell --graph-winograd | filecheck %s

// CHECK-LABEL: @large_image
// CHECK: "graph.guarded_winograd_conv"{{.*}}patch = array<i64: 4, 4>
func.func @large_image(%x: tensor<1x64x56x56xf32>) -> tensor<1x64x56x56xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<64x64x3x3xf32>} : () -> tensor<64x64x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x56x56xf32>
  return %y : tensor<1x64x56x56xf32>
}

// CHECK-LABEL: @large_weights_on_a_small_image
// CHECK: "graph.guarded_winograd_conv"{{.*}}patch = array<i64: 2, 2>
func.func @large_weights_on_a_small_image(%x: tensor<1x256x6x6xf32>) -> tensor<1x256x6x6xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<256x256x3x3xf32>} : () -> tensor<256x256x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 1}
      : (tensor<1x256x6x6xf32>, tensor<256x256x3x3xf32>) -> tensor<1x256x6x6xf32>
  return %y : tensor<1x256x6x6xf32>
}

// CHECK-LABEL: @too_few_channels
// CHECK: graph.conv"
func.func @too_few_channels(%x: tensor<1x1x56x56xf32>) -> tensor<1x8x56x56xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<8x1x3x3xf32>} : () -> tensor<8x1x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 1}
      : (tensor<1x1x56x56xf32>, tensor<8x1x3x3xf32>) -> tensor<1x8x56x56xf32>
  return %y : tensor<1x8x56x56xf32>
}

// CHECK-LABEL: @infinite_weights
// CHECK: graph.conv"
func.func @infinite_weights(%x: tensor<1x64x56x56xf32>) -> tensor<1x64x56x56xf32> {
  %w = "graph.constant"() {value = dense<0x7F800000> : tensor<64x64x3x3xf32>} : () -> tensor<64x64x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x56x56xf32>
  return %y : tensor<1x64x56x56xf32>
}
