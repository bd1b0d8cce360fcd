// RUN: opt-py %s --graph-set-target=cpu=znver5 --graph-pack-convs | filecheck %s

// CHECK-LABEL: @padding_comes_first
// CHECK: "graph.pad"{{.*}} -> tensor<1x14x14x8xf32>
// CHECK: "graph.packed_conv"{{.*}}lanes = 16{{.*}}tensor<1x1x3x3x8x64xf32>) -> tensor<1x12x12x64xf32>
func.func @padding_comes_first(%x: tensor<1x8x12x12xf32>) -> tensor<1x64x12x12xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<64x8x3x3xf32>} : () -> tensor<64x8x3x3xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, groups = 1}
      : (tensor<1x8x12x12xf32>, tensor<64x8x3x3xf32>) -> tensor<1x64x12x12xf32>
  return %y : tensor<1x64x12x12xf32>
}

// CHECK-LABEL: @a_strided_point_is_a_slice
// CHECK: "graph.slice"{{.*}} -> tensor<1x6x6x8xf32>
// CHECK: "graph.packed_conv"{{.*}}strides = array<i64: 1, 1>
func.func @a_strided_point_is_a_slice(%x: tensor<1x8x12x12xf32>) -> tensor<1x64x6x6xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<64x8x1x1xf32>} : () -> tensor<64x8x1x1xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>, groups = 1}
      : (tensor<1x8x12x12xf32>, tensor<64x8x1x1xf32>) -> tensor<1x64x6x6xf32>
  return %y : tensor<1x64x6x6xf32>
}

// CHECK-LABEL: @double_precision
// CHECK: graph.conv"
func.func @double_precision(%x: tensor<1x8x12x12xf64>) -> tensor<1x64x10x10xf64> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<64x8x3x3xf64>} : () -> tensor<64x8x3x3xf64>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>, groups = 1}
      : (tensor<1x8x12x12xf64>, tensor<64x8x3x3xf64>) -> tensor<1x64x10x10xf64>
  return %y : tensor<1x64x10x10xf64>
}
