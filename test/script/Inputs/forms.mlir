// One chunk for each kind of thing that a script has to keep.

// Blocks, with a value that is used above its definition.
func.func @branches(%p: i1, %x: i32) -> i32 {
  cf.br ^define
^use:
  %sum = arith.addi %late, %x : i32
  cf.cond_br %p, ^exit(%sum : i32), ^exit(%late : i32)
^define:
  %late = arith.constant 7 : i32
  cf.br ^use
^exit(%result: i32):
  return %result : i32
}

// -----

// A graph region with a cycle, and names that Python cannot spell.
"my.graph"() ({
  %a = "my.first"(%b) {"a.b" = 1, in = "\FF\00\"", attrs = [1, [2.5, unit]]} : (i8) -> i8 loc("x")
  "my.inner"() ({
    %c = "my.if"(%b) : (i8) -> i8 loc("x")
  }, {
  }, {
  ^empty:
  }) : () -> ()
  %b = "no-dots"(%a) <{lambda = array<i32: 1>, successors = @a::@b}> : (i8) -> i8 loc("x")
  %d:2 = "my.if_"() <"not a dictionary"> : () -> (tuple<>, (i8) -> i8)
}) : () -> ()

// -----

// Symbols that are no identifiers, or are words of the language.
module @outer attributes {my.flag} {
  func.func private @"a.b"(f32 {my.name = "x"}) -> (f32, i1 {my.note})
  func.func private @range(index)
  module {
  }
  func.func @main(%x: f32, %n: index) -> f32 attributes {my.list = array<i64>} {
    %0:2 = call @"a.b"(%x) : (f32) -> (f32, i1)
    call @range(%n) {no_inline} : (index) -> ()
    return %0#0 : f32
  }
}

// -----

// Shared and distinct attributes, large data and resources.
#same = distinct[0]<"tag">
"my.op"() {a = #same, b = #same, c = distinct[1]<"tag">} : () -> ()
"my.op"() {a = #same, data = dense_resource<blob> : tensor<2xi32>} : () -> () loc(fused<#same>["x"])
"my.op"() {text = #my.opaque<a
  b>} : () -> ()
"my.op"() <{text = #my.opaque<c
  d>}> ({
  "my.op"() : () -> ()
}) : () -> ()
{-# dialect_resources: { builtin: { blob: "0x040000000100000002000000" } } #-}

// -----

// Affine code, also where a map cannot be written as an expression.
func.func @affine(%A: memref<?x?xf32>, %n: index, %x: f32) -> f32 {
  %c2 = arith.constant 2 : index
  %sum = affine.for %i = max affine_map<()[s0] -> (0, s0 - 8)>()[%n] to %n step 2
      iter_args(%s = %x) -> f32 {
    %j = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4 + s0 mod 3)>(%i)[%c2]
    %a = affine.load %A[%j * 2 - 1, -%i] : memref<?x?xf32>
    affine.store %a, %A[%i mod 4, %i ceildiv 4] : memref<?x?xf32>
    affine.store %s, %A[%i, symbol(%n)] : memref<?x?xf32>
    affine.yield %a : f32
  }
  return %sum : f32
}

// -----

// Loops that keep attributes, dynamic bounds or several regions.
func.func @loops(%A: memref<f32, 3>, %T: tensor<?xi8>, %n: index, %m: i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.forall (%i, %j) = (1, %c0) to (%n, 8) step (2, %c4) {
    %id = gpu.thread_id y
    %t = tensor.extract %T[%id] : tensor<?xi8>
    %x = arith.uitofp %t : i8 to f32
    memref.store %x, %A[] : memref<f32, 3>
  }
  scf.for unsigned %i = %m to %m step %m : i32 {
    %wide = arith.extsi %i : i32 to i64
    %twice = arith.addi %wide, %wide overflow<nsw> : i64
  } {my.unroll = 4}
  %last = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^body(%i: index):
    %next = arith.addi %i, %c4 : index
    scf.yield %next : index
  }
  scf.while : () -> () {
    %more = arith.cmpi ne, %last, %n : index
    scf.condition(%more)
  } do {
    scf.yield
  }
  return
}
