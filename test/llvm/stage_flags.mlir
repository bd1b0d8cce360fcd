// Glow's flags show the stages of a full compile, whether or not the pipeline asks for one,
// and leave the output as it is.

// RUN: opt-py %s -dump-graph-DAG=%t.dot -dump-ir -dump-llvm-ir -dump-llvm-asm -o %t.shown 2>&1 | filecheck %s
// RUN: filecheck %s --check-prefix=DOT < %t.dot
// RUN: opt-py %s | diff - %t.shown
// RUN: opt-py %s --compile -dump-ir -dump-llvm-ir -dump-llvm-asm -o %t.compiled 2>&1 | filecheck %s
// RUN: opt-py-run %s --bench -dump-graph-DAG=%t.run.dot -dump-ir -dump-llvm-ir -dump-llvm-asm 2>&1 | filecheck %s
// RUN: diff %t.dot %t.run.dot

// DOT: digraph
// DOT: graph.relu

// CHECK:     IR Dump Of Low Instructions
// CHECK:     "low.relu"
// CHECK-NOT: IR Dump
// CHECK:     LLVM IR before the optimiser
// CHECK:     define internal void @relu__act(
// CHECK:     LLVM IR after the optimiser
// CHECK:     define internal fastcc void @relu__act(
// CHECK:     *** Assembly ***
// CHECK:     relu__act:
// CHECK-NOT: ***

// The stages that a format lacks are watched like any others.
// RUN: rm -rf %t.dumps
// RUN: opt-py %s --emit=asm --target-cpu=x86-64 -ir-dump-directory=%t.dumps --dump-llvm-passes | filecheck %s --check-prefix=SSE
// RUN: ls %t.dumps | filecheck %s --check-prefix=FILES

// SSE-NOT: ymm
// SSE:     {{\bmovups .*xmm}}
// SSE-NOT: ymm

// FILES:     000000-stage_flags-input.mlir
// FILES-NOT: input
// FILES:     stage_flags-main-irgen-instructions-after.mlir
// FILES:     stage_flags-codegen-to-llvm-after.mlir
// FILES:     stage_flags-llvm-codegenprepare-before.ll
// FILES:     stage_flags-llvm-greedy-before.mir

// RUN: not opt-py %t.compiled -dump-ir 2>&1 | filecheck %s --check-prefix=PAST
// PAST: error: there are no low instructions to dump: this IR is past that level

// RUN: not opt-py %s --dump-llvm-passes 2>&1 | filecheck %s --check-prefix=NOWHERE
// NOWHERE: error: --dump-llvm-passes writes files: it needs -ir-dump-directory=DIR

func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = "graph.relu"(%x) : (tensor<64xf32>) -> tensor<64xf32> loc("act")
  return %y : tensor<64xf32>
}
