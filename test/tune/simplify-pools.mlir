// RUN: opt-py %s --graph-simplify-pools | filecheck %s

// CHECK-LABEL: @window_past_the_input
// CHECK: "graph.pool"{{.*}}high = array<i64: 0, 0>{{.*}}window = array<i64: 7, 7>
func.func @window_past_the_input(%x: tensor<1x8x7x7xf32>) -> tensor<1x8x1x1xf32> {
  %y = "graph.pool"(%x) {kind = "max", window = array<i64: 99, 99>, strides = array<i64: 99, 99>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 92, 92>}
      : (tensor<1x8x7x7xf32>) -> tensor<1x8x1x1xf32>
  return %y : tensor<1x8x1x1xf32>
}

// CHECK-LABEL: @three_axes
// CHECK: "graph.pool"{{.*}}window = array<i64: 3, 4>
// CHECK: "graph.pool"{{.*}}window = array<i64: 2, 1>
func.func @three_axes(%x: tensor<1x8x4x4x4xf32>) -> tensor<1x8x3x2x1xf32> {
  %y = "graph.pool"(%x) {kind = "max", window = array<i64: 2, 3, 4>, strides = array<i64: 1, 1, 1>, dilations = array<i64: 1, 1, 1>, low = array<i64: 0, 0, 0>, high = array<i64: 0, 0, 0>}
      : (tensor<1x8x4x4x4xf32>) -> tensor<1x8x3x2x1xf32>
  return %y : tensor<1x8x3x2x1xf32>
}
