// RUN: not opt-py %s --emit=onnx -o %t.onnx 2>&1 | filecheck %s
// RUN: opt-py %s --emit='onnx{entry=second}' -o %t.onnx

// CHECK: choose one of first, second with --emit='onnx{entry=NAME}'
func.func @first(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
func.func @second(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "graph.relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
