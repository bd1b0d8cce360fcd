// RUN: opt-py %s --irgen --low-tighten-lifetimes --low-plan-memory --print-memory-plan 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix=PLAN --input-file %t
// With no pipeline, the flag shows the plan that compiling would give.
// RUN: opt-py %s --print-memory-plan 2>&1 > %t | filecheck %s --check-prefix=PLAN

// The third buffer takes the place of the first.
// CHECK: "low.alloc"() {arena_offset = 0 : i64}
// CHECK: "low.alloc"() {arena_offset = 256 : i64}
// CHECK: "low.alloc"() {arena_offset = 0 : i64}

// PLAN: Memory plan of @main: arena 512 bytes, peak live 512 bytes (+0.0%)
// PLAN-NEXT: offset bytes live buffer
// PLAN-NEXT: 0 256 0-1 memref<8x8xf32> first
// PLAN-NEXT: 256 256 1-2 memref<8x8xf32> second
// PLAN-NEXT: 0 256 2-3 memref<8x8xf32> third
!t = tensor<8x8xf32>
func.func @main(%x: !t) -> !t {
  %0 = "graph.matmul"(%x, %x) : (!t, !t) -> !t loc("first")
  %1 = "graph.matmul"(%0, %0) : (!t, !t) -> !t loc("second")
  %2 = "graph.matmul"(%1, %1) : (!t, !t) -> !t loc("third")
  %3 = "graph.matmul"(%2, %2) : (!t, !t) -> !t
  return %3 : !t
}
