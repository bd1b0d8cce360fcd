!any = !toy.matrix<-1, -1>

// aᵀb + bᵀa, for matrices of any shape.
func.func private @symmetric_product(%a: !any, %b: !any) -> !any {
  %at = "toy.transpose"(%a) : (!any) -> !any
  %product = "toy.matmul"(%at, %b) : (!any, !any) -> !any
  %mirrored = "toy.transpose"(%product) : (!any) -> !any
  %back = "toy.transpose"(%mirrored) : (!any) -> !any
  %sum = "toy.add"(%back, %mirrored) : (!any, !any) -> !any
  return %sum : !any
}

func.func @main(%a: !toy.matrix<2, 3>, %b: !toy.matrix<2, 3>, %out: memref<3x3xf64>) {
  %any_a = "toy.cast"(%a) : (!toy.matrix<2, 3>) -> !any
  %any_b = "toy.cast"(%b) : (!toy.matrix<2, 3>) -> !any
  %result = call @symmetric_product(%any_a, %any_b) : (!any, !any) -> !any
  "toy.store"(%result, %out) : (!any, memref<3x3xf64>) -> ()
  return
}
