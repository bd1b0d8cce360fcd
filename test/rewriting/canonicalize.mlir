// RUN: opt-py %s --load=%S/../support/sample_dialect.py --canonicalize | filecheck %s

// Each of these rules can fire only after one of the other kind has.
// CHECK-LABEL: @alternates
// CHECK-NEXT: return %arg0
func.func @alternates(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = "sample.neg"(%zero) : (i32) -> i32
  %1 = "sample.neg"(%0) : (i32) -> i32
  %2 = "sample.neg"(%x) : (i32) -> i32
  %3 = arith.addi %2, %1 : i32
  %4 = "sample.neg"(%3) : (i32) -> i32
  return %4 : i32
}

// CHECK-LABEL: @folds_by_numpy_meaning_then_commutes_then_folds
// CHECK-NEXT: return %arg0
func.func @folds_by_numpy_meaning_then_commutes_then_folds(%x: i32) -> i32 {
  %a = "sample.number"() {value = 5} : () -> i32
  %b = "sample.number"() {value = -5} : () -> i32
  %0 = "sample.add"(%a, %b) : (i32, i32) -> i32
  %1 = "sample.add"(%0, %x) : (i32, i32) -> i32
  return %1 : i32
}

// CHECK-LABEL: @erases_a_pure_op_once_its_last_effect_is_gone
// CHECK-NEXT: return
func.func @erases_a_pure_op_once_its_last_effect_is_gone(%x: i32) {
  %never = arith.constant false
  "sample.scope"() ({
    "sample.scope"() ({
      scf.if %never {
        "sample.print"(%x) : (i32) -> ()
      }
      "sample.yield"() : () -> ()
    }) : () -> ()
    "sample.yield"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: @keeps_effects_within_a_pure_op
// CHECK-NOT: arith.addi
// CHECK: memref.store
// CHECK: sample.print
func.func @keeps_effects_within_a_pure_op(%x: i32, %c: i1, %m: memref<i32>) {
  %unused = "sample.scope"() ({
    %y = arith.addi %x, %x : i32
    "sample.yield"(%y) : (i32) -> ()
  }) : () -> i32
  "sample.scope"() ({
    scf.if %c {
      memref.store %x, %m[] : memref<i32>
    }
    "sample.yield"() : () -> ()
  }) : () -> ()
  "sample.scope"() ({
    "sample.scope"() ({
      "sample.print"(%x) : (i32) -> ()
      "sample.yield"() : () -> ()
    }) : () -> ()
    "sample.yield"() : () -> ()
  }) : () -> ()
  return
}
