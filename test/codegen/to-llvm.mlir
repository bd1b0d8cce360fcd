// RUN: opt-py %s --split-input-file --verify-diagnostics=only-expected --codegen-to-branches | filecheck %s --check-prefix=BRANCHES
// RUN: opt-py %s --split-input-file --verify-diagnostics --to-llvm | filecheck %s

// BRANCHES: func.func @apply
// BRANCHES-SAME: optpy.signature = {inputs = ["arg0", "arg1"], results = [], type = (memref<4xf64>, memref<4xf64>) -> (), written = array<i64: 1>}
// BRANCHES: cf.cond_br

// CHECK: llvm.func @apply
// CHECK: llvm.call @erf
func.func @apply(%in: memref<4xf64>, %out: memref<4xf64>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %in[%i] : memref<4xf64>
    %y = math.erf %x : f64
    affine.store %y, %out[%i] : memref<4xf64>
  }
  return
}

// -----

func.func @terabyte() -> tensor<524288x524288xf32> {
  // expected-error @+1 {{this constant has 274,877,906,944 elements, and the limit is 134,217,728}}
  %0 = arith.constant dense<1.0> : tensor<524288x524288xf32>
  return %0 : tensor<524288x524288xf32>
}

// -----

// CHECK: llvm.mlir.global private @zeros
memref.global "private" @zeros : memref<300000000xf32> = dense<0.0>

// -----

func.func @graph(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{cannot lower 'graph.neg' to LLVM: run 'irgen' and 'codegen' first}}
  %0 = "graph.neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
