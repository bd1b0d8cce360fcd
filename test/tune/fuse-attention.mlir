// RUN: opt-py %s --graph-set-target=cpu=x86-64-v3 --graph-fuse-attention | filecheck %s

// CHECK-LABEL: @heads_in_place
// CHECK-NEXT: "graph.strided_attention"(%arg0, %arg0, %arg0)
// CHECK-SAME: perm = array<i64: 1, 0, 2>
// CHECK-SAME: strides = array<i64: 4, 8, 1>
// CHECK-NEXT: return
func.func @heads_in_place(%x: tensor<16x2x4xf32>) -> tensor<16x2x4xf32> {
  %h = "graph.transpose"(%x) {perm = [1, 0, 2]} : (tensor<16x2x4xf32>) -> tensor<2x16x4xf32>
  %a = "graph.attention"(%h, %h, %h) : (tensor<2x16x4xf32>, tensor<2x16x4xf32>, tensor<2x16x4xf32>) -> tensor<2x16x4xf32>
  %y = "graph.transpose"(%a) {perm = [1, 0, 2]} : (tensor<2x16x4xf32>) -> tensor<16x2x4xf32>
  return %y : tensor<16x2x4xf32>
}

// CHECK-LABEL: @too_few_queries_for_a_vector
// CHECK-NOT: attention
// CHECK: graph.softmax
func.func @too_few_queries_for_a_vector(%q: tensor<1x4xf32>, %k: tensor<16x4xf32>) -> tensor<1x4xf32> {
  %a = "graph.attention"(%q, %k, %k) : (tensor<1x4xf32>, tensor<16x4xf32>, tensor<16x4xf32>) -> tensor<1x4xf32>
  return %a : tensor<1x4xf32>
}
