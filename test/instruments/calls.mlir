// Functions that call each other: each dump declares what it uses, and replays to its after-file.
// RUN: rm -rf %t && opt-py %s %with_passes -p 'builtin.module(func.func(cse,mark))' \
// RUN:   --print-before-all --print-after-all -ir-dump-directory=%t -o /dev/null
// RUN: %listing %t | filecheck %s --check-prefix FILES
// RUN: filecheck %s < %t/000002-calls-even-mark-after.mlir
// RUN: %python %S/Inputs/replay.py %t | filecheck %s --check-prefix REPLAY

memref.global "private" constant @unused : memref<i32> = dense<1>
memref.global "private" constant @limit : memref<i32> = dense<7>

func.func @even(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = func.call @odd(%0, %1) : (i32, i32) -> i32
  return %2 : i32
}

func.func @odd(%a: i32, %b: i32) -> i32 {
  %dead = memref.get_global @limit : memref<i32>
  %0 = func.call @even(%a) : (i32) -> i32
  return %0 : i32
}

// FILES: BEGIN
// FILES-NEXT: 000001-calls-even-cse-after.mlir
// FILES-NEXT: 000001-calls-even-cse-before.mlir
// FILES-NEXT: 000002-calls-even-mark-after.mlir
// FILES-NEXT: 000002-calls-even-mark-before.mlir
// FILES-NEXT: 000003-calls-odd-cse-after.mlir
// FILES-NEXT: 000003-calls-odd-cse-before.mlir
// FILES-NEXT: 000004-calls-odd-mark-after.mlir
// FILES-NEXT: 000004-calls-odd-mark-before.mlir
// FILES-NEXT: calls.index.json
// FILES-NEXT: END

// CHECK: IR Dump After Mark: mark{text=seen}
// CHECK-NEXT: // pipeline: builtin.module(func.func(mark{text=seen}))
// CHECK: module {
// CHECK-NEXT: func.func @even({{.*}} attributes {mark = "seen"}
// CHECK-NEXT: arith.addi
// CHECK-NEXT: call @odd(%0, %0)
// CHECK: func.func private @odd(i32, i32) -> i32 attributes {optpy.context} loc({{.*}})
// CHECK-NEXT: } loc

// REPLAY: 4 dumps replay
