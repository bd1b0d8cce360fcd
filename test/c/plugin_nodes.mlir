// REQUIRES: cc
// RUN: opt-py %s --load=%S/Inputs/plugin.py --emit=c > %t.c
// RUN: cc -std=c99 -pedantic -Wall -Werror -fsyntax-only %t.c
// RUN: filecheck %s < %t.c

// CHECK:      KERNEL void reverse_4(float *restrict out, const float *restrict signed_1)
// CHECK:        out[i] = signed_1[-i + 3];
// CHECK:      KERNEL void mirror_4(
// CHECK:        reverse_4(t_reverse, nan);
// CHECK-NEXT:   add_4(out, nan, t_reverse);
// CHECK:      /* looking glass */
// CHECK-NEXT: mirror_4(out_result0, in_arg0, memory + 0);

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "graph.mirror"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("looking glass")
  return %y : tensor<4xf32>
}
