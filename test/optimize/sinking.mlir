// RUN: opt-py %s --graph-sink-layout | filecheck %s

// CHECK-LABEL: func.func @past_elementwise(
// CHECK-NEXT: %0 = "graph.add"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.relu"(%0)
// CHECK-NEXT: return %1
func.func @past_elementwise(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "graph.transpose"(%arg1) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %2 = "graph.add"(%0, %1) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %3 = "graph.relu"(%2) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %4 = "graph.transpose"(%3) {perm = array<i64: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @constant_is_turned(
// CHECK-NEXT{LITERAL}: %0 = "graph.constant"() {value = dense<[[1.000000e+00], [2.000000e+00]]> : tensor<2x1xf32>}
// CHECK-NEXT: %1 = "graph.mul"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @constant_is_turned(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.mul"(%0, %1) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %3 = "graph.transpose"(%2) {perm = array<i64: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @uses_that_rejoin(
// CHECK-NEXT: %0 = "graph.sigmoid"(%arg0)
// CHECK-NEXT: %1 = "graph.mul"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @uses_that_rejoin(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "graph.sigmoid"(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = "graph.mul"(%0, %1) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %3 = "graph.transpose"(%2) {perm = array<i64: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @several_users(
// CHECK-NEXT: %0 = "graph.transpose"(%arg0)
// CHECK-NEXT: %1 = "graph.exp"(%0)
// CHECK-NEXT: %2 = "graph.relu"(%0)
// CHECK-NEXT: return %1, %2
func.func @several_users(%arg0: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "graph.exp"(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = "graph.relu"(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %1, %2 : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: func.func @other_operand_is_not_transposed(
// CHECK-NEXT: %0 = "graph.transpose"(%arg0)
// CHECK-NEXT: %1 = "graph.add"(%0, %arg1)
// CHECK-NEXT: return %1
func.func @other_operand_is_not_transposed(%arg0: tensor<2x3xf32>, %arg1: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "graph.add"(%0, %arg1) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @different_permutations(
// CHECK-NEXT: %0 = "graph.transpose"(%arg0)
// CHECK-NEXT: %1 = "graph.transpose"(%arg1)
// CHECK-NEXT: %2 = "graph.add"(%0, %1)
// CHECK-NEXT: return %2
func.func @different_permutations(%arg0: tensor<2x2x2xf32>, %arg1: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0, 2>} : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %1 = "graph.transpose"(%arg1) {perm = array<i64: 0, 2, 1>} : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %2 = "graph.add"(%0, %1) : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %2 : tensor<2x2x2xf32>
}

// CHECK-LABEL: func.func @past_concat_pad_and_slice(
// CHECK-NEXT: %0 = "graph.concat"(%arg0, %arg1) {axis = 1 : i64}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<0.000000e+00> : tensor<f32>}
// CHECK-NEXT: %2 = "graph.pad"(%0, %1) {high = array<i64: 0, 0>, low = array<i64: 0, 1>}
// CHECK-NEXT: %3 = "graph.slice"(%2) {sizes = array<i64: 2, 6>, starts = array<i64: 0, 0>, steps = array<i64: 1, 1>}
// CHECK-NEXT: return %3
func.func @past_concat_pad_and_slice(%arg0: tensor<2x3xf32>, %arg1: tensor<2x4xf32>) -> tensor<2x6xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "graph.transpose"(%arg1) {perm = array<i64: 1, 0>} : (tensor<2x4xf32>) -> tensor<4x2xf32>
  %2 = "graph.concat"(%0, %1) {axis = 0 : i64} : (tensor<3x2xf32>, tensor<4x2xf32>) -> tensor<7x2xf32>
  %3 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.pad"(%2, %3) {high = array<i64: 0, 0>, low = array<i64: 1, 0>} : (tensor<7x2xf32>, tensor<f32>) -> tensor<8x2xf32>
  %5 = "graph.slice"(%4) {sizes = array<i64: 6, 2>, starts = array<i64: 0, 0>, steps = array<i64: 1, 1>} : (tensor<8x2xf32>) -> tensor<6x2xf32>
  %6 = "graph.transpose"(%5) {perm = array<i64: 1, 0>} : (tensor<6x2xf32>) -> tensor<2x6xf32>
  return %6 : tensor<2x6xf32>
}

// CHECK-LABEL: func.func @past_reduce(
// CHECK-NEXT: %0 = "graph.reduce"(%arg0) {axes = array<i64: 0, 1>, kind = "max"}
// CHECK-NEXT: %1 = "graph.reshape"(%0) {shape = array<i64: 4, 1, 1>}
// CHECK-NEXT: return %1
func.func @past_reduce(%arg0: tensor<2x3x4xf32>) -> tensor<4x1x1xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 2, 0, 1>} : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  %1 = "graph.reduce"(%0) {axes = array<i64: 1, 2>, kind = "max"} : (tensor<4x2x3xf32>) -> tensor<4x1x1xf32>
  return %1 : tensor<4x1x1xf32>
}

// CHECK-LABEL: func.func @reshape_past_elementwise(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT: %1 = "graph.add"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.relu"(%1)
// CHECK-NEXT: return %2
func.func @reshape_past_elementwise(%arg0: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %0 = "graph.reshape"(%arg0) {shape = array<i64: 4, 2>} : (tensor<2x2x2xf32>) -> tensor<4x2xf32>
  %1 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.add"(%0, %1) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  %3 = "graph.relu"(%2) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %4 = "graph.reshape"(%3) {shape = array<i64: 2, 2, 2>} : (tensor<4x2xf32>) -> tensor<2x2x2xf32>
  return %4 : tensor<2x2x2xf32>
}

// CHECK-LABEL: func.func @constant_varies_within_a_group(
// CHECK-NEXT: %0 = "graph.reshape"(%arg0)
// CHECK-NEXT: %1 = "graph.constant"()
// CHECK-NEXT: %2 = "graph.add"(%0, %1)
// CHECK-NEXT: return %2
func.func @constant_varies_within_a_group(%arg0: tensor<4xf32>) -> tensor<2x2xf32> {
  %0 = "graph.reshape"(%arg0) {shape = array<i64: 2, 2>} : (tensor<4xf32>) -> tensor<2x2xf32>
  %1 = "graph.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "graph.add"(%0, %1) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @reshape_past_matmul(
// CHECK-NEXT: %0 = "graph.matmul"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.relu"(%0)
// CHECK-NEXT: return %1
func.func @reshape_past_matmul(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4x5xf32>) -> tensor<2x3x5xf32> {
  %0 = "graph.reshape"(%arg0) {shape = array<i64: 6, 4>} : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  %1 = "graph.matmul"(%0, %arg1) : (tensor<6x4xf32>, tensor<4x5xf32>) -> tensor<6x5xf32>
  %2 = "graph.relu"(%1) : (tensor<6x5xf32>) -> tensor<6x5xf32>
  %3 = "graph.reshape"(%2) {shape = array<i64: 2, 3, 5>} : (tensor<6x5xf32>) -> tensor<2x3x5xf32>
  return %3 : tensor<2x3x5xf32>
}

// CHECK-LABEL: func.func @reshapes_around_matmul(
// CHECK-NEXT: %0 = "graph.reshape"(%arg0) {shape = array<i64: 2, 3, 4>}
// CHECK-NEXT: %1 = "graph.matmul"(%0, %arg1)
// CHECK-NEXT: %2 = "graph.add"(%1, %arg2)
// CHECK-NEXT: return %2
func.func @reshapes_around_matmul(%arg0: tensor<2x3x2x2xf32>, %arg1: tensor<4x5xf32>, %arg2: tensor<5xf32>) -> tensor<2x3x5xf32> {
  %0 = "graph.reshape"(%arg0) {shape = array<i64: 6, 4>} : (tensor<2x3x2x2xf32>) -> tensor<6x4xf32>
  %1 = "graph.matmul"(%0, %arg1) : (tensor<6x4xf32>, tensor<4x5xf32>) -> tensor<6x5xf32>
  %2 = "graph.add"(%1, %arg2) : (tensor<6x5xf32>, tensor<5xf32>) -> tensor<6x5xf32>
  %3 = "graph.reshape"(%2) {shape = array<i64: 2, 3, 5>} : (tensor<6x5xf32>) -> tensor<2x3x5xf32>
  return %3 : tensor<2x3x5xf32>
}
