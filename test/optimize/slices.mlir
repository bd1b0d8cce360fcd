// RUN: opt-py %s --graph-simplify-slices | filecheck %s

// CHECK-LABEL: func.func @slices_merge(
// CHECK-NEXT: %0 = "graph.slice"(%arg0) {sizes = array<i64: 2>, starts = array<i64: 7>, steps = array<i64: -4>}
// CHECK-NEXT: return %0
func.func @slices_merge(%arg0: tensor<10xf32>) -> tensor<2xf32> {
  %0 = "graph.slice"(%arg0) {sizes = array<i64: 5>, starts = array<i64: 9>, steps = array<i64: -2>} : (tensor<10xf32>) -> tensor<5xf32>
  %1 = "graph.slice"(%0) {sizes = array<i64: 2>, starts = array<i64: 1>, steps = array<i64: 2>} : (tensor<5xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @whole_slice(
// CHECK-NEXT: return %arg0
func.func @whole_slice(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.slice"(%arg0) {sizes = array<i64: 4>, starts = array<i64: 0>, steps = array<i64: 1>} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @slice_of_one_input(
// CHECK-NEXT: %0 = "graph.slice"(%arg1) {sizes = array<i64: 2>, starts = array<i64: 1>, steps = array<i64: 1>}
// CHECK-NEXT: return %arg0, %0
func.func @slice_of_one_input(%arg0: tensor<3xf32>, %arg1: tensor<4xf32>) -> (tensor<3xf32>, tensor<2xf32>) {
  %0 = "graph.concat"(%arg0, %arg1) {axis = 0 : i64} : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
  %1 = "graph.slice"(%0) {sizes = array<i64: 3>, starts = array<i64: 0>, steps = array<i64: 1>} : (tensor<7xf32>) -> tensor<3xf32>
  %2 = "graph.slice"(%0) {sizes = array<i64: 2>, starts = array<i64: 4>, steps = array<i64: 1>} : (tensor<7xf32>) -> tensor<2xf32>
  return %1, %2 : tensor<3xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @slice_across_inputs(
// CHECK-NEXT: %0 = "graph.concat"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.slice"(%0)
// CHECK-NEXT: return %1
func.func @slice_across_inputs(%arg0: tensor<3xf32>, %arg1: tensor<4xf32>) -> tensor<3xf32> {
  %0 = "graph.concat"(%arg0, %arg1) {axis = 0 : i64} : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
  %1 = "graph.slice"(%0) {sizes = array<i64: 3>, starts = array<i64: 2>, steps = array<i64: 1>} : (tensor<7xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @slice_undoes_pad(
// CHECK-NEXT: return %arg0
func.func @slice_undoes_pad(%arg0: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 1>, low = array<i64: 2>} : (tensor<3xf32>, tensor<f32>) -> tensor<6xf32>
  %2 = "graph.slice"(%1) {sizes = array<i64: 3>, starts = array<i64: 2>, steps = array<i64: 1>} : (tensor<6xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: func.func @concats_flatten(
// CHECK-NEXT: %0 = "graph.concat"(%arg0, %arg2, %arg0) {axis = 0 : i64}
// CHECK-NEXT: return %0
func.func @concats_flatten(%arg0: tensor<2xf32>, %arg1: tensor<0xf32>, %arg2: tensor<3xf32>) -> tensor<7xf32> {
  %0 = "graph.concat"(%arg0, %arg1, %arg2) {axis = 0 : i64} : (tensor<2xf32>, tensor<0xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = "graph.concat"(%0, %arg0) {axis = 0 : i64} : (tensor<5xf32>, tensor<2xf32>) -> tensor<7xf32>
  return %1 : tensor<7xf32>
}

// CHECK-LABEL: func.func @inner_concat_has_several_users(
// CHECK-NEXT: %0 = "graph.concat"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.concat"(%0, %arg0)
// CHECK-NEXT: return %0, %1
func.func @inner_concat_has_several_users(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> (tensor<5xf32>, tensor<7xf32>) {
  %0 = "graph.concat"(%arg0, %arg1) {axis = 0 : i64} : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = "graph.concat"(%0, %arg0) {axis = 0 : i64} : (tensor<5xf32>, tensor<2xf32>) -> tensor<7xf32>
  return %0, %1 : tensor<5xf32>, tensor<7xf32>
}

// CHECK-LABEL: func.func @other_axis(
// CHECK-NEXT: %0 = "graph.concat"(%arg0, %arg0)
// CHECK-NEXT: %1 = "graph.concat"(%0, %0)
// CHECK-NEXT: return %1
func.func @other_axis(%arg0: tensor<2x2xf32>) -> tensor<4x4xf32> {
  %0 = "graph.concat"(%arg0, %arg0) {axis = 0 : i64} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  %1 = "graph.concat"(%0, %0) {axis = 1 : i64} : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @split_and_joined(
// CHECK-NEXT: return %arg0
func.func @split_and_joined(%arg0: tensor<2x6xf32>) -> tensor<2x6xf32> {
  %0 = "graph.slice"(%arg0) {sizes = array<i64: 2, 2>, starts = array<i64: 0, 0>, steps = array<i64: 1, 1>} : (tensor<2x6xf32>) -> tensor<2x2xf32>
  %1 = "graph.slice"(%arg0) {sizes = array<i64: 2, 4>, starts = array<i64: 0, 2>, steps = array<i64: 1, 1>} : (tensor<2x6xf32>) -> tensor<2x4xf32>
  %2 = "graph.concat"(%0, %1) {axis = 1 : i64} : (tensor<2x2xf32>, tensor<2x4xf32>) -> tensor<2x6xf32>
  return %2 : tensor<2x6xf32>
}

// CHECK-LABEL: func.func @joined_in_another_order(
// CHECK-NEXT: %0 = "graph.slice"(%arg0)
// CHECK-NEXT: %1 = "graph.slice"(%arg0)
// CHECK-NEXT: %2 = "graph.concat"(%0, %1)
// CHECK-NEXT: return %2
func.func @joined_in_another_order(%arg0: tensor<6xf32>) -> tensor<6xf32> {
  %0 = "graph.slice"(%arg0) {sizes = array<i64: 4>, starts = array<i64: 2>, steps = array<i64: 1>} : (tensor<6xf32>) -> tensor<4xf32>
  %1 = "graph.slice"(%arg0) {sizes = array<i64: 2>, starts = array<i64: 0>, steps = array<i64: 1>} : (tensor<6xf32>) -> tensor<2xf32>
  %2 = "graph.concat"(%0, %1) {axis = 0 : i64} : (tensor<4xf32>, tensor<2xf32>) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}

// CHECK-LABEL: func.func @gather_of_one_row(
// CHECK-NEXT: %0 = "graph.slice"(%arg0) {sizes = array<i64: 1, 3>, starts = array<i64: 3, 0>, steps = array<i64: 1, 1>}
// CHECK-NEXT: %1 = "graph.reshape"(%0) {shape = array<i64: 3>}
// CHECK-NEXT: return %1
func.func @gather_of_one_row(%arg0: tensor<4x3xf32>) -> tensor<3xf32> {
  %0 = "graph.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
  %1 = "graph.gather"(%arg0, %0) {axis = 0 : i64} : (tensor<4x3xf32>, tensor<i64>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @irregular_or_out_of_range(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.gather"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.gather"(%arg0, %2)
// CHECK-NEXT: return %1, %3
func.func @irregular_or_out_of_range(%arg0: tensor<4xf32>) -> (tensor<3xf32>, tensor<2xf32>) {
  %0 = "graph.constant"() {value = dense<[0, 1, 3]> : tensor<3xi64>} : () -> tensor<3xi64>
  %1 = "graph.gather"(%arg0, %0) {axis = 0 : i64} : (tensor<4xf32>, tensor<3xi64>) -> tensor<3xf32>
  %2 = "graph.constant"() {value = dense<[3, 4]> : tensor<2xi64>} : () -> tensor<2xi64>
  %3 = "graph.gather"(%arg0, %2) {axis = 0 : i64} : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %1, %3 : tensor<3xf32>, tensor<2xf32>
}
