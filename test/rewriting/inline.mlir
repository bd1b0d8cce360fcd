// RUN: opt-py %s --load=%S/../support/sample_dialect.py --inline | filecheck %s

// CHECK-NOT: @leaf
func.func private @leaf(%x: i32) -> i32 {
  %0 = "sample.add"(%x, %x) : (i32, i32) -> i32
  return %0 : i32
}

// CHECK-NOT: @branching
func.func private @branching(%x: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^yes, ^no
^yes:
  %0 = call @leaf(%x) : (i32) -> i32
  return %0 : i32
^no:
  return %x : i32
}

// CHECK-LABEL: @main
// CHECK: cf.cond_br
// CHECK: sample.add
// CHECK-NOT: call
// CHECK: return
func.func @main(%x: i32, %c: i1) -> i32 {
  %0 = call @branching(%x, %c) : (i32, i1) -> i32
  %1 = "sample.scope"() ({
    %2 = func.call @leaf(%0) : (i32) -> i32
    "sample.yield"(%2) : (i32) -> ()
  }) : () -> i32
  return %1 : i32
}

func.func private @apply(%f: (i32) -> i32, %x: i32) -> i32 {
  %0 = call_indirect %f(%x) : (i32) -> i32
  return %0 : i32
}

// CHECK-LABEL: @becomes_direct
// CHECK-NEXT: sample.add
// CHECK-NEXT: return
func.func @becomes_direct(%x: i32) -> i32 {
  %f = constant @leaf : (i32) -> i32
  %0 = call @apply(%f, %x) : ((i32) -> i32, i32) -> i32
  return %0 : i32
}

// CHECK-LABEL: @recursive
// CHECK-NEXT: sample.print
// CHECK-NEXT: call @recursive
func.func @recursive(%x: i32) {
  "sample.print"(%x) : (i32) -> ()
  call @recursive(%x) : (i32) -> ()
  return
}
