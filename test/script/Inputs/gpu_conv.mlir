// A 3x3 convolution. A block makes 8x8 pixels of four channels, from a tile in shared memory.
!tile = memref<10x10xf32, #gpu.address_space<workgroup>>
!sums = memref<4xf32, #gpu.address_space<private>>

func.func @conv(%X: memref<16x64x64xf32> loc("X"), %W: memref<32x16x3x3xf32> loc("W"),
                %Y: memref<32x64x64xf32> loc("Y")) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c10 = arith.constant 10 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c8, %gz = %c8)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c8, %sz = %c1)
             workgroup(%tile: !tile) {
    %sums = memref.alloca() : !sums loc("sums")
    scf.for %o = %c0 to %c4 step %c1 {
      memref.store %zero, %sums[%o] : !sums
    }
    scf.for %c = %c0 to %c16 step %c1 {
      scf.for %r = %ty to %c10 step %sy {
        scf.for %s = %tx to %c10 step %sx {
          %0 = arith.muli %by, %c8 : index
          %1 = arith.addi %0, %r : index
          %y = arith.subi %1, %c1 : index loc("y")
          %2 = arith.muli %bx, %c8 : index
          %3 = arith.addi %2, %s : index
          %x = arith.subi %3, %c1 : index loc("x")
          %4 = arith.cmpi ult, %y, %c64 : index
          %5 = arith.cmpi ult, %x, %c64 : index
          %inside = arith.andi %4, %5 : i1
          %pixel = scf.if %inside -> f32 {
            %6 = memref.load %X[%c, %y, %x] : memref<16x64x64xf32>
            scf.yield %6 : f32
          } else {
            scf.yield %zero : f32
          } loc("pixel")
          memref.store %pixel, %tile[%r, %s] : !tile
        }
      }
      gpu.barrier
      scf.for %o = %c0 to %c4 step %c1 {
        %0 = arith.muli %bz, %c4 : index
        %channel = arith.addi %0, %o : index loc("channel")
        scf.for %r = %c0 to %c3 step %c1 {
          scf.for %s = %c0 to %c3 step %c1 {
            %1 = memref.load %sums[%o] : !sums
            %2 = arith.addi %ty, %r : index
            %3 = arith.addi %tx, %s : index
            %4 = memref.load %tile[%2, %3] : !tile
            %5 = memref.load %W[%channel, %c, %r, %s] : memref<32x16x3x3xf32>
            %6 = arith.mulf %4, %5 : f32
            %7 = arith.addf %1, %6 : f32
            memref.store %7, %sums[%o] : !sums
          }
        }
      }
      gpu.barrier
    }
    scf.for %o = %c0 to %c4 step %c1 {
      %sum = memref.load %sums[%o] : !sums
      %0 = arith.muli %bz, %c4 : index
      %1 = arith.addi %0, %o : index
      %2 = arith.muli %by, %c8 : index
      %3 = arith.addi %2, %ty : index
      %4 = arith.muli %bx, %c8 : index
      %5 = arith.addi %4, %tx : index
      memref.store %sum, %Y[%1, %3, %5] : memref<32x64x64xf32>
    }
    gpu.terminator
  }
  return
}
