// RUN: opt-py %s --graph-tune='cpu=haswell skip=graph-fuse-depthwise' --graph-fuse-depthwise | filecheck %s

// CHECK-LABEL: @conv_relu_pool
// CHECK: "graph.conv_depthwise"{{.*}}conv_epilogue = "relu(x0)"{{.*}}kind = "max"
func.func @conv_relu_pool(%x: tensor<1x8x8x8xf32>) -> tensor<1x32x8x8xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<32x8x1x1xf32>} : () -> tensor<32x8x1x1xf32>
  %e = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x8x8x8xf32>, tensor<32x8x1x1xf32>) -> tensor<1x32x8x8xf32>
  %r = "graph.relu"(%e)
      : (tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
  %y = "graph.pool"(%r) {kind = "max", window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
      : (tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
  return %y : tensor<1x32x8x8xf32>
}

// CHECK-LABEL: @a_second_user
// CHECK: graph.packed_conv
// CHECK: "graph.depthwise"
func.func @a_second_user(%x: tensor<1x8x8x8xf32>) -> tensor<1x32x8x8xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<32x8x1x1xf32>} : () -> tensor<32x8x1x1xf32>
  %e = "graph.conv"(%x, %w) {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x8x8x8xf32>, tensor<32x8x1x1xf32>) -> tensor<1x32x8x8xf32>
  %r = "graph.relu"(%e)
      : (tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
  %y = "graph.pool"(%r) {kind = "max", window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
      : (tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
  %z = "graph.add"(%y, %r)
      : (tensor<1x32x8x8xf32>, tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
  return %z : tensor<1x32x8x8xf32>
}
