// RUN: opt-py %s --irgen-instructions --low-share-buffers | filecheck %s

!t = tensor<4xf32>

// The argument is the caller's, and %0 is still needed when `neg` runs.
// CHECK-LABEL: @last_use
// CHECK-NEXT: %[[A:.*]] = "low.alloc"
// CHECK-NEXT: "low.exp"(%[[A]], %arg0) {access = ["out", "in"]}
// CHECK-NEXT: %[[B:.*]] = "low.alloc"
// CHECK-NEXT: "low.neg"(%[[B]], %[[A]]) {access = ["out", "in"]}
// CHECK-NEXT: "low.add"(%[[A]], %[[A]], %[[B]]) {access = ["inout", "in", "in"]}
// CHECK-NEXT: "low.abs"(%arg1, %[[A]])
func.func @last_use(%x: !t) -> !t {
  %0 = "graph.exp"(%x) : (!t) -> !t
  %1 = "graph.neg"(%0) : (!t) -> !t
  %2 = "graph.add"(%0, %1) : (!t, !t) -> !t
  %3 = "graph.abs"(%2) : (!t) -> !t
  return %3 : !t
}

// CHECK-LABEL: @not_element_wise
// CHECK-NOT: inout
func.func @not_element_wise(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "graph.exp"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "graph.matmul"(%0, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = "graph.abs"(%1) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// The first element would change before the others had read it.
// CHECK-LABEL: @also_read_through_a_view
// CHECK-NOT: inout
!four = memref<4xf32>
func.func @also_read_through_a_view(%x: !four, %y: !four {low.access = "out"}) {
  %a = "low.alloc"() : () -> !four
  %b = "low.alloc"() : () -> !four
  %first = "low.view"(%a) : (!four) -> memref<1xf32>
  "low.exp"(%a, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.div"(%b, %a, %first) {access = ["out", "in", "in"]} : (!four, !four, memref<1xf32>) -> ()
  "low.neg"(%y, %b) {access = ["out", "in"]} : (!four, !four) -> ()
  return
}
