// RUN: opt-py %s --graph-tile-matmuls | filecheck %s

// CHECK-LABEL: @transposed_operand
// CHECK-NEXT: "graph.strided_matmul"(%arg0, %arg0)
// CHECK-SAME: rhs_view = {offset = array<i64: 0>, shape = array<i64: 5, 9>, strides = array<i64: 1, 5>}
func.func @transposed_operand(%x: tensor<9x5xf32>) -> tensor<9x9xf32> {
  %t = "graph.transpose"(%x) {perm = [1, 0]} : (tensor<9x5xf32>) -> tensor<5x9xf32>
  %y = "graph.matmul"(%x, %t) : (tensor<9x5xf32>, tensor<5x9xf32>) -> tensor<9x9xf32>
  return %y : tensor<9x9xf32>
}

// CHECK-LABEL: @integers
// CHECK-NEXT: graph.matmul
func.func @integers(%x: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %y = "graph.matmul"(%x, %x) : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi32>
  return %y : tensor<4x4xi32>
}
