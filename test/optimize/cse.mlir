// RUN: opt-py %s --cse | filecheck %s

// CHECK-LABEL: func.func @same_node(
// CHECK-NEXT: %0 = "graph.exp"(%arg0)
// CHECK-NEXT: %1 = "graph.add"(%0, %0)
// CHECK-NEXT: return %1
func.func @same_node(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "graph.exp"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.exp"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = "graph.add"(%0, %1) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func.func @commuted(
// CHECK-NEXT: %0 = "graph.add"(%arg0, %arg1)
// CHECK-NEXT: return %0, %0
func.func @commuted(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.add"(%arg0, %arg1) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.add"(%arg1, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @not_commutative(
// CHECK-NEXT: %0 = "graph.sub"(%arg0, %arg1)
// CHECK-NEXT: %1 = "graph.sub"(%arg1, %arg0)
// CHECK-NEXT: return %0, %1
func.func @not_commutative(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.sub"(%arg0, %arg1) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = "graph.sub"(%arg1, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @signed_zeros_differ(
// CHECK-NEXT: %0 = "graph.constant"()
// CHECK-NEXT: %1 = "graph.mul"(%arg0, %0)
// CHECK-NEXT: %2 = "graph.constant"()
// CHECK-NEXT: %3 = "graph.mul"(%arg0, %2)
// CHECK-NEXT: return %1, %3
func.func @signed_zeros_differ(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "graph.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "graph.mul"(%arg0, %0) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "graph.constant"() {value = dense<-0.0> : tensor<f32>} : () -> tensor<f32>
  %3 = "graph.mul"(%arg0, %2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1, %3 : tensor<4xf32>, tensor<4xf32>
}
