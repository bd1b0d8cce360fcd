// RUN: not opt-py %s --codegen 2>&1 | filecheck %s
// RUN: not opt-py %s --emit=c -o %t.c 2>&1 | filecheck %s
// RUN: opt-py %s --low-plan-memory --codegen -o %t

!m = memref<32xf32>
func.func @main(%x: !m, %y: !m {low.access = "out"}) {
  %a = "low.alloc"() {arena_offset = 0} : () -> !m
  // CHECK: overlapping-plan.mlir:10:{{.*}}the buffer at arena_offset 64 overlaps one that is still in use
  // CHECK: run low-plan-memory again
  %b = "low.alloc"() {arena_offset = 64} : () -> !m
  "low.neg"(%a, %x) {access = ["out", "in"]} : (!m, !m) -> ()
  "low.exp"(%b, %x) {access = ["out", "in"]} : (!m, !m) -> ()
  "low.add"(%y, %a, %b) {access = ["out", "in", "in"]} : (!m, !m, !m) -> ()
  return
}
