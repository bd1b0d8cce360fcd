"""Toy: a matrix language whose functions are generic over shape, from its dialect to the JIT.

opt-py --load=examples/toy/toy.py examples/toy/program.mlir --toy-compile --print-changed=diff
python examples/toy/toy.py
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np

import optpy
from optpy import Commutative, Dialect, Op, Pure, Type, Value, ir, producer, require, rule
from optpy.upstream import arith, memref, scf

TOY = Dialect("toy", "Matrices of f64, whose shapes a pass infers.")
UNKNOWN = -1


class Matrix(Type, dialect=TOY, name="matrix"):
    """A matrix of f64. `!toy.matrix<-1, -1>` is one whose shape is not yet known."""

    rows: int = UNKNOWN
    columns: int = UNKNOWN

    def check(self) -> None:
        require(self.shape == (UNKNOWN, UNKNOWN) or min(self.shape) > 0, "has no such shape")

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def is_known(self) -> bool:
        return self.rows != UNKNOWN


MatrixValue = Annotated[Value, Matrix]


class Computation(Op, dialect=TOY, traits=[Pure]):
    """An op that gives a matrix. Its shape is known as soon as its operands' are."""

    result: Annotated[optpy.Result, Matrix] = optpy.result()

    def shape(self, *operands: Matrix) -> tuple[int, int]:
        raise NotImplementedError

    def inferred(self) -> Matrix:
        types = [operand.type for operand in self.operands]
        return Matrix(*self.shape(*types)) if all(t.is_known for t in types) else Matrix()

    def check(self) -> None:
        inferred, stated = self.inferred(), self.result.type
        agree = stated == inferred or not (stated.is_known and inferred.is_known)
        require(agree, f"gives {inferred}, not {stated}")


class Add(Computation, name="add", traits=[Commutative]):
    """The sum of two matrices of one shape."""

    lhs: MatrixValue
    rhs: MatrixValue

    def shape(self, lhs: Matrix, rhs: Matrix) -> tuple[int, int]:
        require(lhs == rhs, f"cannot add {lhs.shape} and {rhs.shape}")
        return lhs.shape


class Matmul(Computation, name="matmul"):
    """The matrix product."""

    lhs: MatrixValue
    rhs: MatrixValue

    def shape(self, lhs: Matrix, rhs: Matrix) -> tuple[int, int]:
        require(lhs.columns == rhs.rows, f"cannot multiply {lhs.shape} by {rhs.shape}")
        return lhs.rows, rhs.columns


class Transpose(Computation, name="transpose"):
    """Rows become columns."""

    input: MatrixValue

    def shape(self, input: Matrix) -> tuple[int, int]:
        return input.columns, input.rows


class Cast(Op, dialect=TOY, name="cast", traits=[Pure]):
    """Forgets or asserts a shape, so that a generic function can be called."""

    input: MatrixValue
    result: Annotated[optpy.Result, Matrix] = optpy.result()

    def fold(self) -> Value | None:
        return self.input if self.input.type == self.result.type else None


class Store(Op, dialect=TOY, name="store"):
    """Writes a matrix into a buffer of the caller's."""

    matrix: MatrixValue
    buffer: Annotated[Value, ir.MemRefType]


@optpy.canonicalization
def cancel_transposes(outer: Transpose) -> Value | None:
    """transpose(transpose(x)) = x"""
    inner = producer(outer.input, Transpose)
    return inner.input if inner and inner.input.type == outer.result.type else None


class InferShapes(optpy.Pass, name="toy-infer-shapes", anchor="func.func"):
    """Gives each matrix its shape. Run it after inlining, when the operands' shapes are known."""

    def run(self, op: ir.OpView) -> None:
        for inner in optpy.walk(op, (Computation, Cast)):
            if not inner.result.type.is_known:
                with optpy.before(inner):
                    known = inner.input.type if isinstance(inner, Cast) else inner.inferred()
                inner.result.set_type(known)
                self.statistics["shapes"] += known.is_known


def buffer_type(matrix: Matrix) -> ir.Type:
    require(matrix.is_known, "cannot lower a matrix of unknown shape")
    return ir.MemRefType.get(matrix.shape, ir.F64Type.get())


def fill(op: Computation, element: Callable[[Value, Value], Value]) -> Value:
    """A new buffer for the result of `op`, with `element(row, column)` at each place."""
    buffer = memref.alloca(buffer_type(op.result.type), [], [])
    for row in scf.for_(op.result.type.rows):
        for column in scf.for_(op.result.type.columns):
            memref.store(element(row, column), buffer, [row, column])
            scf.yield_([])
        scf.yield_([])
    return buffer


@rule
def lower_add(op: Add) -> Value:
    return fill(op, lambda *at: arith.addf(memref.load(op.lhs, at), memref.load(op.rhs, at)))


@rule
def lower_transpose(op: Transpose) -> Value:
    return fill(op, lambda row, column: memref.load(op.input, [column, row]))


@rule
def lower_matmul(op: Matmul) -> Value:
    def dot(row: Value, column: Value) -> Value:
        zero = arith.constant(ir.F64Type.get(), 0.0)
        for k, partial, total in scf.for_(0, op.lhs.type.shape[1], iter_args=[zero]):  # noqa: B007
            product = arith.mulf(memref.load(op.lhs, [row, k]), memref.load(op.rhs, [k, column]))
            scf.yield_([arith.addf(partial, product)])
        return total

    return fill(op, dot)


@rule
def lower_store(op: Store) -> object:
    memref.copy(op.matrix, op.buffer)
    return optpy.ERASE


class Lower(optpy.ConversionPass, name="toy-lower"):
    """Turns matrices into buffers, and Toy's ops into loops."""

    illegal = (TOY,)

    def convert_type(self, type_: ir.Type) -> ir.Type | None:
        return buffer_type(type_) if isinstance(type_, Matrix) else None

    def rules(self) -> list[optpy.Rule]:
        return [lower_add, lower_transpose, lower_matmul, lower_store]


class Compile(optpy.NamedPipeline, name="toy-compile"):
    """From Toy to `scf`, `arith` and `memref`."""

    simplify: bool = True

    def passes(self) -> list[str]:
        tidy = "canonicalize,cse" if self.simplify else "canonicalize"
        return ["inline", f"func.func(toy-infer-shapes,{tidy})", "toy-lower"]


if __name__ == "__main__":
    module = optpy.load(Path(__file__).with_name("program.mlir"))
    optpy.Pipeline("builtin.module(toy-compile)").run(module)
    a, b = np.arange(6.0).reshape(2, 3), np.ones((2, 3))
    outputs = optpy.compile(module).run({"arg0": a, "arg1": b, "arg2": np.zeros((3, 3))})
    print(outputs["arg2"])
