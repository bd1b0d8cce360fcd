// RUN: opt-py %s --graph-fold-pads | filecheck %s

// CHECK-LABEL: func.func @into_conv(
// CHECK-NEXT: %0 = "graph.conv"(%arg0, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 3>, low = array<i64: 2>, strides = array<i64: 1>}
// CHECK-NEXT: return %0
func.func @into_conv(%arg0: tensor<1x1x4xf32>, %arg1: tensor<1x1x3xf32>) -> tensor<1x1x7xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %2 = "graph.conv"(%1, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 1>} : (tensor<1x1x7xf32>, tensor<1x1x3xf32>) -> tensor<1x1x7xf32>
  return %2 : tensor<1x1x7xf32>
}

// CHECK-LABEL: func.func @not_zero(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.pad"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.conv"(%1, %arg1)
// CHECK-NEXT: %3 = "graph.constant"()
// CHECK-NEXT: %4 = "graph.pad"(%arg0, %3)
// CHECK-NEXT: %5 = "graph.conv"(%4, %arg1)
// CHECK-NEXT: %6 = "graph.constant"()
// CHECK-NEXT: %7 = "graph.pad"(%arg0, %6)
// CHECK-NEXT: %8 = "graph.conv"(%7, %arg1)
// CHECK-NEXT: return %2, %5, %8
func.func @not_zero(%arg0: tensor<1x1x4xf32>, %arg1: tensor<1x1x3xf32>) -> (tensor<1x1x5xf32>, tensor<1x1x5xf32>, tensor<1x1x5xf32>) {
  %0 = "graph.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %2 = "graph.conv"(%1, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x7xf32>, tensor<1x1x3xf32>) -> tensor<1x1x5xf32>
  %3 = "graph.constant"() {value = dense<-0.0> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.pad"(%arg0, %3) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %5 = "graph.conv"(%4, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x7xf32>, tensor<1x1x3xf32>) -> tensor<1x1x5xf32>
  %6 = "graph.constant"() {value = dense<0x7FC00000> : tensor<f32>} : () -> tensor<f32>
  %7 = "graph.pad"(%arg0, %6) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %8 = "graph.conv"(%7, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x1x7xf32>, tensor<1x1x3xf32>) -> tensor<1x1x5xf32>
  return %2, %5, %8 : tensor<1x1x5xf32>, tensor<1x1x5xf32>, tensor<1x1x5xf32>
}

// CHECK-LABEL: func.func @channels(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.pad"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.conv"(%1, %arg1)
// CHECK-NEXT: return %2
func.func @channels(%arg0: tensor<1x1x4xf32>, %arg1: tensor<1x2x3xf32>) -> tensor<1x1x5xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 1, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x2x7xf32>
  %2 = "graph.conv"(%1, %arg1) {dilations = array<i64: 1>, groups = 1 : i64, high = array<i64: 0>, low = array<i64: 0>, strides = array<i64: 1>} : (tensor<1x2x7xf32>, tensor<1x2x3xf32>) -> tensor<1x1x5xf32>
  return %2 : tensor<1x1x5xf32>
}

// CHECK-LABEL: func.func @into_pools(
// CHECK-NEXT: %0 = "graph.pool"(%arg0) {dilations = array<i64: 1>, high = array<i64: 2>, kind = "mean", low = array<i64: 1>, strides = array<i64: 2>, window = array<i64: 2>}
// CHECK-NEXT: %1 = "graph.pool"(%arg0) {dilations = array<i64: 1>, high = array<i64: 2>, kind = "max", low = array<i64: 1>, strides = array<i64: 2>, window = array<i64: 2>}
// CHECK-NEXT: return %0, %1
func.func @into_pools(%arg0: tensor<1x1x4xf32>) -> (tensor<1x1x3xf32>, tensor<1x1x3xf32>) {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %2 = "graph.pool"(%1) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "mean", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x7xf32>) -> tensor<1x1x3xf32>
  %3 = "graph.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
  %4 = "graph.pad"(%arg0, %3) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %5 = "graph.pool"(%4) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "max", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x7xf32>) -> tensor<1x1x3xf32>
  return %2, %5 : tensor<1x1x3xf32>, tensor<1x1x3xf32>
}

// CHECK-LABEL: func.func @zeros_would_win_a_maximum(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.pad"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.pool"(%1)
// CHECK-NEXT: return %2
func.func @zeros_would_win_a_maximum(%arg0: tensor<1x1x4xf32>) -> tensor<1x1x3xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %2 = "graph.pool"(%1) {dilations = array<i64: 1>, high = array<i64: 0>, kind = "max", low = array<i64: 0>, strides = array<i64: 2>, window = array<i64: 2>} : (tensor<1x1x7xf32>) -> tensor<1x1x3xf32>
  return %2 : tensor<1x1x3xf32>
}

// CHECK-LABEL: func.func @pads_merge(
// CHECK-NEXT: %0 = "graph.constant"() {value = dense<7.000000e+00> : tensor<f32>}
// CHECK-NEXT: %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 4>, low = array<i64: 0, 0, 2>}
// CHECK-NEXT: return %1
func.func @pads_merge(%arg0: tensor<1x1x4xf32>) -> tensor<1x1x10xf32> {
  %0 = "graph.constant"() {value = dense<7.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %2 = "graph.constant"() {value = dense<7.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.pad"(%1, %2) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x7xf32>, tensor<f32>) -> tensor<1x1x10xf32>
  return %3 : tensor<1x1x10xf32>
}

// CHECK-LABEL: func.func @different_fills(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.pad"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.pad"(%1, %2)
// CHECK-NEXT: return %3
func.func @different_fills(%arg0: tensor<1x1x4xf32>) -> tensor<1x1x10xf32> {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.pad"(%arg0, %0) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x7xf32>
  %2 = "graph.constant"() {value = dense<-0.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.pad"(%1, %2) {high = array<i64: 0, 0, 2>, low = array<i64: 0, 0, 1>} : (tensor<1x1x7xf32>, tensor<f32>) -> tensor<1x1x10xf32>
  return %3 : tensor<1x1x10xf32>
}
