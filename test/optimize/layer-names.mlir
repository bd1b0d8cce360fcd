// RUN: opt-py %s --graph-optimize --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s

// CHECK-LABEL: func.func @folded_layers_share_a_node(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.constant"()
// CHECK-NEXT: %2 = "graph.conv"(%arg0, %1, %0) {{.*}} loc(fused["conv", "norm"])
// CHECK-NEXT: %3 = "graph.relu"(%2) {{.*}} loc("act")
// CHECK-NEXT: return %3
func.func @folded_layers_share_a_node(%arg0: tensor<1x1x4xf32>) -> tensor<1x2x4xf32> {
  %0 = "graph.constant"() {value = dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32> loc("conv")
  %1 = "graph.conv"(%arg0, %0) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32> loc("conv")
  %2 = "graph.constant"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32> loc("norm")
  %3 = "graph.constant"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32> loc("norm")
  %4 = "graph.constant"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32> loc("norm")
  %5 = "graph.constant"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32> loc("norm")
  %6 = "graph.batch_norm"(%1, %2, %3, %4, %5) {epsilon = 1.0 : f64} : (tensor<1x2x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4xf32> loc("norm")
  %7 = "graph.relu"(%6) : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32> loc("act")
  return %7 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @moved_layers_keep_their_own(
// CHECK-NEXT: %0 = "graph.exp"(%arg0) {{.*}} loc("exp")
// CHECK-NEXT: %1 = "graph.tanh"(%0) {{.*}} loc("act")
// CHECK-NEXT: %2 = "graph.transpose"(%1) {{.*}} loc("turn")
// CHECK-NEXT: return %2
func.func @moved_layers_keep_their_own(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = "graph.transpose"(%arg0) {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32> loc("turn")
  %1 = "graph.exp"(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32> loc("exp")
  %2 = "graph.tanh"(%1) : (tensor<3x2xf32>) -> tensor<3x2xf32> loc("act")
  return %2 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @swapped_layers_keep_their_own(
// CHECK-NEXT: %0 = "graph.pool"(%arg0) {{.*}} loc("pool")
// CHECK-NEXT: %1 = "graph.relu"(%0) {{.*}} loc("act")
// CHECK-NEXT: return %1
func.func @swapped_layers_keep_their_own(%arg0: tensor<1x1x8xf32>) -> tensor<1x1x4xf32> {
  %0 = "graph.relu"(%arg0) : (tensor<1x1x8xf32>) -> tensor<1x1x8xf32> loc("act")
  %1 = "graph.pool"(%0) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "max", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x8xf32>) -> tensor<1x1x4xf32> loc("pool")
  return %1 : tensor<1x1x4xf32>
}

// CHECK-LABEL: func.func @merged_layers_name_their_slices(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.matmul"(%arg0, %0) {{.*}} loc(fused["query", "key"])
// CHECK-NEXT: %2 = "graph.slice"(%1) {{.*}} loc("query")
// CHECK-NEXT: %3 = "graph.slice"(%1) {{.*}} loc("key")
// CHECK-NEXT: return %2, %3
func.func @merged_layers_name_their_slices(%arg0: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x1xf32>) {
  %0 = "graph.constant"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32> loc("query")
  %1 = "graph.matmul"(%arg0, %0) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32> loc("query")
  %2 = "graph.constant"() {value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32> loc("key")
  %3 = "graph.matmul"(%arg0, %2) : (tensor<3x2xf32>, tensor<2x1xf32>) -> tensor<3x1xf32> loc("key")
  return %1, %3 : tensor<3x2xf32>, tensor<3x1xf32>
}
