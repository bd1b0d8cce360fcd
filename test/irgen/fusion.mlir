// RUN: opt-py %s --graph-fuse-elementwise --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s

!t = tensor<2x4xf32>

// CHECK-LABEL: @chain
// CHECK-NEXT: "graph.fused"(%arg0, %arg1) {expression = "t0 = add(x0, x1); mul(t0, sigmoid(mul(t0, 1.5)))"}
// CHECK-SAME: loc(fused["bias", "gate"])
// CHECK-NEXT: return
func.func @chain(%x: !t, %bias: tensor<4xf32>) -> !t {
  %k = "graph.constant"() {value = dense<1.5> : tensor<f32>} : () -> tensor<f32>
  %0 = "graph.add"(%x, %bias) : (!t, tensor<4xf32>) -> !t loc("bias")
  %1 = "graph.mul"(%0, %k) : (!t, tensor<f32>) -> !t loc("gate")
  %2 = "graph.sigmoid"(%1) : (!t) -> !t loc("gate")
  %3 = "graph.mul"(%0, %2) : (!t, !t) -> !t loc("gate")
  return %3 : !t
}

// CHECK-LABEL: @used_outside
// CHECK-NEXT: "graph.exp"
// CHECK-NEXT: "graph.fused"{{.*}}"abs(neg(x0))"
func.func @used_outside(%x: !t) -> (!t, !t) {
  %0 = "graph.exp"(%x) : (!t) -> !t
  %1 = "graph.neg"(%0) : (!t) -> !t
  %2 = "graph.abs"(%1) : (!t) -> !t
  return %0, %2 : !t, !t
}

// Fused, the root would be taken again for each row.
// CHECK-LABEL: @smaller
// CHECK-NEXT: "graph.sqrt"
// CHECK-NEXT: "graph.div"
func.func @smaller(%x: !t, %row: tensor<4xf32>) -> !t {
  %0 = "graph.sqrt"(%row) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.div"(%x, %0) : (!t, tensor<4xf32>) -> !t
  return %1 : !t
}
