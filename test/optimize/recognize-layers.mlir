// RUN: opt-py %s --graph-recognize-layers | filecheck %s

// CHECK-LABEL: func.func @layer_norm(
// CHECK-NEXT: %0 = "graph.layer_norm"(%arg0, %arg1, %arg2) {axis = 1 : i64, epsilon = 2.500000e-01 : f64}
// CHECK-NEXT: return %0
func.func @layer_norm(%arg0: tensor<2x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %2 = "graph.mul"(%1, %1) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %4 = "graph.constant"() {value = dense<0.25> : tensor<f32>} : () -> tensor<f32>
  %5 = "graph.add"(%3, %4) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %6 = "graph.sqrt"(%5) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %7 = "graph.div"(%1, %6) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %8 = "graph.mul"(%7, %arg1) : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %9 = "graph.add"(%8, %arg2) : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %9 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @layer_norm_of_tensorflow(
// CHECK-NEXT: %0 = "graph.layer_norm"(%arg0, %arg1, %arg2) {axis = 1 : i64, epsilon = 2.500000e-01 : f64}
// CHECK-NEXT: return %0
func.func @layer_norm_of_tensorflow(%arg0: tensor<2x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %2 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.mul"(%1, %1) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %4 = "graph.reduce"(%3) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %5 = "graph.constant"() {value = dense<0.25> : tensor<f32>} : () -> tensor<f32>
  %6 = "graph.add"(%4, %5) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %7 = "graph.sqrt"(%6) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %8 = "graph.div"(%2, %7) : (tensor<f32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  %9 = "graph.mul"(%8, %arg1) : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %10 = "graph.mul"(%arg0, %9) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %11 = "graph.mul"(%0, %9) : (tensor<2x1xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %12 = "graph.sub"(%arg2, %11) : (tensor<4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %13 = "graph.add"(%10, %12) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return %13 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @residual_is_no_bias(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<1.000000e+00> : tensor<4xf32>}
// CHECK-NEXT: %1 = "graph.constant"() {value = dense<0.000000e+00> : tensor<4xf32>}
// CHECK-NEXT: %2 = "graph.layer_norm"(%arg0, %0, %1) {axis = 1 : i64, epsilon = 2.500000e-01 : f64}
// CHECK-NEXT: %3 = "graph.add"(%2, %arg0)
// CHECK-NEXT: return %3
func.func @residual_is_no_bias(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %2 = "graph.mul"(%1, %1) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %4 = "graph.constant"() {value = dense<0.25> : tensor<f32>} : () -> tensor<f32>
  %5 = "graph.add"(%3, %4) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %6 = "graph.sqrt"(%5) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %7 = "graph.div"(%1, %6) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %8 = "graph.add"(%7, %arg0) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return %8 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @not_the_last_axis(
// CHECK-NEXT: %0 = "graph.reduce"(%arg0)
// CHECK-NEXT: %1 = "graph.sub"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.mul"(%1, %1)
// CHECK-NEXT: %3 = "graph.reduce"(%2)
// CHECK-NEXT: %4 = "graph.constant"()
// CHECK-NEXT: %5 = "graph.add"(%3, %4)
// CHECK-NEXT: %6 = "graph.sqrt"(%5)
// CHECK-NEXT: %7 = "graph.div"(%1, %6)
// CHECK-NEXT: return %7
func.func @not_the_last_axis(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 0>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<1x4xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<1x4xf32>) -> tensor<2x4xf32>
  %2 = "graph.mul"(%1, %1) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 0>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<1x4xf32>
  %4 = "graph.constant"() {value = dense<0.25> : tensor<f32>} : () -> tensor<f32>
  %5 = "graph.add"(%3, %4) : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
  %6 = "graph.sqrt"(%5) : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %7 = "graph.div"(%1, %6) : (tensor<2x4xf32>, tensor<1x4xf32>) -> tensor<2x4xf32>
  return %7 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @axes_differ(
// CHECK-NEXT: %0 = "graph.reduce"(%arg0)
// CHECK-NEXT: %1 = "graph.sub"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.mul"(%1, %1)
// CHECK-NEXT: %3 = "graph.reduce"(%2)
// CHECK-NEXT: %4 = "graph.constant"()
// CHECK-NEXT: %5 = "graph.add"(%3, %4)
// CHECK-NEXT: %6 = "graph.sqrt"(%5)
// CHECK-NEXT: %7 = "graph.div"(%1, %6)
// CHECK-NEXT: return %7
func.func @axes_differ(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 0>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<1x4xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<1x4xf32>) -> tensor<2x4xf32>
  %2 = "graph.mul"(%1, %1) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 1>, kind = "mean"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %4 = "graph.constant"() {value = dense<0.25> : tensor<f32>} : () -> tensor<f32>
  %5 = "graph.add"(%3, %4) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %6 = "graph.sqrt"(%5) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %7 = "graph.div"(%1, %6) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %7 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @gelu_in_any_order(
// CHECK-NEXT: %0 = "graph.gelu"(%arg0) {approximate = "none"}
// CHECK-NEXT: %1 = "graph.gelu"(%arg0) {approximate = "none"}
// CHECK-NEXT: return %0, %1
func.func @gelu_in_any_order(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.constant"() {value = dense<1.41421354> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.div"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.erf"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.add"(%2, %3) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %5 = "graph.mul"(%arg0, %4) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %6 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.mul"(%5, %6) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %8 = "graph.constant"() {value = dense<1.41421354> : tensor<f32>} : () -> tensor<f32>
  %9 = "graph.div"(%arg0, %8) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %10 = "graph.erf"(%9) : (tensor<4xf32>) -> tensor<4xf32>
  %11 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %12 = "graph.add"(%10, %11) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %13 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %14 = "graph.mul"(%arg0, %13) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %15 = "graph.mul"(%12, %14) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %7, %15 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @gelu_by_tanh(
// CHECK-NEXT: %0 = "graph.gelu"(%arg0) {approximate = "tanh"}
// CHECK-NEXT: return %0
func.func @gelu_by_tanh(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.mul"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.constant"() {value = dense<0.797884583> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.mul"(%arg0, %2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %4 = "graph.constant"() {value = dense<0.044715> : tensor<f32>} : () -> tensor<f32>
  %5 = "graph.mul"(%arg0, %4) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %6 = "graph.mul"(%5, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %7 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %8 = "graph.add"(%6, %7) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %9 = "graph.mul"(%3, %8) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %10 = "graph.tanh"(%9) : (tensor<4xf32>) -> tensor<4xf32>
  %11 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %12 = "graph.add"(%10, %11) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %13 = "graph.mul"(%1, %12) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %13 : tensor<4xf32>
}

// CHECK-LABEL: func.func @another_constant(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.div"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.erf"(%1)
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.add"(%2, %3)
// CHECK-NEXT: %5 = "graph.mul"(%arg0, %4)
// CHECK-NEXT: %6 = "graph.constant"()
// CHECK-NEXT: %7 = "graph.mul"(%5, %6)
// CHECK-NEXT: return %7
func.func @another_constant(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<1.4> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.div"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.erf"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.add"(%2, %3) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %5 = "graph.mul"(%arg0, %4) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %6 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.mul"(%5, %6) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %7 : tensor<4xf32>
}

// CHECK-LABEL: func.func @another_input(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.div"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.erf"(%1)
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.add"(%2, %3)
// CHECK-NEXT: %5 = "graph.mul"(%arg1, %4)
// CHECK-NEXT: %6 = "graph.constant"()
// CHECK-NEXT: %7 = "graph.mul"(%5, %6)
// CHECK-NEXT: return %7
func.func @another_input(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.constant"() {value = dense<1.41421354> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.div"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.erf"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.add"(%2, %3) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %5 = "graph.mul"(%arg1, %4) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %6 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.mul"(%5, %6) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %7 : tensor<4xf32>
}

// CHECK-LABEL: func.func @gate_has_several_users(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.div"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.erf"(%1)
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.add"(%2, %3)
// CHECK-NEXT: %5 = "graph.mul"(%arg0, %4)
// CHECK-NEXT: %6 = "graph.constant"()
// CHECK-NEXT: %7 = "graph.mul"(%5, %6)
// CHECK-NEXT: return %4, %7
func.func @gate_has_several_users(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.constant"() {value = dense<1.41421354> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.div"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.erf"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.add"(%2, %3) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %5 = "graph.mul"(%arg0, %4) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %6 = "graph.constant"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.mul"(%5, %6) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %4, %7 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @softmax(
// CHECK-NEXT: %0 = "graph.softmax"(%arg0) {axis = 1 : i64}
// CHECK-NEXT: return %0
func.func @softmax(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 1>, kind = "max"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  %2 = "graph.exp"(%1) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 1>, kind = "sum"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %4 = "graph.div"(%2, %3) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %4 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @softmax_axes_differ(
// CHECK-NEXT: %0 = "graph.reduce"(%arg0)
// CHECK-NEXT: %1 = "graph.sub"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.exp"(%1)
// CHECK-NEXT: %3 = "graph.reduce"(%2)
// CHECK-NEXT: %4 = "graph.div"(%2, %3)
// CHECK-NEXT: return %4
func.func @softmax_axes_differ(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.reduce"(%arg0) {axes = array<i64: 0>, kind = "max"} : (tensor<2x4xf32>) -> tensor<1x4xf32>
  %1 = "graph.sub"(%arg0, %0) : (tensor<2x4xf32>, tensor<1x4xf32>) -> tensor<2x4xf32>
  %2 = "graph.exp"(%1) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %3 = "graph.reduce"(%2) {axes = array<i64: 1>, kind = "sum"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %4 = "graph.div"(%2, %3) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %4 : tensor<2x4xf32>
}

// This gives NaN where exp overflows, and softmax does not.
// CHECK-LABEL: func.func @no_maximum(
// CHECK-NEXT: %0 = "graph.exp"(%arg0)
// CHECK-NEXT: %1 = "graph.reduce"(%0)
// CHECK-NEXT: %2 = "graph.div"(%0, %1)
// CHECK-NEXT: return %2
func.func @no_maximum(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "graph.exp"(%arg0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %1 = "graph.reduce"(%0) {axes = array<i64: 1>, kind = "sum"} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %2 = "graph.div"(%0, %1) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}
