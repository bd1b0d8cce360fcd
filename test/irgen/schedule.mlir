// RUN: opt-py %s --graph-schedule | filecheck %s

!large = tensor<1000xf32>
!small = tensor<1xf32>

// Each large value is reduced before the next is made.
// CHECK-LABEL: @branches
// CHECK-NEXT: "graph.exp"
// CHECK-NEXT: "graph.reduce"
// CHECK-NEXT: "graph.sin"
// CHECK-NEXT: "graph.reduce"
func.func @branches(%x: !large) -> !small {
  %a = "graph.exp"(%x) : (!large) -> !large
  %b = "graph.sin"(%x) : (!large) -> !large
  %c = "graph.reduce"(%a) {axes = array<i64: 0>, kind = "sum"} : (!large) -> !small
  %d = "graph.reduce"(%b) {axes = array<i64: 0>, kind = "sum"} : (!large) -> !small
  %e = "graph.add"(%c, %d) : (!small, !small) -> !small
  return %e : !small
}

// CHECK-LABEL: @nothing_to_gain
// CHECK-NEXT: "graph.sin"
// CHECK-NEXT: "graph.exp"
func.func @nothing_to_gain(%x: !large) -> !large {
  %b = "graph.sin"(%x) : (!large) -> !large
  %a = "graph.exp"(%x) : (!large) -> !large
  %c = "graph.add"(%a, %b) : (!large, !large) -> !large
  return %c : !large
}
