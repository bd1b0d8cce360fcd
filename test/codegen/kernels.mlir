// RUN: opt-py %s --irgen --low-optimize --codegen-kernels='cpu=x86-64' --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s
// RUN: not opt-py %s --codegen 2>&1 | filecheck %s --check-prefix=GRAPH

// GRAPH: kernels.mlir:{{[0-9]+}}:1: error: this function is still a graph: run 'irgen' before 'codegen'

// CHECK: optpy.target = "x86-64"
// CHECK: func.func @main
// CHECK-SAME: ["target-features", "+sse2"]
// CHECK-SAME: optpy.interface = {
// CHECK-SAME: inputs = {{\[\[}}"arg0", tensor<8x8xf32>]]
// Equal instructions call one kernel, which has the name of the first one's layer.
// CHECK: call @matmul__block_0_fc({{.*}} loc("/block.0/fc")
// CHECK: call @matmul__block_0_fc({{.*}} loc("/block.1/fc")
// CHECK: call @exp__exp({{.*}} loc("exp")
// CHECK: func.func private @matmul__block_0_fc
// CHECK: call @optpy_claim_task
// CHECK: arith.mulf {{.*}} loc("/block.0/fc")
// CHECK-NOT: func.func private @matmul
!t = tensor<8x8xf32>
func.func @main(%x: !t) -> !t {
  %0 = "graph.matmul"(%x, %x) : (!t, !t) -> !t loc("/block.0/fc")
  %1 = "graph.matmul"(%0, %0) : (!t, !t) -> !t loc("/block.1/fc")
  %2 = "graph.exp"(%1) : (!t) -> !t loc("exp")
  return %2 : !t
}
