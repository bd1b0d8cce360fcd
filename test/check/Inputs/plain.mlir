func.func private @distance(%a: f32, %b: f32) -> f32 {
  %d = arith.subf %a, %b : f32
  %zero = arith.constant 0.0 : f32
  %same = arith.addf %d, %zero fastmath<nsz> : f32
  return %same : f32
}

func.func @differences(%x: memref<?xf32>, %y: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %x[%i] : memref<?xf32>
    %b = memref.load %y[%i] : memref<?xf32>
    %d = func.call @distance(%a, %b) : (f32, f32) -> f32
    memref.store %d, %out[%i] : memref<?xf32>
  }
  return
}

func.func @ratio(%a: i32, %b: i32) -> (i32, i1) {
  %one = arith.constant 1 : i32
  %same = arith.muli %a, %one : i32
  %q = arith.divsi %same, %b : i32
  %small = arith.cmpi sle, %a, %b : i32
  return %q, %small : i32, i1
}

func.func @root(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = math.sqrt %x : f32
  %m = arith.maximumf %r, %zero : f32
  return %m : f32
}
