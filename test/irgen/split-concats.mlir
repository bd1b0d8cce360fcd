// RUN: opt-py %s --graph-split-concats | filecheck %s

// CHECK: %[[FIRST:.*]] = "graph.concat"({{.*}} -> tensor<2x32xf32>
// CHECK-NEXT: "graph.concat"(%[[FIRST]], %arg0) {{.*}} -> tensor<2x33xf32>
!t = tensor<2x1xf32>
func.func @main(%x: !t) -> tensor<2x33xf32> {
  %0 = "graph.concat"(%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x,%x) {axis = 1}
    : (!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t,!t) -> tensor<2x33xf32>
  return %0 : tensor<2x33xf32>
}
