// C = A B, with B packed into panels of eight columns, and two rows of sums in registers.
!matrix = memref<1024x1024xf32>
!panels = memref<128x1024x8xf32>

func.func @gemm(%A: !matrix loc("A"), %B: !matrix loc("B"), %C: !matrix loc("C")) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c128 = arith.constant 128 : index
  %c1024 = arith.constant 1024 : index
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %packed = memref.alloc() {alignment = 64} : !panels loc("packed")
  scf.parallel (%p) = (%c0) to (%c128) step (%c1) {
    scf.for %k = %c0 to %c1024 step %c1 {
      %0 = arith.muli %p, %c8 : index
      %1 = vector.load %B[%k, %0] : !matrix, vector<8xf32>
      vector.store %1, %packed[%p, %k, %c0] : !panels, vector<8xf32>
    }
  }
  scf.parallel (%i, %p) = (%c0, %c0) to (%c1024, %c128) step (%c2, %c1) {
    %sums:2 = scf.for %k = %c0 to %c1024 step %c1 iter_args(%s0 = %zero, %s1 = %zero)
        -> (vector<8xf32>, vector<8xf32>) {
      %b = vector.load %packed[%p, %k, %c0] : !panels, vector<8xf32> loc("b")
      %0 = memref.load %A[%i, %k] : !matrix
      %1 = vector.broadcast %0 : f32 to vector<8xf32>
      %upper = vector.fma %1, %b, %s0 : vector<8xf32> loc("upper")
      %2 = arith.addi %i, %c1 : index
      %3 = memref.load %A[%2, %k] : !matrix
      %4 = vector.broadcast %3 : f32 to vector<8xf32>
      %lower = vector.fma %4, %b, %s1 : vector<8xf32> loc("lower")
      scf.yield %upper, %lower : vector<8xf32>, vector<8xf32>
    } loc("sum")
    %column = arith.muli %p, %c8 : index loc("column")
    vector.store %sums#0, %C[%i, %column] : !matrix, vector<8xf32>
    %below = arith.addi %i, %c1 : index
    vector.store %sums#1, %C[%below, %column] : !matrix, vector<8xf32>
  }
  memref.dealloc %packed : !panels
  return
}
