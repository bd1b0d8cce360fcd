// RUN: opt-py %s --low-remove-dead-stores | filecheck %s

!four = memref<4xf32>

// CHECK-LABEL: @never_read
// CHECK-NEXT: "low.neg"
// CHECK-NEXT: return
func.func @never_read(%x: !four, %y: !four {low.access = "out"}) {
  %w = "low.weight"() {value = dense<1.0> : tensor<4xf32>} : () -> !four
  %a = "low.alloc"() : () -> !four
  %b = "low.alloc"() : () -> !four
  "low.exp"(%a, %w) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.exp"(%b, %a) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.neg"(%y, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.dealloc"(%a) : (!four) -> ()
  return
}

// CHECK-LABEL: @overwritten
// CHECK-NEXT: "low.neg"
// CHECK-NEXT: "low.abs"
// CHECK-NEXT: return
func.func @overwritten(%x: !four, %y: !four {low.access = "out"}) {
  "low.exp"(%y, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.neg"(%y, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.abs"(%y, %y) {access = ["inout", "in"]} : (!four, !four) -> ()
  return
}

// CHECK-LABEL: @only_half_overwritten
// CHECK: "low.exp"
// CHECK: "low.neg"
func.func @only_half_overwritten(%x: !four, %z: memref<2xf32>, %y: !four {low.access = "out"}) {
  %half = "low.view"(%y) : (!four) -> memref<2xf32>
  "low.exp"(%y, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.neg"(%half, %z) {access = ["out", "in"]} : (memref<2xf32>, memref<2xf32>) -> ()
  return
}
