// RUN: opt-py %s --emit='c{prefix=net}' | filecheck %s

// CHECK:      /* x: float32[2, 3] */
// CHECK-NEXT: #define NET_IN_X_ELEMENTS 6
// CHECK:      int net_run(const float *in_x, float *out_y, const void *weights, void *arena);

// CHECK:      /* add
// CHECK-NEXT:      out: float32[2, 3]
// CHECK-NEXT:      lhs: float32[2, 3]
// CHECK-NEXT:      rhs: float32[3] */
// CHECK-NEXT: KERNEL void add_2x3(float *restrict out, const float *restrict lhs, const float *restrict rhs)
// CHECK-NEXT: {
// CHECK-NEXT:   for (ptrdiff_t i = 0; i < 2; i++) {
// CHECK-NEXT:     for (ptrdiff_t j = 0; j < 3; j++) {
// CHECK-NEXT:       out[i * 3 + j] = lhs[i * 3 + j] + rhs[j];

// CHECK:      /* a.b */
// CHECK-NEXT: float *t_a_b = (float *)(memory + 0);
// CHECK-NEXT: add_2x3(t_a_b, in_x, c->w_bias_rhs);
// CHECK:      /* a_b */
// CHECK-NEXT: float *t_a_b_1 = (float *)(memory + 64);
// CHECK-NEXT: mul_2x3(t_a_b_1, t_a_b, &(float){0.5f});
// CHECK:      /* last */
// CHECK-NEXT: relu_2x3(out_y, t_a_b_1);

// CHECK:      .w_bias_rhs = {0.1f, -INFINITY, NAN},

func.func @main(%x: tensor<2x3xf32> {graph.name = "x"}) -> (tensor<2x3xf32> {graph.name = "y"}) {
  %bias = "graph.constant"() {value = dense<[0.1, 0xFF800000, 0x7FC00000]> : tensor<3xf32>} : () -> tensor<3xf32> loc("bias")
  %half = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %0 = "graph.add"(%x, %bias) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32> loc("a.b")
  %1 = "graph.mul"(%0, %half) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32> loc("a_b")
  %2 = "graph.relu"(%1) : (tensor<2x3xf32>) -> tensor<2x3xf32> loc("last")
  return %2 : tensor<2x3xf32>
}
