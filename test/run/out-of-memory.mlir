// RUN: not bash -c 'ulimit -v 4000000; opt-py-run %s --bench' 2>&1 | filecheck %s
// CHECK: out-of-memory.mlir: error: out of memory: {{.*}}16.0 GiB

func.func @main(%x: tensor<f32>) -> tensor<65536x65536xf32> {
  %0 = "graph.broadcast"(%x) {shape = array<i64: 65536, 65536>} : (tensor<f32>) -> tensor<65536x65536xf32>
  return %0 : tensor<65536x65536xf32>
}
