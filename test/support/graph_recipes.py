"""What random graphs are made of: each graph op alone, and the patterns that passes look for.

A recipe takes a `random_graphs.Draft` and returns one value or a list. An op that jumps, such as a
comparison, asks for exact operands, and one that sums asks for tame ones.
"""

import math

import numpy as np

from optpy.arrays import dtype_of, element_type, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import constant_like
from optpy.dialects.graph.expressions import parse_expression

RECIPES = []
UNTUNED_MODULES = (
    *("base", "binary", "contractions", "elementwise", "fused", "indexing", "layers"),
    *("movement", "reductions", "unary", "windows"),
)
JUMPING = (graph.Floor, graph.Ceil, graph.Round, graph.Rem, graph.Comparison)


class Unsuitable(Exception):
    """The operands that a recipe drew do not suit it."""


def recipe(weight):
    def register(function):
        RECIPES.extend([function] * weight)
        return function

    return register


def op_kinds(base):
    """The ops of this kind that a model can hold, which those of graph-tune are not."""
    kinds = (kind for kind in graph.GRAPH.ops.values() if issubclass(kind, base))
    return [kind for kind in kinds if kind.__module__.rpartition(".")[2] in UNTUNED_MODULES]


def _axis(g, x):
    return g.between(0, len(shape_of(x)) - 1)


def _either_order(g, build, a, b):
    return build(a, b) if g.chance(0.5) else build(b, a)


def _unary(g):
    kind = g.choose(op_kinds(graph.Unary) + [graph.Relu, graph.Neg] * 4)
    x = g.pick(kind.kinds, exact=issubclass(kind, JUMPING), empty=True)
    y = kind(x).result
    return kind(y).result if g.chance(0.2) else y


@recipe(6)
def unary(g):
    return [_unary(g) for _ in range(g.between(1, 4))]


@recipe(12)
def binary(g):
    kind = g.choose(op_kinds(graph.Binary) + [graph.Add, graph.Mul, graph.Sub] * 4)
    exact = issubclass(kind, JUMPING)
    x = g.pick(kind.kinds, exact=exact, empty=True)
    dtype, shape = dtype_of(x), g.broadcastable(shape_of(x))
    if g.chance(0.4):  # the numbers that identities are about
        numbers = (
            [0.0, -0.0, 1, -1, 2, 3, 0.25, math.inf, -math.inf] if dtype.kind == "f" else [0, 1, -1]
        )
        numbers = [number for number in numbers if g.special or math.isfinite(number)]
        y = graph.constant(np.broadcast_to(np.array(g.choose(numbers)).astype(dtype), shape))
    else:
        y = x if g.chance(0.1) else g.operand(shape, dtype, exact, tame=False, constant=0.5)
    if kind in (graph.Div, graph.Rem) and dtype.kind != "f" and not g.special:
        return kind(x, constant_like(x, 3)).result  # other runtimes stop at a divisor of 0
    return (kind(x, y) if g.chance(0.7) else kind(y, x)).result


@recipe(2)
def select(g):
    x = g.pick(empty=True)
    condition = g.operand(g.broadcastable(shape_of(x)), bool, exact=True, constant=0.4)
    condition = graph.not_(condition) if g.chance(0.3) else condition
    other = g.operand(g.broadcastable(shape_of(x)), dtype_of(x), tame=False)
    return graph.select(condition, x, other)


@recipe(2)
def cast(g):
    x = g.pick(exact=True, tame=True, empty=True)
    # A float that the integer type cannot hold has no defined result.
    dtypes = [dtype for dtype in g.dtypes if dtype.kind in "fb" or dtype.itemsize >= 4]
    y = graph.cast(x, element_type(g.choose(g.dtypes if dtype_of(x).kind != "f" else dtypes)))
    return (
        graph.cast(y, element_type(dtype_of(x))) if dtype_of(x).kind == "f" and g.chance(0.5) else y
    )


@recipe(1)
def fused(g):
    x = g.pick("f", tame=True)
    text = g.choose(["t0 = add(x0, x1); mul(t0, sigmoid(t0))", "select(less(x1, x1), x1, abs(x0))"])
    other = g.operand(g.broadcastable(shape_of(x)), dtype_of(x), exact=True)
    return graph.fused([x, other], parse_expression(text))


def _reshaped(g, x):
    factors = []
    for size in shape_of(x):
        factors += [2, size // 2] if size % 2 == 0 and g.chance(0.5) else [size]
    shape = []
    for size in factors if g.chance(0.8) else g.random.permutation(factors).astype(int):
        if shape and (g.chance(0.4) or len(shape) == 5):
            shape[-1] *= size
        else:
            shape.append(size)
    if len(shape) < 5 and g.chance(0.2):
        shape.insert(g.between(0, len(shape)), 1)
    return graph.reshape(x, shape)


def _transposed(g, x):
    return graph.transpose(x, g.random.permutation(len(shape_of(x))))


def _sliced(g, x):
    taken = {}
    for axis, size in enumerate(shape_of(x)):
        if size and g.chance(0.5):
            start = g.between(0, size - 1)
            taken[axis] = range(start, g.between(start + 1, size))[
                :: g.choose([1, 1, 1, 2, -1, -2])
            ]
    return graph.sliced(x, taken)


def _padded(g, x, first=0):
    rank = len(shape_of(x))
    sides = [[g.choose([0, 0, 1, 2]) * (axis >= first) for axis in range(rank)] for _ in "lh"]
    zero = g.chance(0.7)
    return graph.pad(x, constant_like(x, 0) if zero else g.operand((), dtype_of(x)), *sides)


def _broadcast(g, x):
    shape = [g.between(1, 3) if size == 1 else size for size in shape_of(x)]
    return graph.broadcast(x, [2] * (len(shape) < 4 and g.chance(0.3)) + shape)


def _joined(g, x):
    if not shape_of(x):
        return x
    axis, shape = _axis(g, x), shape_of(x)
    if shape[axis] > 1 and g.chance(0.3):
        cut = g.between(1, shape[axis] - 1)
        pieces = [graph.sliced(x, {axis: part}) for part in (range(cut), range(cut, shape[axis]))]
        return graph.concat(pieces if g.chance(0.8) else pieces[::-1], axis)
    sizes = [g.choose([0, 1, 2, shape[axis]]) for _ in range(g.between(0, 2))]
    inputs = [g.operand(graph.replaced(shape, axis, size), dtype_of(x)) for size in sizes]
    inputs.insert(g.between(0, len(inputs)), x)
    return graph.concat(inputs, axis)


@recipe(10)
def movements(g):
    x = g.pick(empty=True)
    moves = [_reshaped, _transposed, _sliced] * 2 + [_padded, _broadcast, _joined, _joined]
    for _ in range(g.between(1, 4)):
        x = g.choose(moves)(g, x) if math.prod(shape_of(x)) < 2000 else x
    return x


@recipe(4)
def there_and_back(g):
    x = g.pick("f", ranks=range(2, 5), tame=True)
    y = g.choose([_reshaped, _transposed])(g, x)
    move = y.owner
    for _ in range(g.between(1, 3)):
        other = g.constant(g.broadcastable(shape_of(y)), dtype_of(x))
        twin = move.rebuild(input=g.operand(shape_of(x), dtype_of(x), constant=0)).result
        step = g.between(0, 3)
        y = graph.add(y, [other, twin, graph.relu(y), y][step]) if g.chance(0.7) else graph.neg(y)
    if isinstance(move, graph.Reshape):
        return graph.reshape(y, shape_of(x))
    return graph.transpose(y, np.argsort(move.perm))


def _indices(g, shape, size):
    indices = g.random.integers(-size, size, shape).astype(g.choose([np.int32, np.int64]))
    return graph.constant(indices) if g.chance(0.6) else g.argument(np.asarray(indices))


@recipe(2)
def gather(g):
    x = g.pick(ranks=range(1, 4))
    axis = _axis(g, x)
    shape = [g.between(1, 3) for _ in range(g.between(0, 2))]
    return graph.gather(x, _indices(g, shape, shape_of(x)[axis]), axis)


@recipe(1)
def scatter(g):
    kind = g.choose(["replace", "sum", "prod", "max", "min"])
    x = g.pick("bfiu" if kind == "replace" else "fiu", ranks=range(1, 4), tame=True)
    (rows, *rest), count = shape_of(x), g.between(0, 4)
    updates = g.operand((count, *rest), dtype_of(x))
    return graph.scatter(x, _indices(g, [count], rows), updates, kind)


@recipe(3)
def reduce(g):
    kind = g.choose(["sum", "mean", "prod", "max", "min"])
    x = g.pick("f" if kind == "mean" else "fiu", tame=kind not in ("max", "min"), empty=True)
    return graph.reduce(x, [axis for axis in range(len(shape_of(x))) if g.chance(0.4)], kind)


@recipe(1)
def arg_reduce(g):
    x = g.pick("fiu", ranks=range(1, 5), exact=True)
    return graph.arg_reduce(x, _axis(g, x), g.choose(["max", "min"]))


@recipe(1)
def scan(g):
    x = g.pick("fiu", ranks=range(1, 5), tame=True, empty=True)
    return graph.scan(x, _axis(g, x), g.choose(["sum", "prod"]))


def _positive(g, shape, dtype):
    return graph.constant(np.abs(g.array(shape, dtype)) + dtype.type(0.5))


def _batch_norm(g, x):
    channels, dtype = shape_of(x)[1:2], dtype_of(x)
    vectors = [g.operand(channels, dtype, constant=0.95) for _ in range(3)]
    return graph.batch_norm(x, *vectors, _positive(g, channels, dtype), g.choose([1e-5, 0.1]))


def _with_arithmetic(g, x, axis):
    """`x`, then perhaps some arithmetic with a constant for each channel, and an activation."""
    shape, dtype = shape_of(x), dtype_of(x)
    for _ in range(g.between(0, 3) if dtype.kind == "f" else 0):
        channels = (shape[axis], *[1] * (len(shape) - axis - 1))
        like = g.choose([(), channels, channels, channels, g.broadcastable(shape)])
        if axis == 1 and g.chance(0.3):
            x = _batch_norm(g, x)
        elif g.chance(0.2):
            x = graph.div(x, _positive(g, like, dtype))
        else:
            build = g.choose([graph.add, graph.sub, graph.mul])
            x = _either_order(g, build, x, g.constant(like, dtype))
    return graph.relu(x) if g.chance(0.3) else x


@recipe(1)
def batch_norm(g):
    return _with_arithmetic(g, _batch_norm(g, g.pick("f", ranks=range(2, 5), tame=True)), 1)


def _product(g, x):
    *batch, _, depth = shape_of(x)
    stack = g.broadcastable(batch) if g.chance(0.2) else ()
    y = graph.matmul(x, g.operand((*stack, depth, *g.shape(1)), dtype_of(x)))
    return _with_arithmetic(g, y, len(batch) + 1)


@recipe(5)
def matmuls(g):
    x = g.pick("fiu", ranks=range(2, 5), tame=True, empty=True)
    if g.chance(0.25):
        *batch, depth = shape_of(x)
        y = _product(g, graph.reshape(x, [math.prod(batch), depth]))
        return graph.reshape(y, [*batch, shape_of(y)[-1]])
    if g.chance(0.2):
        other = g.operand(shape_of(x), dtype_of(x), constant=0)
        weights = g.constant((shape_of(x)[-1], 3), dtype_of(x))
        return [graph.matmul(other, weights), graph.matmul(x, weights)]
    x = _with_arithmetic(g, x, len(shape_of(x)) - 1) if g.chance(0.3) else x
    return [_product(g, x) for _ in range(g.choose([1, 1, 2, 3]))]


@recipe(2)
def gemm(g):
    x = g.pick("f", ranks=[2], tame=True)
    turn_lhs, turn_rhs, (columns,) = g.chance(0.3), g.chance(0.5), g.shape(1)
    rows, depth = shape_of(x)[::-1] if turn_lhs else shape_of(x)
    rhs = g.operand((columns, depth) if turn_rhs else (depth, columns), dtype_of(x))
    bias = g.operand(g.broadcastable((rows, columns)), dtype_of(x)) if g.chance(0.7) else None
    alpha, beta = g.choose([1, 1, 0.5]), g.choose([1, 1, -2])
    return _with_arithmetic(g, graph.gemm(x, rhs, bias, alpha, beta, turn_lhs, turn_rhs), 1)


def _image(g, kinds):
    if g.chance(0.4) and np.float32 in g.dtypes:  # large enough for the tuned kernels
        shape = (g.between(1, 2), g.choose([3, 8, 16, 20]), g.between(4, 12), g.between(4, 12))
        return g.argument(g.array(shape, np.float32))
    x = g.pick(kinds, ranks=[3, 4, 4, 4, 5], tame=True)
    return _padded(g, x, first=g.choose([2, 2, 2, 1])) if g.chance(0.3) else x


def _sliding(g, x):
    """A window that fits `x`, and its strides, dilations and padding."""
    axes, usual = [], g.chance(0.4) and (g.choose([1, 3, 3]), g.choose([1, 1, 2]))
    for size in shape_of(x)[2:]:
        if usual:
            axes.append((*usual, 1, usual[0] // 2, usual[0] // 2))
            continue
        low, high, gap = g.choose([0, 0, 1, 2]), g.choose([0, 0, 1, 2]), g.choose([1, 1, 1, 2])
        window = g.between(1, min(3, (size + low + high - 1) // gap + 1))
        axes.append((window, g.choose([1, 1, 2, 3]), gap, low, high))
    return list(zip(*axes, strict=True))


def _convolved(g, x):
    channels, dtype = shape_of(x)[1], dtype_of(x)
    window, *geometry = _sliding(g, x)
    groups = g.choose([1, 1, 1, channels, math.gcd(channels, 2)])
    outputs = groups * g.choose([1, 2, 3, 8, 16] if groups == 1 else [1, 1, 2])
    weight = g.operand((outputs, channels // groups, *window), dtype)
    bias = g.operand((outputs,), dtype) if g.chance(0.5) else None
    return graph.conv(x, weight, bias, *geometry, groups)


@recipe(6)
def conv(g):
    x = _image(g, "fi")
    y = _convolved(g, _with_arithmetic(g, x, 1) if g.chance(0.2) else x)
    shared = [y.owner.rebuild(input=graph.neg(y.owner.input)).result] if g.chance(0.15) else []
    return [*shared, _with_arithmetic(g, y, 1)]


@recipe(2)
def conv_transpose(g):
    x = g.pick("f", ranks=[3, 4], tame=True)
    (_, channels, *spatial), dtype = shape_of(x), dtype_of(x)
    window, strides, gaps = ([g.between(1, most) for _ in spatial] for most in (3, 2, 2))
    low, high = ([g.between(-1, int(min(size, 3) > 2)) for size in spatial] for _ in "lh")
    groups, each = g.choose([1, math.gcd(channels, 2)]), g.between(1, 3)
    weight = g.operand((channels, each, *window), dtype)
    bias = g.operand((each * groups,), dtype) if g.chance(0.5) else None
    y = graph.conv_transpose(x, weight, bias, strides, gaps, low, high, groups)
    return _with_arithmetic(g, y, 1)


@recipe(3)
def pool(g):
    kind = g.choose(["max", "max", "mean"])
    x = _image(g, "f" if kind == "mean" else "fiu")
    return graph.pool(graph.relu(x) if g.chance(0.5) else x, kind, *_sliding(g, x))


@recipe(3)
def layer_norm(g):
    x = g.pick("f", ranks=range(1, 5), tame=True)
    shape, dtype = shape_of(x), dtype_of(x)
    axis = len(shape) - 1 if g.chance(0.7) else _axis(g, x)
    scale, bias = (g.operand(shape[axis:], dtype) for _ in range(2))
    if g.chance(0.4):
        return _with_arithmetic(g, graph.layer_norm(x, scale, bias, axis, 0.01), len(shape) - 1)
    axes = range(axis, len(shape)) if g.chance(0.9) else [_axis(g, x)]
    centred = graph.sub(x, mean := graph.reduce(x, axes, "mean"))
    square = (
        graph.mul(centred, centred) if g.chance(0.5) else graph.power(centred, constant_like(x, 2))
    )
    deviation = graph.sqrt(graph.add(graph.reduce(square, axes, "mean"), constant_like(x, 0.01)))
    if g.chance(0.3):
        factor = graph.mul(graph.div(constant_like(x, 1), deviation), scale)
        return graph.add(graph.mul(x, factor), graph.sub(bias, graph.mul(mean, factor)))
    scaled = _either_order(g, graph.mul, graph.div(centred, deviation), scale)
    return _either_order(g, graph.add, scaled, bias)


def _softmax(g, x, axis):
    if g.chance(0.6):
        return graph.softmax(x, axis)
    powers = graph.exp(graph.sub(x, graph.reduce(x, [axis], "max")))
    return graph.div(powers, graph.reduce(powers, [axis if g.chance(0.9) else 0], "sum"))


@recipe(2)
def softmax(g):
    x = g.pick("f", ranks=range(1, 5), tame=True)
    return _softmax(g, x, _axis(g, x))


@recipe(3)
def gelu(g):
    x = g.pick("f", tame=True)
    if g.chance(0.3):
        return graph.gelu(x, g.choose(["none", "tanh"]))
    if g.chance(0.5):
        gate = graph.erf(graph.div(x, constant_like(x, g.choose([math.sqrt(2)] * 5 + [1.5]))))
    else:
        cubic = graph.mul(constant_like(x, 0.044715), graph.power(x, constant_like(x, 3)))
        gate = graph.tanh(graph.mul(graph.add(x, cubic), constant_like(x, math.sqrt(2 / math.pi))))
    factors = [x, constant_like(x, 0.5), _either_order(g, graph.add, gate, constant_like(x, 1))]
    a, b, c = (factors[index] for index in g.random.permutation(3))
    return graph.mul(graph.mul(a, b), c)


@recipe(4)
def attention(g):
    query = g.pick("f", ranks=range(2, 5), tame=True)
    (*batch, queries, depth), dtype, (keys, width) = shape_of(query), dtype_of(query), g.shape(2)
    key, value = (g.operand((*batch, keys, size), dtype, constant=0.1) for size in (depth, width))
    shape = (*batch, queries, keys)
    if g.chance(0.3):
        mask = g.operand(g.broadcastable(shape), dtype) if g.chance(0.5) else None
        return graph.attention(query, key, value, mask, 0.3)
    query = graph.mul(query, constant_like(query, 0.7)) if g.chance(0.3) else query
    scores = graph.matmul(query, graph.matrix_transpose(key))
    for _ in range(g.between(0, 3)):
        match g.between(0, 3):
            case 0:
                scores = graph.div(scores, constant_like(query, g.choose([3, 2, -2])))
            case 1:
                build = g.choose([graph.add, graph.add, graph.sub])
                scores = _either_order(g, build, scores, g.operand(g.broadcastable(shape), dtype))
            case 2:
                seen = g.operand(g.broadcastable(shape), bool, exact=True, constant=0.3)
                fill = g.choose([-math.inf, np.finfo(dtype).min, -3])
                scores = graph.select(seen, scores, constant_like(query, fill))
            case _:
                flat = graph.reshape(scores, [math.prod(batch), queries, keys])
                mask = g.operand(g.broadcastable(shape_of(flat)), dtype)
                scores = graph.reshape(graph.add(flat, mask), shape)
    weights = _softmax(g, scores, len(shape) - 1)
    if g.chance(0.3):
        undefined = graph.not_(graph.equal(weights, weights))
        weights = graph.select(undefined, constant_like(query, 0), weights)
    return graph.matmul(weights, value)
