"""Every primitive's loop definition agrees with its NumPy meaning."""

import numpy as np
import pytest
from graph_programs import check_generic_code, graph_module, named, sample

import optpy
from optpy.arrays import element_type
from optpy.dialects import graph
from optpy.passes.codegen import generic  # noqa: F401
from optpy.passes.codegen.elementwise import SCALARS
from optpy.passes.codegen.kernel import definitions
from optpy.passes.loops import choose, constant
from optpy.passes.tune import kernels  # noqa: F401

DTYPES = [np.float16, np.float32, np.float64, np.int8, np.int64, np.uint8, np.uint64, bool]


def edge_values(dtype):
    if dtype is bool:
        return np.array([False, True])
    if np.dtype(dtype).kind == "f":
        values = [0, -0.0, 1e-6, 0.5, -0.5, 1, -1, 1.5, 2.5, -3, 9, np.inf, -np.inf, np.nan]
        return np.array(values, dtype)
    limits = np.iinfo(dtype)
    small = np.array([0, 1, -1, 2, -3, 7, 8, 63, 64, 100]).astype(dtype)
    return np.append(small, np.array([limits.min, limits.max], dtype))


def test_every_built_in_primitive_has_a_definition():
    for op in graph.GRAPH.ops.values():
        if op.__module__.startswith("optpy."):
            assert bool(definitions(op)) == issubclass(op, graph.Primitive), op
            assert (op in SCALARS) == issubclass(op, graph.Elementwise), op


@pytest.mark.parametrize("dtype", DTYPES)
def test_element_wise_ops_on_edge_values(dtype):
    values = edge_values(dtype)
    ops = [op for op in SCALARS if np.dtype(dtype).kind in getattr(op, "kinds", "")]

    def build(column, row):
        unary = [op(row).result for op in ops if issubclass(op, graph.Unary)]
        binary = [op(column, row).result for op in ops if issubclass(op, graph.Binary)]
        return [*unary, *binary, graph.select(graph.equal(column, row), column, row)]

    check_generic_code(build, values[:, None], values)


@pytest.mark.parametrize("width", [8, 13, 16, 17, 47, 300, 4099])
def test_rows_that_do_not_fill_their_last_vector(width):
    def build(x, column):
        turned = [graph.transpose(graph.sliced(x, {1: range(n)}), (0, 2, 1)) for n in (2, 3, 4, 5)]
        totals = [graph.reduce(x, [1], kind) for kind in ("mean", "max", "prod")]
        joined = graph.concat([x, graph.tanh(graph.mul(x, column)), x], 2)
        return [*turned, *totals, graph.padded(joined, [0, 1, 9], [0, 0, 11])]

    random = np.random.default_rng(width)
    check_generic_code(build, *(random.random(s, np.float32) for s in ((2, 5, width), (5, 1))))


def test_a_scalar_form_that_ignores_its_operand_fills_every_lane(monkeypatch):
    monkeypatch.setitem(SCALARS, graph.Exp, lambda x: constant(1, x.dtype))
    check_generic_code(graph.exp, np.zeros(37, np.float32))


def test_a_scalar_form_cannot_branch(monkeypatch):
    monkeypatch.setitem(SCALARS, graph.Relu, lambda x: choose(x > 0, lambda: x, x.like(0)))
    with pytest.raises(optpy.Error, match="this condition is a vector"):
        check_generic_code(graph.relu, np.zeros(37, np.float32))


def test_casts_between_all_types():
    arrays = [np.array([0, 1, 2.7, 100]).astype(dtype) for dtype in DTYPES]
    arrays += [np.array([-1, -100, 300, 2**40]), np.array([2**63 + 2048], np.uint64)]

    def build(*inputs):
        return [
            graph.cast(x, element_type(dtype))
            for x in inputs
            for dtype in DTYPES[:6:2] + DTYPES[5:]
        ]

    check_generic_code(build, *arrays)


def test_fused_chain_with_shared_steps_numbers_and_casts():
    def build(x, bias):
        total = graph.add(x, bias)
        gate = graph.minimum(
            graph.relu(graph.add(total, graph.constant_like(x, 3))), graph.constant_like(x, 6)
        )
        whole = graph.cast(graph.mul(total, gate), element_type(np.int32))
        return graph.div(whole, graph.constant_like(whole, -2))

    module = check_generic_code(build, sample((70, 333)), sample(333))
    assert len(optpy.walk(module, "low.fused")) == 1


@pytest.mark.parametrize("dtype", [np.float32, bool])
def test_movement(dtype):
    def build(x, fill):
        return [
            graph.transpose(x, [2, 0, 1]),
            graph.transpose(x, [0, 2, 1]),
            graph.transpose(x, [1, 0, 2]),
            graph.strided_slice(x, [2, 69, 1], [2, 20, 30], [-2, -3, 4]),
            graph.concat([x, graph.sliced(x, {1: range(0)}), x], 1),
            graph.pad(x, fill, [1, 0, 3], [0, 2, 1]),
            graph.broadcast(graph.sliced(x, {1: range(1)}), [2, 3, 5, 130]),
            graph.reshape(x, [210, 130]),
            graph.reshape(fill, [1, 1]),
        ]

    check_generic_code(build, sample((3, 70, 130), dtype), np.array(1, dtype))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
def test_reductions(dtype):
    x = sample((3, 5, 300), dtype)
    if dtype is not np.int32:
        x[1, 2, 7] = x[1, 3, 7] = x[1, 2, 9] = np.nan

    def build(x, empty):
        kinds = ["sum", "max", "min"] + ["mean"] * (dtype is not np.int32)
        return [
            *(graph.reduce(x, axes, kind) for kind in kinds for axes in ([1], [0, 2])),
            *(graph.reduce(empty, [1], kind) for kind in kinds),
            graph.reduce(x, [0], "prod"),
            graph.reduce(x, [], "sum"),
            graph.arg_reduce(x, 1, "max"),
            graph.arg_reduce(x, 2, "min"),
            graph.scan(x, 1, "sum"),
            graph.scan(x, 0, "prod"),
        ]

    check_generic_code(build, x, np.zeros((2, 0), dtype))


def test_a_long_sum_stays_accurate():
    x = np.full((1 << 21, 2), 0.1, np.float32)
    module = graph_module(lambda x: graph.reduce(x, [0], "mean"), x)
    np.testing.assert_allclose(optpy.compile(module).run(named(x))["result0"], 0.1, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
def test_matrix_products(dtype):
    shapes = [(2, 1, 5, 7), (3, 7, 300), (7, 1), (4, 0), (0, 3)]

    def build(a, b, column, no_columns, no_rows):
        return [graph.matmul(a, b), graph.matmul(a, column), graph.matmul(no_columns, no_rows)]

    check_generic_code(build, *(sample(shape, dtype) for shape in shapes))


@pytest.mark.parametrize(
    ("spatial", "window", "strides", "dilations", "low", "high", "groups"),
    [
        ([300], [3], [1], [2], [2], [5], 1),
        ([9, 11], [3, 2], [2, 3], [1, 2], [1, 4], [0, 1], 2),
        ([4, 4], [1, 1], [1, 1], [1, 1], [0, 0], [0, 0], 4),
        ([1, 1], [3, 3], [1, 1], [1, 1], [1, 1], [1, 1], 1),
        ([3, 4, 5], [2, 1, 3], [1, 2, 1], [2, 1, 1], [1, 1, 0], [0, 0, 1], 1),
    ],
)
def test_windows(spatial, window, strides, dilations, low, high, groups):
    geometry = strides, dilations, low, high

    def build(x, weight, bias):
        return [
            graph.conv(x, weight, bias if groups > 1 else None, *geometry, groups),
            *(graph.pool(x, kind, window, *geometry) for kind in ("max", "mean")),
        ]

    check_generic_code(
        build, sample((2, 4, *spatial)), sample((8, 4 // groups, *window)), sample(8)
    )


def test_gather_and_scatter():
    def build(x, picks, rows, updates):
        kinds = "replace", "sum", "prod", "max", "min"
        return [
            *(graph.gather(x, picks, axis) for axis in range(3)),
            *(graph.scatter(x, rows, updates, kind) for kind in kinds),
            graph.neg(graph.scatter(graph.neg(x), rows, updates)),  # in place
        ]

    picks, rows = np.array([[0, -1], [2, -3]], np.int32), np.array([1, -2, 0])
    check_generic_code(build, sample((3, 4, 5)), picks, rows, sample((3, 4, 5), seed=1))


@pytest.mark.parametrize("backend", ["jit", "interpreter"])
@pytest.mark.parametrize("index", [4, -5, 2**40, -(2**63)])
def test_an_index_out_of_range_is_an_error_that_names_its_layer(backend, index):
    def build(x, first, second):
        with optpy.ir.Location.name("pick"):
            picked = graph.gather(x, first, 0)
        with optpy.ir.Location.name("put"):
            return graph.scatter(x, second, picked)

    x, good, bad = sample((4, 3)), np.array([3, -4]), np.array([0, index])
    program = optpy.compile(graph_module(build, x, good, good), backend=backend)
    for layer, arrays in (("pick", (bad, bad)), ("put", (good, bad))):
        with pytest.raises(optpy.Error, match=f"layer '{layer}': index {index} is out of range"):
            program.run(named(x, *arrays))
    np.testing.assert_array_equal(program.run(named(x, good, good))["result0"], x)


def test_half_precision_on_a_cpu_that_cannot_convert_it():
    x = sample(9, np.float16)
    program = optpy.compile(graph_module(graph.exp, x), cpu="generic")
    np.testing.assert_allclose(program.run(named(x))["result0"], np.exp(x), rtol=2e-3)
