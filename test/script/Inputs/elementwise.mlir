// Two element-wise stages over strided buffers whose shape is known at run time.
!strided = memref<?x?xf32, strided<[?, ?], offset: ?>>

func.func @scale_and_shift(%A: !strided loc("A"), %C: !strided loc("C")) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %half = arith.constant 0.5 : f32
  %n = memref.dim %A, %c0 : !strided loc("n")
  %m = memref.dim %A, %c1 : !strided loc("m")
  %B = memref.alloc(%n, %m) : memref<?x?xf32> loc("B")
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      %a = memref.load %A[%i, %j] : !strided
      %b = arith.mulf %a, %two : f32
      memref.store %b, %B[%i, %j] : memref<?x?xf32>
    }
  }
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      %b = memref.load %B[%i, %j] : memref<?x?xf32>
      %root = math.sqrt %b : f32
      %c = arith.addf %root, %half : f32
      memref.store %c, %C[%i, %j] : !strided
    }
  }
  memref.dealloc %B : memref<?x?xf32>
  return
}
