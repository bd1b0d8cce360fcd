// -----// IR Dump After CSEPass: cse //----- //
// pipeline: builtin.module(func.func(cse))
#loc2 = loc("<stdin>":1:14)
module attributes {test.weights = #optpy.stored<"6cfeb15d096583ed28d0", tensor<5000xf64>>} {
  func.func @f(%arg0: i32 loc("<stdin>":1:14)) -> i32 {
    %0 = arith.addi %arg0, %arg0 : i32 loc(#loc3)
    %1 = arith.muli %0, %0 : i32 loc(#loc4)
    %2 = call @g(%1) : (i32) -> i32 loc(#loc5)
    return %2 : i32 loc(#loc6)
  } loc(#loc1)
  func.func private @g(i32) -> i32 attributes {optpy.context} loc(#loc7)
} loc(#loc)
#loc = loc("<stdin>":0:0)
#loc1 = loc("<stdin>":1:1)
#loc3 = loc("<stdin>":2:8)
#loc4 = loc("<stdin>":4:8)
#loc5 = loc("<stdin>":5:8)
#loc6 = loc("<stdin>":6:3)
#loc7 = loc("<stdin>":8:1)
