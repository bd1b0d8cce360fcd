// RUN: opt-py %s --split-input-file --verify-diagnostics --irgen-instructions --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s

// CHECK: @main(%arg0: memref<4xf32> {graph.name = "x", low.access = "in"}
// CHECK-SAME: %arg1: memref<4xf32> {graph.name = "y", low.access = "out"}
// CHECK-NEXT: %[[W:.*]] = "low.weight"() {value = dense<2.000000e+00> : tensor<f32>} : () -> memref<f32>
// CHECK-NEXT: %[[T:.*]] = "low.alloc"() : () -> memref<4xf32> loc("scale")
// CHECK-NEXT: "low.mul"(%[[T]], %arg0, %[[W]]) {access = ["out", "in", "in"]} {{.*}} loc("scale")
// CHECK-NEXT: "low.scan"(%arg1, %[[T]]) {access = ["out", "in"], axis = 0 : i64}
// CHECK-NEXT: "low.dealloc"(%[[T]])
// CHECK-NEXT: return
func.func @main(%x: tensor<4xf32> {graph.name = "x"}) -> (tensor<4xf32> {graph.name = "y"}) {
  %w = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "graph.mul"(%x, %w) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32> loc("scale")
  %1 = "graph.scan"(%0) {axis = 0} : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @returns_an_input_and_a_value_twice
// CHECK-NEXT: "low.neg"(%arg2, %arg0)
// CHECK-NEXT: "low.copy"(%arg1, %arg0)
// CHECK-NEXT: "low.copy"(%arg3, %arg2)
!t = tensor<4xf32>
func.func @returns_an_input_and_a_value_twice(%x: !t) -> (!t, !t, !t) {
  %0 = "graph.neg"(%x) : (!t) -> !t
  return %x, %0, %0 : !t, !t, !t
}

// CHECK-LABEL: @no_graph
// CHECK-NEXT: arith.negf
func.func @no_graph(%x: !t) -> !t {
  %0 = arith.negf %x : !t
  return %0 : !t
}

// -----

func.func @mixed(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{'arith.negf' has no low instruction}}
  %1 = arith.negf %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}
