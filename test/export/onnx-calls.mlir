// A callee is inlined, and values with no names get those that opt-py-run gives them.
// RUN: opt-py %s --emit='onnx{entry=twice}' -o %t.onnx
// RUN: opt-py %t.onnx | filecheck %s

// CHECK: func.func @main({{.*}}graph.name = "arg0"{{.*}}graph.name = "result0"
// CHECK-NEXT: "graph.exp"
// CHECK-NEXT: "graph.exp"
// CHECK-NEXT: return
func.func @twice(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @once(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = call @once(%0) : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

func.func @once(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "graph.exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
