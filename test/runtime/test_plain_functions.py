"""Functions of upstream dialects that never came from a graph."""

import math

import numpy as np
import pytest

import optpy


def run(text, *values):
    outputs = optpy.compile(optpy.parse(text)).run({f"arg{i}": x for i, x in enumerate(values)})
    return {name: array.tolist() for name, array in outputs.items()}


def test_arithmetic_in_bf16():
    text = """func.func @f(%a: f32) -> f32 {
      %short = arith.truncf %a : f32 to bf16
      %square = arith.mulf %short, %short : bf16
      %long = arith.extf %square : bf16 to f32
      return %long : f32
    }"""
    assert run(text, 17.01) == {"result0": 288}  # 289 needs nine bits


def test_scalars_of_several_types():
    text = """func.func @f(%a: i8, %b: f64, %c: index, %d: i1) -> (i1, f64, i8, index) {
      %0 = arith.cmpf olt, %b, %b : f64
      %1 = arith.xori %0, %d : i1
      %2 = math.asinh %b : f64
      %two = arith.constant 2 : i8
      %square = math.ipowi %a, %two : i8
      %3 = arith.ceildivsi %square, %two : i8
      return %1, %2, %3, %c : i1, f64, i8, index
    }"""
    outputs = run(text, -3, 1, 7, True)
    assert list(outputs.values()) == [True, pytest.approx(np.arcsinh(1)), 5, 7]


def test_a_written_memref_is_an_output_and_the_callers_array_is_untouched():
    text = """func.func @f(%a: memref<?xf32>, %b: memref<?xf32>, %k: f32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = memref.dim %a, %c0 : memref<?xf32>
      scf.parallel (%i) = (%c0) to (%n) step (%c1) {
        %x = memref.load %a[%i] : memref<?xf32>
        %y = arith.mulf %x, %k : f32
        memref.store %y, %b[%i] : memref<?xf32>
      }
      return
    }"""
    b = np.zeros(3, np.float32)
    assert run(text, [1, 2, 3], b, 2) == {"arg1": [2, 4, 6]}
    assert not b.any()


def test_returned_memrefs_and_strided_layouts():
    text = """
    !strided = memref<2x2xi32, strided<[1, 5], offset: 3>>
    memref.global constant @table : memref<2xi32> = dense<[7, 8]>
    func.func @f(%a: !strided) -> (memref<2x2xi32>, !strided, memref<2xi32>) {
      %new = memref.alloc() : memref<2x2xi32>
      memref.copy %a, %new : !strided to memref<2x2xi32>
      %table = memref.get_global @table : memref<2xi32>
      return %new, %a, %table : memref<2x2xi32>, !strided, memref<2xi32>
    }"""
    a = [[1, 2], [3, 4]]
    assert run(text, a) == {"result0": a, "result1": a, "result2": [7, 8], "arg0": a}


def test_tensors_and_linalg():
    text = """func.func @f(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %ones = arith.constant dense<1.0> : tensor<2x2xf32>
      %0 = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>)
                         outs(%ones : tensor<2x2xf32>) -> tensor<2x2xf32>
      %1 = arith.addf %0, %a : tensor<2x2xf32>
      return %1 : tensor<2x2xf32>
    }"""
    assert run(text, [[1, 2], [3, 4]]) == {"result0": [[9, 13], [19, 27]]}


def test_vectors():
    text = """func.func @f(%a: memref<2x4xf32>) -> f32 {
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %v = vector.transfer_read %a[%c0, %c0], %zero : memref<2x4xf32>, vector<2x4xf32>
      %sum = vector.multi_reduction <add>, %v, %zero [0, 1] : vector<2x4xf32> to f32
      return %sum : f32
    }"""
    assert run(text, np.arange(8, dtype=np.float32).reshape(2, 4)) == {"result0": 28}


@pytest.mark.parametrize("name", ["sin", "erf"])
def test_a_function_with_the_name_of_one_in_libm(name):
    text = f"func.func @{name}(%x: f64) -> f64 {{ %0 = math.{name} %x : f64  return %0 : f64 }}"
    assert run(text, 0.5) == {"result0": pytest.approx(getattr(math, name)(0.5))}


def test_printing(capsys):
    text = """func.func @f(%x: f32, %unused: tensor<1xf32>) {
      %v = arith.constant dense<[1, -2]> : vector<2xi32>
      vector.print %x : f32
      vector.print %v : vector<2xi32>
      return
    }"""
    run(text, 1.5, [0])
    assert capsys.readouterr().out == "1.5\n( 1, -2 )\n"


def test_the_llvm_dialect():
    assert run("llvm.func @f(%a: i64) -> i64 { llvm.return %a : i64 }", 5) == {"result0": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no function to run"),
        (
            "func.func private @nowhere() func.func @f() { call @nowhere() : () -> () return }",
            "the code calls 'nowhere', which is defined nowhere",
        ),
        ("func.func @f(%a: vector<4xf32>) { return }", "cannot pass 'arg0', of type vector"),
        (
            "func.func @f() -> index { %0 = gpu.thread_id x  return %0 : index }",
            "<string>:1:32: error: cannot lower 'gpu.thread_id' to LLVM",
        ),
    ],
)
def test_what_cannot_run_is_refused(text, message):
    with pytest.raises(optpy.Error, match=message):
        run(text)
