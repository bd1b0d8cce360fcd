// RUN: opt-py %s --graph-pool-before-relu | filecheck %s

// CHECK-LABEL: func.func @max_pool(
// CHECK-NEXT: %0 = "graph.pool"(%arg0) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "max", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>}
// CHECK-NEXT: %1 = "graph.relu"(%0)
// CHECK-NEXT: return %1
func.func @max_pool(%arg0: tensor<1x1x8xf32>) -> tensor<1x1x4xf32> {
  %0 = "graph.relu"(%arg0) : (tensor<1x1x8xf32>) -> tensor<1x1x8xf32>
  %1 = "graph.pool"(%0) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "max", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x8xf32>) -> tensor<1x1x4xf32>
  return %1 : tensor<1x1x4xf32>
}

// CHECK-LABEL: func.func @several_users(
// CHECK-NEXT: %0 = "graph.relu"(%arg0)
// CHECK-NEXT: %1 = "graph.pool"(%0)
// CHECK-NEXT: return %0, %1
func.func @several_users(%arg0: tensor<1x1x8xf32>) -> (tensor<1x1x8xf32>, tensor<1x1x4xf32>) {
  %0 = "graph.relu"(%arg0) : (tensor<1x1x8xf32>) -> tensor<1x1x8xf32>
  %1 = "graph.pool"(%0) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "max", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x8xf32>) -> tensor<1x1x4xf32>
  return %0, %1 : tensor<1x1x8xf32>, tensor<1x1x4xf32>
}

// CHECK-LABEL: func.func @mean_pool(
// CHECK-NEXT: %0 = "graph.relu"(%arg0)
// CHECK-NEXT: %1 = "graph.pool"(%0)
// CHECK-NEXT: return %1
func.func @mean_pool(%arg0: tensor<1x1x8xf32>) -> tensor<1x1x4xf32> {
  %0 = "graph.relu"(%arg0) : (tensor<1x1x8xf32>) -> tensor<1x1x8xf32>
  %1 = "graph.pool"(%0) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "mean", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x8xf32>) -> tensor<1x1x4xf32>
  return %1 : tensor<1x1x4xf32>
}

// It gives -inf, which relu would change.
// CHECK-LABEL: func.func @window_within_the_padding(
// CHECK-NEXT: %0 = "graph.relu"(%arg0)
// CHECK-NEXT: %1 = "graph.pool"(%0)
// CHECK-NEXT: return %1
func.func @window_within_the_padding(%arg0: tensor<1x1x8xf32>) -> tensor<1x1x6xf32> {
  %0 = "graph.relu"(%arg0) : (tensor<1x1x8xf32>) -> tensor<1x1x8xf32>
  %1 = "graph.pool"(%0) {dilations = array<i64: 1>, high = array<i64: 2>, kind = "max", low = array<i64: 2>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x8xf32>) -> tensor<1x1x6xf32>
  return %1 : tensor<1x1x6xf32>
}
