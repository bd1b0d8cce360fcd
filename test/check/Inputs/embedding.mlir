func.func @main(%ids: tensor<1x6xi64> {graph.name = "ids"}) -> tensor<6xf32> {
  %table = "graph.constant"() {value = dense<[0.5, 1.5, 2.5, 3.5, 4.5]> : tensor<5xf32>} : () -> tensor<5xf32>
  %flat = "graph.reshape"(%ids) {shape = array<i64: 6>} : (tensor<1x6xi64>) -> tensor<6xi64>
  %rows = "graph.gather"(%table, %flat) {axis = 0} : (tensor<5xf32>, tensor<6xi64>) -> tensor<6xf32> loc("embed")
  return %rows : tensor<6xf32>
}
