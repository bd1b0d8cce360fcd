// RUN: opt-py %s --graph-fast-gelu | filecheck %s

// CHECK-LABEL: @exact
// CHECK: graph.erf_gelu
func.func @exact(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "graph.gelu"(%x)
      : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @approximate
// CHECK: graph.sigmoid
func.func @approximate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "graph.gelu"(%x) {approximate = "tanh"}
      : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @other_types_are_lowered
// CHECK: graph.erf"
func.func @other_types_are_lowered(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = "graph.gelu"(%x)
      : (tensor<4xf64>) -> tensor<4xf64>
  return %y : tensor<4xf64>
}
