// The before and the after of one execution differ only in their last word.
// RUN: rm -rf %t && opt-py %s --symbol-dce --cse -dump-before-all -dump-after=cse \
// RUN:   -ir-dump-directory %t -o /dev/null
// RUN: %listing %t | filecheck %s --check-prefix FILES
// RUN: cat %t/000002-pairs-cse-before.mlir %t/000002-pairs-cse-after.mlir | filecheck %s

func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}

// FILES: BEGIN
// FILES-NEXT: 000001-pairs-symbol-dce-before.mlir
// FILES-NEXT: 000002-pairs-cse-after.mlir
// FILES-NEXT: 000002-pairs-cse-before.mlir
// FILES-NEXT: pairs.index.json
// FILES-NEXT: END

// CHECK: IR Dump Before CSEPass: cse
// CHECK: arith.muli %0, %1
// CHECK: IR Dump After CSEPass: cse
// CHECK: arith.muli %0, %0
