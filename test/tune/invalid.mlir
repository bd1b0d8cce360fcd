// RUN: opt-py %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<6x9xf32>, %w: tensor<1x1x8x16xf32>) {
  // expected-error @below {{has weights for 8 channels, and an input of [6, 9]}}
  %y = "graph.packed_conv"(%x, %w) {epilogue = "x0", lanes = 8, channels = 16, rows = 6, strides = array<i64>, dilations = array<i64>}
      : (tensor<6x9xf32>, tensor<1x1x8x16xf32>) -> tensor<6x16xf32>
  return
}

// -----

func.func @main(%x: tensor<6x8xf32>, %w: tensor<1x1x8x16xf32>) {
  // expected-error @below {{has 1 panels of 16 columns for 17 channels}}
  %y = "graph.packed_conv"(%x, %w) {epilogue = "x0", lanes = 8, channels = 17, rows = 6, strides = array<i64>, dilations = array<i64>}
      : (tensor<6x8xf32>, tensor<1x1x8x16xf32>) -> tensor<6x17xf32>
  return
}

// -----

func.func @main(%x: tensor<6x8xf32>, %w: tensor<1x1x8x16xf32>) {
  // expected-error @below {{cannot cut 16 columns into vectors of 3 lanes}}
  %y = "graph.packed_conv"(%x, %w) {epilogue = "x0", lanes = 3, channels = 16, rows = 6, strides = array<i64>, dilations = array<i64>}
      : (tensor<6x8xf32>, tensor<1x1x8x16xf32>) -> tensor<6x16xf32>
  return
}

// -----

func.func @main(%x: tensor<6x8xf32>, %b: tensor<6xf32>, %w: tensor<1x1x8x16xf32>) {
  // expected-error @below {{has an operand of shape [6] for a result of shape [6, 16]}}
  %y = "graph.packed_conv"(%x, %b, %w) {epilogue = "add(x0, x1)", lanes = 8, channels = 16, rows = 6, strides = array<i64>, dilations = array<i64>}
      : (tensor<6x8xf32>, tensor<6xf32>, tensor<1x1x8x16xf32>) -> tensor<6x16xf32>
  return
}

// -----

func.func @main(%x: tensor<1x8x8x4xf32>, %w: tensor<1x11x11x4x8xf32>) {
  // expected-error @below {{has no algorithm for a patch of [9, 9] with this window}}
  %y = "graph.winograd_conv"(%x, %w) {epilogue = "x0", lanes = 8, channels = 8, rows = 6, window = array<i64: 3, 3>, strides = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, patch = array<i64: 9, 9>}
      : (tensor<1x8x8x4xf32>, tensor<1x11x11x4x8xf32>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @main(%x: tensor<1x8x8x4xf32>, %w: tensor<1x6x6x4x8xf32>) {
  // expected-error @below {{needs weights with the inner sizes [4, 4, 4], not [6, 6, 4]}}
  %y = "graph.winograd_conv"(%x, %w) {epilogue = "x0", lanes = 8, channels = 8, rows = 6, window = array<i64: 3, 3>, strides = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>, patch = array<i64: 2, 2>}
      : (tensor<1x8x8x4xf32>, tensor<1x6x6x4x8xf32>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @main(%x: tensor<1x8x8x4xf32>, %t: tensor<3x3x4xf32>) {
  // expected-error @below {{can weight only a sum}}
  %y = "graph.depthwise"(%x, %t) {epilogue = "x0", lanes = 8, kind = "max", window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
      : (tensor<1x8x8x4xf32>, tensor<3x3x4xf32>) -> tensor<1x8x8x4xf32>
  return
}
