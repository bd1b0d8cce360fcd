// A 3x3 convolution on 16x16 tiles of batch and channels. Each warp keeps one accumulator.
!input = memref<16x16x4x16x16xf16>
!weights = memref<3x3x4x8x16x16xf16>
!output = memref<14x14x8x16x16xf32>
!staged = memref<16x16xf16, #gpu.address_space<workgroup>>
!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!c = !gpu.mma_matrix<16x16xf32, "COp">

func.func @conv(%X: !input loc("X"), %W: !weights loc("W"), %Y: !output loc("Y")) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0.0 : f32
  scf.forall (%y, %x) in (14, 14) {
    %staged = memref.alloc() : !staged loc("staged")
    scf.forall (%warp, %lane) in (8, 32) {
      %start = gpu.subgroup_mma_constant_matrix %zero : !c loc("zero")
      %taps = arith.muli %c3, %c3 : index
      %steps = arith.muli %taps, %c4 : index
      %sum = scf.for %t = %c0 to %steps step %c1 iter_args(%partial = %start) -> !c {
        %0 = arith.divsi %t, %c4 : index
        %r = arith.divsi %0, %c3 : index loc("r")
        %1 = arith.divsi %t, %c4 : index
        %s = arith.remsi %1, %c3 : index loc("s")
        %c = arith.remsi %t, %c4 : index loc("c")
        %loads = arith.cmpi slt, %lane, %c16 : index
        %first = arith.cmpi eq, %warp, %c0 : index
        %both = arith.andi %loads, %first : i1
        scf.if %both {
          %2 = arith.addi %y, %r : index
          %3 = arith.addi %x, %s : index
          %row = vector.load %X[%2, %3, %c, %lane, %c0] : !input, vector<16xf16>
          vector.store %row, %staged[%lane, %c0] : !staged, vector<16xf16>
        }
        gpu.barrier
        %a = gpu.subgroup_mma_load_matrix %staged[%c0, %c0] {leadDimension = 16 : index}
          : !staged -> !a loc("a")
        %b = gpu.subgroup_mma_load_matrix %W[%r, %s, %c, %warp, %c0, %c0]
          {leadDimension = 16 : index} : !weights -> !b loc("b")
        %next = gpu.subgroup_mma_compute %a, %b, %partial : !a, !b -> !c loc("next")
        gpu.barrier
        scf.yield %next : !c
      } loc("sum")
      gpu.subgroup_mma_store_matrix %sum, %Y[%y, %x, %warp, %c0, %c0]
        {leadDimension = 16 : index} : !c, !output
    } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  } {mapping = [#gpu.block<y>, #gpu.block<x>]}
  return
}
