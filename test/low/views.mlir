// RUN: opt-py %s --irgen-instructions --low-copies-to-views | filecheck %s

// CHECK-LABEL: @reshape_and_rows
// CHECK-NOT: low.reshape
// CHECK: %[[ROWS:.*]] = "low.view"(%arg0) {offset = 4 : i64} : (memref<12xf32>) -> memref<2x4xf32>
// CHECK-NEXT: "low.neg"(%arg1, %[[ROWS]])
func.func @reshape_and_rows(%x: tensor<12xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reshape"(%x) {shape = array<i64: 3, 4>} : (tensor<12xf32>) -> tensor<3x4xf32>
  %1 = "graph.slice"(%0) {starts = array<i64: 1, 0>, sizes = array<i64: 2, 4>, steps = array<i64: 1, 1>} : (tensor<3x4xf32>) -> tensor<2x4xf32>
  %2 = "graph.neg"(%1) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @columns_are_not_contiguous
// CHECK: "low.slice"
func.func @columns_are_not_contiguous(%x: tensor<3x4xf32>) -> tensor<3x2xf32> {
  %0 = "graph.slice"(%x) {starts = array<i64: 0, 1>, sizes = array<i64: 3, 2>, steps = array<i64: 1, 1>} : (tensor<3x4xf32>) -> tensor<3x2xf32>
  %1 = "graph.neg"(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// The computed piece is written in place. The input has to be copied.
// CHECK-LABEL: @concat
// CHECK-NEXT: %[[SECOND:.*]] = "low.view"(%arg1) {offset = 4 : i64}
// CHECK-NEXT: "low.exp"(%[[SECOND]], %arg0)
// CHECK-NEXT: %[[FIRST:.*]] = "low.view"(%arg1) {offset = 0 : i64}
// CHECK-NEXT: "low.copy"(%[[FIRST]], %arg0)
// CHECK-NEXT: return
func.func @concat(%x: tensor<1x4xf32>) -> tensor<1x8xf32> {
  %0 = "graph.exp"(%x) : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %1 = "graph.concat"(%x, %0) {axis = 1} : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x8xf32>
  return %1 : tensor<1x8xf32>
}

// CHECK-LABEL: @source_changes_later
// CHECK: "low.copy"
!four = memref<4xf32>
func.func @source_changes_later(%x: !four, %y: !four {low.access = "out"}) {
  %a = "low.alloc"() : () -> !four
  %b = "low.alloc"() : () -> !four
  "low.exp"(%a, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.copy"(%b, %a) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.neg"(%a, %x) {access = ["out", "in"]} : (!four, !four) -> ()
  "low.add"(%y, %a, %b) {access = ["out", "in", "in"]} : (!four, !four, !four) -> ()
  return
}
