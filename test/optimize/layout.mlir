// RUN: opt-py %s --graph-simplify-layout | filecheck %s

// CHECK-LABEL: func.func @transposes_merge(
// CHECK-NEXT: %0 = "graph.transpose"(%arg0) {perm = array<i64: 2, 1, 0>}
// CHECK-NEXT: return %0
func.func @transposes_merge(%arg0: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 2, 0>} : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = "graph.transpose"(%0) {perm = array<i64: 1, 0, 2>} : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: func.func @transposes_cancel(
// CHECK-NEXT: return %arg0
func.func @transposes_cancel(%arg0: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 2, 0>} : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = "graph.transpose"(%0) {perm = array<i64: 2, 0, 1>} : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @transpose_of_unit_axes(
// CHECK-NEXT: %0 = "graph.reshape"(%arg0) {shape = array<i64: 1, 2, 4>}
// CHECK-NEXT: return %0
func.func @transpose_of_unit_axes(%arg0: tensor<2x1x4xf32>) -> tensor<1x2x4xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0, 2>} : (tensor<2x1x4xf32>) -> tensor<1x2x4xf32>
  return %0 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @reshapes_merge(
// CHECK-NEXT: %0 = "graph.reshape"(%arg0) {shape = array<i64: 3, 4>}
// CHECK-NEXT: return %0, %arg0
func.func @reshapes_merge(%arg0: tensor<2x6xf32>) -> (tensor<3x4xf32>, tensor<2x6xf32>) {
  %0 = "graph.reshape"(%arg0) {shape = array<i64: 12>} : (tensor<2x6xf32>) -> tensor<12xf32>
  %1 = "graph.reshape"(%0) {shape = array<i64: 3, 4>} : (tensor<12xf32>) -> tensor<3x4xf32>
  %2 = "graph.reshape"(%arg0) {shape = array<i64: 4, 3>} : (tensor<2x6xf32>) -> tensor<4x3xf32>
  %3 = "graph.reshape"(%2) {shape = array<i64: 2, 6>} : (tensor<4x3xf32>) -> tensor<2x6xf32>
  return %1, %3 : tensor<3x4xf32>, tensor<2x6xf32>
}

// CHECK-LABEL: func.func @broadcasts_merge(
// CHECK-NEXT: %0 = "graph.broadcast"(%arg0) {shape = array<i64: 3, 2, 4>}
// CHECK-NEXT: %1 = "graph.reshape"(%arg0) {shape = array<i64: 1, 4>}
// CHECK-NEXT: return %0, %1
func.func @broadcasts_merge(%arg0: tensor<4xf32>) -> (tensor<3x2x4xf32>, tensor<1x4xf32>) {
  %0 = "graph.broadcast"(%arg0) {shape = array<i64: 2, 4>} : (tensor<4xf32>) -> tensor<2x4xf32>
  %1 = "graph.broadcast"(%0) {shape = array<i64: 3, 2, 4>} : (tensor<2x4xf32>) -> tensor<3x2x4xf32>
  %2 = "graph.broadcast"(%arg0) {shape = array<i64: 1, 4>} : (tensor<4xf32>) -> tensor<1x4xf32>
  return %1, %2 : tensor<3x2x4xf32>, tensor<1x4xf32>
}

// How PyTorch's exporter turns attention's key.
// CHECK-LABEL: func.func @transposes_meet_through_reshapes(
// CHECK-NEXT: %0 = "graph.transpose"(%arg0) {perm = array<i64: 0, 2, 3, 1>}
// CHECK-NEXT: return %0
func.func @transposes_meet_through_reshapes(%arg0: tensor<2x5x3x4xf32>) -> tensor<2x3x4x5xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 0, 2, 1, 3>} : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
  %1 = "graph.reshape"(%0) {shape = array<i64: 6, 5, 4>} : (tensor<2x3x5x4xf32>) -> tensor<6x5x4xf32>
  %2 = "graph.transpose"(%1) {perm = array<i64: 0, 2, 1>} : (tensor<6x5x4xf32>) -> tensor<6x4x5xf32>
  %3 = "graph.reshape"(%2) {shape = array<i64: 2, 3, 4, 5>} : (tensor<6x4x5xf32>) -> tensor<2x3x4x5xf32>
  return %3 : tensor<2x3x4x5xf32>
}

// The transpose parts axes that the reshape made of one.
// CHECK-LABEL: func.func @channel_shuffle(
// CHECK-NEXT: %0 = "graph.reshape"(%arg0)
// CHECK-NEXT: %1 = "graph.transpose"(%0)
// CHECK-NEXT: %2 = "graph.reshape"(%1)
// CHECK-NEXT: return %2
func.func @channel_shuffle(%arg0: tensor<2x6xf32>) -> tensor<2x6xf32> {
  %0 = "graph.reshape"(%arg0) {shape = array<i64: 2, 2, 3>} : (tensor<2x6xf32>) -> tensor<2x2x3xf32>
  %1 = "graph.transpose"(%0) {perm = array<i64: 0, 2, 1>} : (tensor<2x2x3xf32>) -> tensor<2x3x2xf32>
  %2 = "graph.reshape"(%1) {shape = array<i64: 2, 6>} : (tensor<2x3x2xf32>) -> tensor<2x6xf32>
  return %2 : tensor<2x6xf32>
}
