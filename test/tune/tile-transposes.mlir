// RUN: opt-py %s --graph-set-target=cpu=haswell --graph-tile-transposes | filecheck %s

// CHECK-LABEL: @innermost_axis_moves
// CHECK: graph.tiled_transpose
func.func @innermost_axis_moves(%x: tensor<16x4x4xf32>) -> tensor<4x4x16xf32> {
  %y = "graph.transpose"(%x) {perm = array<i64: 1, 2, 0>}
      : (tensor<16x4x4xf32>) -> tensor<4x4x16xf32>
  return %y : tensor<4x4x16xf32>
}

// CHECK-LABEL: @innermost_axis_stays
// CHECK: graph.transpose
func.func @innermost_axis_stays(%x: tensor<16x16x16xf32>) -> tensor<16x16x16xf32> {
  %y = "graph.transpose"(%x) {perm = array<i64: 1, 0, 2>}
      : (tensor<16x16x16xf32>) -> tensor<16x16x16xf32>
  return %y : tensor<16x16x16xf32>
}

// CHECK-LABEL: @too_narrow
// CHECK: graph.transpose
func.func @too_narrow(%x: tensor<3x64xf32>) -> tensor<64x3xf32> {
  %y = "graph.transpose"(%x) {perm = array<i64: 1, 0>}
      : (tensor<3x64xf32>) -> tensor<64x3xf32>
  return %y : tensor<64x3xf32>
}
