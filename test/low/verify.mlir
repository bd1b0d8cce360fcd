// RUN: opt-py %s --split-input-file --verify-diagnostics

func.func @use_after_dealloc(%x: memref<4xf32>, %y: memref<2x2xf32> {low.access = "out"}) {
  %t = "low.alloc"() : () -> memref<4xf32>
  %view = "low.view"(%t) : (memref<4xf32>) -> memref<2x2xf32>
  "low.neg"(%t, %x) {access = ["out", "in"]} : (memref<4xf32>, memref<4xf32>) -> ()
  "low.dealloc"(%t) : (memref<4xf32>) -> ()
  // expected-error @+1 {{'low.exp' op uses a buffer after its dealloc}}
  "low.exp"(%y, %view) {access = ["out", "in"]} : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @freed_twice() {
  %t = "low.alloc"() : () -> memref<4xf32>
  "low.dealloc"(%t) : (memref<4xf32>) -> ()
  // expected-error @+1 {{uses a buffer after its dealloc}}
  "low.dealloc"(%t) : (memref<4xf32>) -> ()
  return
}

// -----

func.func @read_before_write() {
  %t = "low.alloc"() : () -> memref<4xf32>
  // expected-error @+1 {{'low.neg' op reads operand 1 before it is written}}
  "low.neg"(%t, %t) {access = ["inout", "in"]} : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @half_written(%x: memref<2xf32>, %y: memref<4xf32> {low.access = "out"}) {
  %t = "low.alloc"() : () -> memref<4xf32>
  %half = "low.view"(%t) {offset = 2} : (memref<4xf32>) -> memref<2xf32>
  "low.copy"(%half, %x) {access = ["out", "in"]} : (memref<2xf32>, memref<2xf32>) -> ()
  // expected-error @+1 {{reads operand 1 before it is written}}
  "low.copy"(%y, %t) {access = ["out", "in"]} : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @output_read_first(%y: memref<4xf32> {low.access = "out"}) {
  %t = "low.alloc"() : () -> memref<4xf32>
  // expected-error @+1 {{reads operand 1 before it is written}}
  "low.neg"(%t, %y) {access = ["out", "in"]} : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @write_to_constant(%x: memref<2xf32>) {
  %w = "low.weight"() {value = dense<1.0> : tensor<4xf32>} : () -> memref<4xf32>
  %view = "low.view"(%w) : (memref<4xf32>) -> memref<2xf32>
  // expected-error @+1 {{'low.neg' op writes to a constant}}
  "low.neg"(%view, %x) {access = ["out", "in"]} : (memref<2xf32>, memref<2xf32>) -> ()
  return
}

// -----

func.func @write_to_input(%x: memref<4xf32>) {
  // expected-error @+1 {{writes to an argument that is not marked "out"}}
  "low.neg"(%x, %x) {access = ["inout", "in"]} : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @cannot_work_in_place(%x: memref<2x2xf32>, %y: memref<2x2xf32> {low.access = "out"}) {
  "low.copy"(%y, %x) {access = ["out", "in"]} : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  // expected-error @+1 {{writes to memory that it also uses as operand 1}}
  "low.transpose"(%y, %y) {access = ["inout", "in"], perm = array<i64: 1, 0>} : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @wrong_marks(%x: memref<4xf32>, %y: memref<4xf32> {low.access = "out"}) {
  // expected-error @+1 {{must have access = ["out", "in"]}}
  "low.neg"(%y, %x) {access = ["in", "out"]} : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @shape_rule_of_the_node(%x: memref<2x3xf32>, %y: memref<2x3xf32> {low.access = "out"}) {
  // expected-error @+1 {{gives a memref<3x2xf32>, but writes to a memref<2x3xf32>}}
  "low.transpose"(%y, %x) {access = ["out", "in"], perm = array<i64: 1, 0>} : (memref<2x3xf32>, memref<2x3xf32>) -> ()
  return
}

// -----

func.func @tensor_operand(%x: tensor<4xf32>, %y: memref<4xf32> {low.access = "out"}) {
  // expected-error @+1 {{needs a contiguous memref, not tensor<4xf32>}}
  "low.neg"(%y, %x) {access = ["out", "in"]} : (memref<4xf32>, tensor<4xf32>) -> ()
  return
}

// -----

func.func @view_too_long(%x: memref<4xf32>) {
  // expected-error @+1 {{takes elements 3 to 5 of only 4}}
  %view = "low.view"(%x) {offset = 3} : (memref<4xf32>) -> memref<2xf32>
  return
}

// -----

func.func @frees_an_argument(%x: memref<4xf32>) {
  // expected-error @+1 {{needs the result of a 'low.alloc'}}
  "low.dealloc"(%x) : (memref<4xf32>) -> ()
  return
}
