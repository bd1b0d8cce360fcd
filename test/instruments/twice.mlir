// One pass run twice gets two numbers, whether or not it changes anything the second time.
// RUN: rm -rf %t && opt-py %s --cse --cse --print-after-all -ir-dump-directory=%t -o /dev/null
// RUN: %listing %t | filecheck %s --check-prefix FILES
// RUN: diff %t/000001-twice-cse-after.mlir %t/000002-twice-cse-after.mlir
// RUN: filecheck %s < %t/000002-twice-cse-after.mlir

func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}

// FILES: BEGIN
// FILES-NEXT: 000001-twice-cse-after.mlir
// FILES-NEXT: 000002-twice-cse-after.mlir
// FILES-NEXT: twice.index.json
// FILES-NEXT: END

// CHECK: arith.addi
// CHECK-NEXT: arith.muli %0, %0
