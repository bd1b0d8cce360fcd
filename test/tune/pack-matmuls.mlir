// RUN: opt-py %s --graph-set-target=cpu=znver3 --graph-pack-matmuls | filecheck %s --check-prefixes=CHECK,AVX2
// RUN: opt-py %s --graph-set-target=cpu=znver5 --graph-pack-matmuls | filecheck %s --check-prefixes=CHECK,AVX512

// CHECK-LABEL: @tile_follows_the_target
// AVX2: "graph.packed_conv"{{.*}}lanes = 8 : i64, rows = 6 {{.*}}tensor<1x4x512x16xf32>
// AVX512: "graph.packed_conv"{{.*}}lanes = 16 : i64, rows = 6 {{.*}}tensor<1x1x512x64xf32>
func.func @tile_follows_the_target(%x: tensor<96x512xf32>) -> tensor<96x64xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<512x64xf32>} : () -> tensor<512x64xf32>
  %p = "graph.matmul"(%x, %w)
      : (tensor<96x512xf32>, tensor<512x64xf32>) -> tensor<96x64xf32>
  return %p : tensor<96x64xf32>
}

// CHECK-LABEL: @one_row_takes_a_wide_panel
// CHECK: "graph.packed_conv"{{.*}}rows = 1 {{.*}}tensor<1x1x512x64xf32>
func.func @one_row_takes_a_wide_panel(%x: tensor<1x512xf32>) -> tensor<1x64xf32> {
  %w = "graph.constant"() {value = dense<1.0> : tensor<512x64xf32>} : () -> tensor<512x64xf32>
  %p = "graph.matmul"(%x, %w)
      : (tensor<1x512xf32>, tensor<512x64xf32>) -> tensor<1x64xf32>
  return %p : tensor<1x64xf32>
}
