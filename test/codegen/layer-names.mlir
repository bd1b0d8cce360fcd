// RUN: opt-py %s --irgen --low-optimize --codegen --to-llvm --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s

// Layers that only make views have no code of their own, but their names are still found.
// CHECK: llvm.call @exp__activate({{.*}} loc(fused["activate", "column", "flatten"])
func.func @main(%x: tensor<2x2xf32>) -> tensor<4x1xf32> {
  %0 = "graph.reshape"(%x) {shape = array<i64: 4>} : (tensor<2x2xf32>) -> tensor<4xf32> loc("flatten")
  %1 = "graph.exp"(%0) : (tensor<4xf32>) -> tensor<4xf32> loc("activate")
  %2 = "graph.reshape"(%1) {shape = array<i64: 4, 1>} : (tensor<4xf32>) -> tensor<4x1xf32> loc("column")
  return %2 : tensor<4x1xf32>
}
