// A function in a nested module is dumped inside its parents, without their other contents.
// RUN: rm -rf %t && opt-py %s -p 'builtin.module(builtin.module(func.func(cse),symbol-dce))' \
// RUN:   --print-before-all --print-after-all -ir-dump-directory=%t -o /dev/null
// RUN: %listing %t | grep -v before | filecheck %s --check-prefix FILES
// RUN: filecheck %s < %t/000001-modules-f-cse-after.mlir
// RUN: %python %S/Inputs/replay.py %t | filecheck %s --check-prefix REPLAY

module attributes {test.outer} {
  module @left attributes {test.inner} {
    func.func @f(%a: i32) {
      %dead = arith.addi %a, %a : i32
      return
    }
    func.func private @unused()
  }
  module {
    func.func @f() { return }
  }
}

// FILES: BEGIN
// FILES-NEXT: 000001-modules-f-cse-after.mlir
// FILES-NEXT: 000002-modules-unused-cse-after.mlir
// FILES-NEXT: 000003-modules-left-symbol-dce-after.mlir
// FILES-NEXT: 000004-modules-f-cse-after.mlir
// FILES-NEXT: 000005-modules-symbol-dce-after.mlir
// FILES-NEXT: modules.index.json
// FILES-NEXT: END

// CHECK: // pipeline: builtin.module(builtin.module(func.func(cse)))
// CHECK: module attributes {test.outer} {
// CHECK-NEXT: module @left attributes {test.inner} {
// CHECK-NEXT: func.func @f(
// CHECK-NEXT: return
// CHECK-NEXT: } loc
// CHECK-NEXT: } loc
// CHECK-NEXT: } loc

// REPLAY: 5 dumps replay
