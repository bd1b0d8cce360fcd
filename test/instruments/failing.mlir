// A pass that leaves invalid IR is named, and that IR is dumped. Later passes do not run.
// RUN: rm -rf %t && not opt-py %s %with_passes --cse --misbehave=how=invalid --symbol-dce \
// RUN:   -ir-dump-directory=%t 2>&1 | filecheck %s
// RUN: %listing %t | filecheck %s --check-prefix FILES
// RUN: filecheck %s --check-prefix DUMP < %t/000002-failing-f-misbehave-failed.mlir

func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}

// CHECK: failing.mlir:10:8: error: block with no terminator
// CHECK-NEXT: %2 = arith.muli %0, %1 : i32
// CHECK-NEXT: ^
// CHECK: note: pass 'misbehave' (number 2) on func.func @f left invalid IR

// FILES: BEGIN
// FILES-NEXT: 000000-failing-input.mlir
// FILES-NEXT: 000001-failing-cse-after.mlir
// FILES-NEXT: 000002-failing-f-misbehave-failed.mlir
// FILES-NEXT: failing.index.json
// FILES-NEXT: END

// DUMP: IR Dump After Misbehave Failed: misbehave{how=invalid
// DUMP: "arith.muli"
// DUMP-NOT: func.return
