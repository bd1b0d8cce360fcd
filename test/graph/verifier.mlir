// RUN: opt-py %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{cannot broadcast [2, 3] with [2]}}
  %0 = "graph.add"(%a, %b) : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf64>) {
  // expected-error @below {{needs operands of one element type, not float32 and float64}}
  %0 = "graph.add"(%a, %b) : (tensor<2xf32>, tensor<2xf64>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{result must be tensor<2x3xf32>, but is tensor<2x1xf32>}}
  %0 = "graph.add"(%a, %b) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2xi32>) {
  // expected-error @below {{needs floating-point elements, not int32}}
  %0 = "graph.exp"(%a) : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  // expected-error @below {{needs a static shape}}
  %0 = "graph.exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2xbf16>) {
  // expected-error @below {{element type bf16 is not supported}}
  %0 = "graph.exp"(%a) : (tensor<2xbf16>) -> tensor<2xbf16>
  return
}

// -----

func.func @f(%a: memref<2xf32>) {
  // expected-error @below {{needs tensors as operands, not memref<2xf32>}}
  %0 = "graph.exp"(%a) : (memref<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error @below {{needs a boolean condition, not float32}}
  %0 = "graph.select"(%a, %b, %c) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{cannot reshape [2, 3] to [5]}}
  %0 = "graph.reshape"(%a) {shape = array<i64: 5>} : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{perm [0, 0] is not a permutation of 2 axes}}
  %0 = "graph.transpose"(%a) {perm = array<i64: 0, 0>} : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @below {{cannot broadcast an input of shape [2] to [3]}}
  %0 = "graph.broadcast"(%a) {shape = array<i64: 3>} : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<f32>) {
  // expected-error @below {{the limit for one tensor is 64 GiB}}
  %0 = "graph.broadcast"(%a) {shape = array<i64: 274877906944>} : (tensor<f32>) -> tensor<274877906944xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @below {{reads index 5 of axis 0, of size 4}}
  %0 = "graph.slice"(%a) {starts = array<i64: 1>, sizes = array<i64: 3>, steps = array<i64: 2>} : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @below {{cannot join [2, 3] and [2, 4] along axis 0}}
  %0 = "graph.concat"(%a, %b) {axis = 0} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @below {{has negative padding}}
  %0 = "graph.pad"(%a, %b) {low = array<i64: -1>, high = array<i64: 0>} : (tensor<2xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{needs int32 or int64 indices, not float32}}
  %0 = "graph.gather"(%a, %b) {axis = 0} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<4x2xf32>, %b: tensor<3xi64>, %c: tensor<3xf32>) {
  // expected-error @below {{needs updates of shape [3, 2], not [3]}}
  %0 = "graph.scatter"(%a, %b, %c) : (tensor<4x2xf32>, tensor<3xi64>, tensor<3xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @below {{axes [1, 0] are not distinct and ascending}}
  %0 = "graph.reduce"(%a) {axes = array<i64: 1, 0>, kind = "sum"} : (tensor<2x3xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @f(%a: tensor<0xf32>) {
  // expected-error @below {{axis 0 is empty}}
  %0 = "graph.arg_reduce"(%a) {axis = 0, kind = "max"} : (tensor<0xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @below {{axis 1 is out of range for rank 1}}
  %0 = "graph.scan"(%a) {axis = 1} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @below {{cannot multiply matrices of shapes [2, 3] and [2, 3]}}
  %0 = "graph.matmul"(%a, %b) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<3xf32>) {
  // expected-error @below {{cannot broadcast a bias of shape [3] to [2, 2]}}
  %0 = "graph.gemm"(%a, %b, %c) : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<4x2x3xf32>) {
  // expected-error @below {{has 3 input channels, but a weight for 2}}
  %0 = "graph.conv"(%a, %b) {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} : (tensor<1x3x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x2xf32>) {
  // expected-error @below {{has a window of [3], larger than its padded input of [2]}}
  %0 = "graph.pool"(%a) {kind = "max", window = array<i64: 3>, strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} : (tensor<1x3x2xf32>) -> tensor<1x3x0xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<3x2x3xf32>, %c: tensor<3xf32>) {
  // expected-error @below {{needs a bias of shape [2], not [3]}}
  %0 = "graph.conv_transpose"(%a, %b, %c) {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} : (tensor<1x3x8xf32>, tensor<3x2x3xf32>, tensor<3xf32>) -> tensor<1x2x10xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>, %d: tensor<3xf32>, %e: tensor<2xf32>) {
  // expected-error @below {{needs a variance of shape [3], not [2]}}
  %0 = "graph.batch_norm"(%a, %b, %c, %d, %e) : (tensor<1x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2xf32>, %c: tensor<3xf32>) {
  // expected-error @below {{needs a scale of shape [3], not [2]}}
  %0 = "graph.layer_norm"(%a, %b, %c) {axis = 1} : (tensor<2x3xf32>, tensor<2xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>, %c: tensor<3x4xf32>, %d: tensor<2x2xf32>) {
  // expected-error @below {{cannot broadcast a mask of shape [2, 2] to [2, 3]}}
  %0 = "graph.attention"(%a, %b, %c, %d) : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  return
}
