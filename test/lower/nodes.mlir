// RUN: opt-py %s --graph-lower | filecheck %s
// RUN: opt-py %s --graph-lower=keep=softmax,gelu | filecheck %s --check-prefix=KEEP
// RUN: not opt-py %s --graph-lower=keep=sofmax 2>&1 | filecheck %s --check-prefix=TYPO

// TYPO: error: cannot keep 'sofmax', which is not a high-level node; did you mean 'softmax'?

// CHECK-LABEL: @gemm(
// CHECK-NEXT: "graph.transpose"
// CHECK-NEXT: "graph.matmul"
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.add"
// CHECK-NEXT: return
func.func @gemm(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>, %c: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.gemm"(%a, %b, %c) {alpha = 2.0, transpose_rhs = true} : (tensor<2x3xf32>, tensor<4x3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @batch_norm(
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.add"
// CHECK-NEXT: "graph.sqrt"
// CHECK-NEXT: "graph.div"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: "graph.sub"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: "graph.add"
// CHECK-NEXT: return
func.func @batch_norm(%a: tensor<1x3x2xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>, %d: tensor<3xf32>, %e: tensor<3xf32>) -> tensor<1x3x2xf32> {
  %0 = "graph.batch_norm"(%a, %b, %c, %d, %e) : (tensor<1x3x2xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x3x2xf32>
  return %0 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.sub"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.add"
// CHECK-NEXT: "graph.sqrt"
// CHECK-NEXT: "graph.div"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.add"
// CHECK-NEXT: return
func.func @layer_norm(%a: tensor<2x3xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = "graph.layer_norm"(%a, %b, %c) {axis = 1} : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @softmax(
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.sub"
// CHECK-NEXT: "graph.exp"
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.div"
// CHECK-NEXT: return
// KEEP-LABEL: @softmax(
// KEEP-NEXT: "graph.softmax"
func.func @softmax(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "graph.softmax"(%a) {axis = 1} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @gelu(
// CHECK-NEXT: "graph.cast"
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.erf"
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.add"
// CHECK-NEXT: "graph.mul"
// CHECK-NEXT: "graph.cast"
// CHECK-NEXT: return
// KEEP-LABEL: @gelu(
// KEEP-NEXT: "graph.gelu"
func.func @gelu(%a: tensor<3xf16>) -> tensor<3xf16> {
  %0 = "graph.gelu"(%a) : (tensor<3xf16>) -> tensor<3xf16>
  return %0 : tensor<3xf16>
}

// CHECK-LABEL: @attention(
// CHECK-NEXT: "graph.transpose"
// CHECK-NEXT: "graph.matmul"
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.sub"
// CHECK-NEXT: "graph.exp"
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.div"
// CHECK-NEXT: "graph.matmul"
// CHECK-NEXT: return
// KEEP-LABEL: @attention(
// KEEP: "graph.matmul"
// KEEP-NEXT: "graph.softmax"
func.func @attention(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>, %c: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.attention"(%a, %b, %c) : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @conv_transpose(
// CHECK-NEXT: "graph.constant"
// CHECK-NEXT: "graph.gather"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: "graph.transpose"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: "graph.conv"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: "graph.transpose"
// CHECK-NEXT: "graph.reshape"
// CHECK-NEXT: return
func.func @conv_transpose(%a: tensor<1x3x8xf32>, %b: tensor<3x2x2xf32>) -> tensor<1x2x16xf32> {
  %0 = "graph.conv_transpose"(%a, %b) {strides = array<i64: 2>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} : (tensor<1x3x8xf32>, tensor<3x2x2xf32>) -> tensor<1x2x16xf32>
  return %0 : tensor<1x2x16xf32>
}
