// RUN: opt-py %s --graph-pack-matmuls --graph-fuse-epilogues | filecheck %s

// CHECK-LABEL: @bias_residual_and_relu
// CHECK: "graph.packed_conv"{{.*}}epilogue = "relu(add(add(x0, x1), x2))"
// CHECK-NEXT: return
func.func @bias_residual_and_relu(%x: tensor<6x8xf32>, %b: tensor<16xf32>, %r: tensor<6x16xf32>) -> tensor<6x16xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<8x16xf32>} : () -> tensor<8x16xf32>
  %p = "graph.matmul"(%x, %w)
      : (tensor<6x8xf32>, tensor<8x16xf32>) -> tensor<6x16xf32>
  %s = "graph.add"(%p, %b)
      : (tensor<6x16xf32>, tensor<16xf32>) -> tensor<6x16xf32>
  %t = "graph.add"(%s, %r)
      : (tensor<6x16xf32>, tensor<6x16xf32>) -> tensor<6x16xf32>
  %y = "graph.relu"(%t)
      : (tensor<6x16xf32>) -> tensor<6x16xf32>
  return %y : tensor<6x16xf32>
}

// CHECK-LABEL: @one_value_a_row
// CHECK: "graph.packed_conv"{{.*}}epilogue = "x0"
// CHECK-NEXT: graph.mul
func.func @one_value_a_row(%x: tensor<6x8xf32>, %r: tensor<6x1xf32>) -> tensor<6x16xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<8x16xf32>} : () -> tensor<8x16xf32>
  %p = "graph.matmul"(%x, %w)
      : (tensor<6x8xf32>, tensor<8x16xf32>) -> tensor<6x16xf32>
  %y = "graph.mul"(%p, %r)
      : (tensor<6x16xf32>, tensor<6x1xf32>) -> tensor<6x16xf32>
  return %y : tensor<6x16xf32>
}

// CHECK-LABEL: @a_second_user
// CHECK: "graph.packed_conv"{{.*}}epilogue = "x0"
// CHECK-NEXT: graph.relu
func.func @a_second_user(%x: tensor<6x8xf32>) -> tensor<12x16xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<8x16xf32>} : () -> tensor<8x16xf32>
  %p = "graph.matmul"(%x, %w)
      : (tensor<6x8xf32>, tensor<8x16xf32>) -> tensor<6x16xf32>
  %r = "graph.relu"(%p)
      : (tensor<6x16xf32>) -> tensor<6x16xf32>
  %y = "graph.concat"(%p, %r) {axis = 0}
      : (tensor<6x16xf32>, tensor<6x16xf32>) -> tensor<12x16xf32>
  return %y : tensor<12x16xf32>
}
