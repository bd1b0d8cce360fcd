// RUN: opt-py %s --canonicalize --cse --check-each 2>&1 | filecheck %s
// CHECK: check-each: 1 pass changed the IR: 1 passed, 0 unchecked

// RUN: not opt-py %s --check-rtol=0.1 2>&1 | filecheck %s --check-prefix=ALONE
// ALONE: error: --check-rtol needs --check-each

// RUN: not opt-py %s --check-each --check-atol=nan 2>&1 | filecheck %s --check-prefix=NUMBER
// NUMBER: error: --check-atol takes a number from 0 up, not 'nan'

// RUN: not opt-py %s --check-each --entry=triple 2>&1 | filecheck %s --check-prefix=ENTRY
// ENTRY: error: there is no function 'triple'; did you mean 'treble'?

func.func @treble(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.addi %one, %two : i32
  %y = arith.muli %x, %three : i32
  return %y : i32
}
