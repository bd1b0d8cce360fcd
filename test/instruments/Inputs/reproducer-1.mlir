// opt-py reproducer, format 1
#loc2 = loc("<stdin>":1:14)
#loc9 = loc("<stdin>":8:14)
module {
  func.func @f(%arg0: i32 loc("<stdin>":1:14)) -> i32 {
    %0 = arith.addi %arg0, %arg0 : i32 loc(#loc3)
    %1 = arith.addi %arg0, %arg0 : i32 loc(#loc4)
    %2 = arith.muli %0, %1 : i32 loc(#loc5)
    %3 = call @g(%2) : (i32) -> i32 loc(#loc6)
    return %3 : i32 loc(#loc7)
  } loc(#loc1)
  func.func @g(%arg0: i32 loc("<stdin>":8:14)) -> i32 {
    return %arg0 : i32 loc(#loc10)
  } loc(#loc8)
} loc(#loc)
#loc = loc("<stdin>":0:0)
#loc1 = loc("<stdin>":1:1)
#loc3 = loc("<stdin>":2:8)
#loc4 = loc("<stdin>":3:8)
#loc5 = loc("<stdin>":4:8)
#loc6 = loc("<stdin>":5:8)
#loc7 = loc("<stdin>":6:3)
#loc8 = loc("<stdin>":8:1)
#loc10 = loc("<stdin>":9:3)

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(cse)",
      disable_threading: true,
      verify_each: true
    }
  }
#-}
