// RUN: opt-py %s --low-tighten-lifetimes | filecheck %s

// CHECK-LABEL: @main
// CHECK-NEXT: %[[A:.*]] = "low.alloc"
// CHECK-NEXT: "low.exp"
// CHECK-NEXT: %[[B:.*]] = "low.alloc"
// CHECK-NEXT: "low.neg"
// CHECK-NEXT: "low.dealloc"(%[[A]])
// CHECK-NEXT: "low.view"(%[[B]])
// CHECK-NEXT: "low.abs"
// CHECK-NEXT: "low.dealloc"(%[[B]])
// CHECK-NEXT: return
!four = memref<4xf32>
func.func @main(%x: !four, %y: memref<2xf32> {low.access = "out"}) {
  %b = "low.alloc"() : () -> !four
  %half = "low.view"(%b) : (!four) -> memref<2xf32>
  %a = "low.alloc"() : () -> !four
  %unused = "low.alloc"() : () -> !four
  "low.exp"(%a, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.neg"(%b, %a) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.abs"(%y, %half) {access = ["out", "in"]} : (memref<2xf32>, memref<2xf32>) -> ()
  "low.dealloc"(%a) : (!four) -> ()
  return
}
