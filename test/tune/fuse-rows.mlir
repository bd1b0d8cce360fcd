// RUN: opt-py %s --graph-fuse-rows | filecheck %s

// CHECK-LABEL: @last_axes
// CHECK: "graph.row_norm"{{.*}} -> tensor<2x12xf32>
// CHECK: graph.row_softmax
func.func @last_axes(%x: tensor<2x3x4xf32>, %s: tensor<3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = "graph.layer_norm"(%x, %s, %s) {axis = 1} : (tensor<2x3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<2x3x4xf32>
  %1 = "graph.softmax"(%0) {axis = 2} : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @other_axes_and_types_are_lowered
// CHECK-NOT: softmax
// CHECK: return
func.func @other_axes_and_types_are_lowered(%x: tensor<2x3xf32>, %y: tensor<2x3xf64>) -> (tensor<2x3xf32>, tensor<2x3xf64>) {
  %0 = "graph.softmax"(%x) {axis = 0} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "graph.softmax"(%y) {axis = 1} : (tensor<2x3xf64>) -> tensor<2x3xf64>
  return %0, %1 : tensor<2x3xf32>, tensor<2x3xf64>
}
