// RUN: opt-py %s --load=%S/../support/sample_dialect.py --cse | filecheck %s

// CHECK-LABEL: @commuted_twins
// CHECK-NEXT: %0 = "sample.add"(%arg0, %arg1)
// CHECK-NEXT: %1 = "sample.add"(%0, %arg0)
// CHECK-NEXT: return %1, %1
func.func @commuted_twins(%x: i32, %y: i32) -> (i32, i32) {
  %0 = "sample.add"(%x, %y) : (i32, i32) -> i32
  %1 = "sample.add"(%y, %x) : (i32, i32) -> i32
  %2 = "sample.add"(%0, %x) : (i32, i32) -> i32
  %3 = "sample.add"(%x, %1) : (i32, i32) -> i32
  return %2, %3 : i32, i32
}
