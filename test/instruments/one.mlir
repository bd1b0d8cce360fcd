// One module pass: a bare directory gets the input and the change; stderr gets MLIR's banner.
// RUN: rm -rf %t && opt-py %s --cse -ir-dump-directory=%t -o %t.plain
// RUN: %listing %t | filecheck %s --check-prefix FILES
// RUN: filecheck %s --check-prefix DUMP < %t/000001-one-cse-after.mlir
// RUN: opt-py %s --cse -dump-after cse -o %t.watched 2>&1 | filecheck %s
// RUN: diff %t.plain %t.watched

func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}

// FILES: BEGIN
// FILES-NEXT: 000000-one-input.mlir
// FILES-NEXT: 000001-one-cse-after.mlir
// FILES-NEXT: one.index.json
// FILES-NEXT: END

// DUMP: // -----// IR Dump After CSEPass: cse //----- //
// DUMP-NEXT: // pipeline: builtin.module(cse)
// DUMP: %0 = arith.addi %arg0, %arg0 : i32 loc(#[[ADD:loc[0-9]+]])
// DUMP-NEXT: %1 = arith.muli %0, %0 : i32 loc(
// DUMP: #[[ADD]] = loc("{{.*}}one.mlir":9:8)

// CHECK: // -----// IR Dump After CSEPass: cse //----- //
// CHECK-NEXT: module {
// CHECK-NEXT: func.func @f(%arg0: i32) -> i32 {
// CHECK-NEXT: %0 = arith.addi %arg0, %arg0 : i32{{$}}
// CHECK-NEXT: %1 = arith.muli %0, %0 : i32{{$}}
