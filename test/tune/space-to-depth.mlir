// RUN: opt-py %s --graph-set-target=cpu=haswell --graph-space-to-depth | filecheck %s

// CHECK-LABEL: @first_layer
// CHECK: "graph.guarded_winograd_conv"{{.*}}strides = array<i64: 1, 1>, window = array<i64: 4, 4>{{.*}}(tensor<1x51x51x12xf32>,
func.func @first_layer(%x: tensor<1x3x96x96xf32>) -> tensor<1x64x48x48xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<64x3x7x7xf32>} : () -> tensor<64x3x7x7xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, low = array<i64: 3, 3>, high = array<i64: 3, 3>, groups = 1}
      : (tensor<1x3x96x96xf32>, tensor<64x3x7x7xf32>) -> tensor<1x64x48x48xf32>
  return %y : tensor<1x64x48x48xf32>
}

// CHECK-LABEL: @enough_channels
// CHECK: "graph.conv"{{.*}}strides = array<i64: 2, 2>
func.func @enough_channels(%x: tensor<1x32x96x96xf32>) -> tensor<1x64x48x48xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<64x32x7x7xf32>} : () -> tensor<64x32x7x7xf32>
  %y = "graph.conv"(%x, %w) {strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, low = array<i64: 3, 3>, high = array<i64: 3, 3>, groups = 1}
      : (tensor<1x32x96x96xf32>, tensor<64x32x7x7xf32>) -> tensor<1x64x48x48xf32>
  return %y : tensor<1x64x48x48xf32>
}
