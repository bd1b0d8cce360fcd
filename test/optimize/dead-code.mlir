// RUN: opt-py %s --graph-remove-dead-code | filecheck %s

// CHECK-LABEL: func.func @unused_chain(
// CHECK-NEXT: %0 = "graph.relu"(%arg0)
// CHECK-NEXT: return %0
func.func @unused_chain(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.exp"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %2 = "graph.mul"(%0, %1) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %3 = "graph.relu"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: func.func @used_by_an_output(
// CHECK-NEXT: %0 = "graph.exp"(%arg0)
// CHECK-NEXT: return %0
func.func @used_by_an_output(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.exp"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.neg"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
