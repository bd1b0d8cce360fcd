// RUN: opt-py %s --split-input-file --verify-diagnostics

func.func @types(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs operands of one element type, not float32 and int64}}
  %0 = "graph.fused"(%x) {expression = "add(x0, 1:i64)"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @operands(%x: tensor<4xf32>) {
  // expected-error @+1 {{uses x1, but has no such operand}}
  %0 = "graph.fused"(%x) {expression = "add(x0, x1)"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @syntax(%x: tensor<4xf32>) {
  // expected-error @+1 {{attribute 'expression' has the unknown function 'matmul'}}
  %0 = "graph.fused"(%x) {expression = "matmul(x0, x0)"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}
