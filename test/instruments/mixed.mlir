// A Python pass between two native ones is numbered and dumped as they are.
// RUN: rm -rf %t && opt-py %s %with_passes --cse --mark=text=hi --symbol-dce \
// RUN:   --print-after-all -ir-dump-directory=%t -o /dev/null
// RUN: %listing %t | filecheck %s --check-prefix FILES
// RUN: cat %t/*.mlir | filecheck %s

func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}

// FILES: BEGIN
// FILES-NEXT: 000001-mixed-cse-after.mlir
// FILES-NEXT: 000002-mixed-f-mark-after.mlir
// FILES-NEXT: 000003-mixed-symbol-dce-after.mlir
// FILES-NEXT: mixed.index.json
// FILES-NEXT: END

// CHECK: IR Dump After CSEPass: cse
// CHECK-NOT: mark =
// CHECK: IR Dump After Mark: mark{text=hi}
// CHECK: attributes {mark = "hi"}
// CHECK: IR Dump After SymbolDCEPass: symbol-dce
// CHECK: attributes {mark = "hi"}
