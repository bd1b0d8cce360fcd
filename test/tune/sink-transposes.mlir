// RUN: opt-py %s --graph-sink-transposes | filecheck %s

// CHECK-LABEL: @residual
// CHECK-NEXT: graph.relu
// CHECK-NEXT: graph.add
// CHECK-NEXT: return
func.func @residual(%x: tensor<1x4x5x8xf32>) -> tensor<1x4x5x8xf32> {
  %t = "graph.transpose"(%x) {perm = array<i64: 0, 3, 1, 2>}
      : (tensor<1x4x5x8xf32>) -> tensor<1x8x4x5xf32>
  %r = "graph.relu"(%t)
      : (tensor<1x8x4x5xf32>) -> tensor<1x8x4x5xf32>
  %s = "graph.add"(%r, %t)
      : (tensor<1x8x4x5xf32>, tensor<1x8x4x5xf32>) -> tensor<1x8x4x5xf32>
  %y = "graph.transpose"(%s) {perm = array<i64: 0, 2, 3, 1>}
      : (tensor<1x8x4x5xf32>) -> tensor<1x4x5x8xf32>
  return %y : tensor<1x4x5x8xf32>
}

// CHECK-LABEL: @mean_of_each_channel
// CHECK-NEXT: "graph.reduce"{{.*}}axes = array<i64: 1, 2>
// CHECK-NEXT: graph.reshape
// CHECK-NEXT: return
func.func @mean_of_each_channel(%x: tensor<1x4x5x8xf32>) -> tensor<1x8x1x1xf32> {
  %t = "graph.transpose"(%x) {perm = array<i64: 0, 3, 1, 2>}
      : (tensor<1x4x5x8xf32>) -> tensor<1x8x4x5xf32>
  %y = "graph.reduce"(%t) {axes = array<i64: 2, 3>, kind = "mean"}
      : (tensor<1x8x4x5xf32>) -> tensor<1x8x1x1xf32>
  return %y : tensor<1x8x1x1xf32>
}
