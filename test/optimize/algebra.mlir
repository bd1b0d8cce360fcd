// RUN: opt-py %s --graph-simplify-algebra | filecheck %s

// CHECK-LABEL: func.func @neutral(
// CHECK-NEXT: return %arg0
func.func @neutral(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.mul"(%0, %arg0) : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.div"(%1, %2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %4 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %5 = "graph.sub"(%3, %4) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %6 = "graph.constant"() {value = dense<-0.0> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.add"(%5, %6) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %7 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_that_broadcasts(
// CHECK-NEXT: %0 = "graph.broadcast"(%arg0) {shape = array<i64: 2, 4>}
// CHECK-NEXT: return %0
func.func @neutral_that_broadcasts(%arg0: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.constant"() {value = dense<1.0> : tensor<2x4xf32>} : () -> tensor<2x4xf32>
  %1 = "graph.mul"(%arg0, %0) : (tensor<4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// -0.0 + 0.0 is 0.0.
// CHECK-LABEL: func.func @signed_zero(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.add"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.sub"(%arg0, %2)
// CHECK-NEXT: return %1, %3
func.func @signed_zero(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.add"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.constant"() {value = dense<-0.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.sub"(%arg0, %2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1, %3 : tensor<4xf32>, tensor<4xf32>
}

// None of these is a constant if x is NaN.
// CHECK-LABEL: func.func @nan(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.mul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.sub"(%arg0, %arg0)
// CHECK-NEXT: %3 = "graph.div"(%arg0, %arg0)
// CHECK-NEXT: %4 = "graph.equal"(%arg0, %arg0)
// CHECK-NEXT: return %1, %2, %3, %4
func.func @nan(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xi1>) {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.mul"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.sub"(%arg0, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.div"(%arg0, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %4 = "graph.equal"(%arg0, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %1, %2, %3, %4 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xi1>
}

// CHECK-LABEL: func.func @integers(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<0> : tensor<4xi32>}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<0> : tensor<4xi32>}
// CHECK-NEXT: %2 = "graph.constant"() {value = dense<true> : tensor<4xi1>}
// CHECK-NEXT: return %arg0, %0, %1, %2
func.func @integers(%arg0: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi1>) {
  %0 = "graph.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %1 = "graph.add"(%arg0, %0) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %2 = "graph.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %3 = "graph.mul"(%arg0, %2) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %4 = "graph.sub"(%arg0, %arg0) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %5 = "graph.equal"(%arg0, %arg0) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %1, %3, %4, %5 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi1>
}

// CHECK-LABEL: func.func @repetition(
// CHECK-NEXT: %0 = "graph.relu"(%arg0)
// CHECK-NEXT: return %0
func.func @repetition(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.max"(%arg0, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.neg"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = "graph.neg"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.relu"(%2) : (tensor<4xf32>) -> tensor<4xf32>
  %4 = "graph.relu"(%3) : (tensor<4xf32>) -> tensor<4xf32>
  return %4 : tensor<4xf32>
}

// CHECK-LABEL: func.func @negated_operand(
// CHECK-NEXT: %0 = "graph.sub"(%arg0, %arg1)
// CHECK-NEXT: return %0
func.func @negated_operand(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.neg"(%arg1) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.add"(%arg0, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @clip(
// CHECK-NEXT: %0 = "graph.relu"(%arg0)
// CHECK-NEXT: return %0
func.func @clip(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.max"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.constant"() {value = dense<0x7F800000> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.min"(%1, %2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: func.func @exact_reciprocal(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<2.500000e-01> : tensor<f32>}
// CHECK-NEXT: %1 = "graph.mul"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @exact_reciprocal(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<4.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.div"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @inexact_reciprocal(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.div"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @inexact_reciprocal(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.div"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @powers(
// CHECK-NEXT: %0 = "graph.mul"(%arg0, %arg0)
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<1.000000e+00> : tensor<f32>}
// CHECK-NEXT: %2 = "graph.div"(%1, %arg0)
// CHECK-NEXT: return %0, %2
func.func @powers(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pow"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.constant"() {value = dense<-1.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.pow"(%arg0, %2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1, %3 : tensor<4xf32>, tensor<4xf32>
}

// pow gives 0.0 for -0.0, and inf for -inf.
// CHECK-LABEL: func.func @square_root(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.pow"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @square_root(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pow"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @selects(
// CHECK-NEXT: %0 = "graph.select"(%arg0, %arg2, %arg1)
// CHECK-NEXT: return %arg1, %arg2, %0
func.func @selects(%arg0: tensor<4xi1>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %1 = "graph.select"(%0, %arg1, %arg2) : (tensor<i1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = "graph.select"(%arg0, %arg2, %arg2) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.not"(%arg0) : (tensor<4xi1>) -> tensor<4xi1>
  %4 = "graph.select"(%3, %arg1, %arg2) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1, %2, %4 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @cast_there_and_back(
// CHECK-NEXT: return %arg0
func.func @cast_there_and_back(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.cast"(%arg0) {to = f64} : (tensor<4xf32>) -> tensor<4xf64>
  %1 = "graph.cast"(%0) {to = f32} : (tensor<4xf64>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @casts_that_round(
// CHECK-NEXT: %0 = "graph.cast"(%arg0)
// CHECK-NEXT: %1 = "graph.cast"(%0)
// CHECK-NEXT: %2 = "graph.cast"(%arg1)
// CHECK-NEXT: %3 = "graph.cast"(%2)
// CHECK-NEXT: return %1, %3
func.func @casts_that_round(%arg0: tensor<4xf32>, %arg1: tensor<4xi64>) -> (tensor<4xf32>, tensor<4xi64>) {
  %0 = "graph.cast"(%arg0) {to = f16} : (tensor<4xf32>) -> tensor<4xf16>
  %1 = "graph.cast"(%0) {to = f32} : (tensor<4xf16>) -> tensor<4xf32>
  %2 = "graph.cast"(%arg1) {to = f64} : (tensor<4xi64>) -> tensor<4xf64>
  %3 = "graph.cast"(%2) {to = i64} : (tensor<4xf64>) -> tensor<4xi64>
  return %1, %3 : tensor<4xf32>, tensor<4xi64>
}

// CHECK-LABEL: func.func @reduction_of_one(
// CHECK-NEXT: return %arg0
func.func @reduction_of_one(%arg0: tensor<4x1xf32>) -> tensor<4x1xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 1>, kind = "mean"} : (tensor<4x1xf32>) -> tensor<4x1xf32>
  return %0 : tensor<4x1xf32>
}

// CHECK-LABEL: func.func @broadcast_goes_last(
// CHECK-NEXT: %0 = "graph.exp"(%arg0)
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<2.000000e+00> : tensor<f32>}
// CHECK-NEXT: %2 = "graph.add"(%0, %1)
// CHECK-NEXT: %3 = "graph.broadcast"(%2) {shape = array<i64: 8, 4>}
// CHECK-NEXT: return %3
func.func @broadcast_goes_last(%arg0: tensor<4xf32>) -> tensor<8x4xf32> {
  %0 = "graph.broadcast"(%arg0) {shape = array<i64: 8, 4>} : (tensor<4xf32>) -> tensor<8x4xf32>
  %1 = "graph.exp"(%0) : (tensor<8x4xf32>) -> tensor<8x4xf32>
  %2 = "graph.constant"() {value = dense<2.0> : tensor<8x4xf32>} : () -> tensor<8x4xf32>
  %3 = "graph.add"(%1, %2) : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<8x4xf32>
  return %3 : tensor<8x4xf32>
}
