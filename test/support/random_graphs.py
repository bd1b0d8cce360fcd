"""Seeded random graphs over every graph op, with the outputs that they must give.

A value that no rounding can touch must come out bit for bit, with its NaNs and signed zeros. For
the others, twins of each array are computed with a rounding error added at every op. How far they
drift is the tolerance, and a value that drifts too far is not used again.
"""

import math
import os
from dataclasses import dataclass

import numpy as np
from graph_recipes import RECIPES, Unsuitable

import optpy
from optpy import ir
from optpy.arrays import dtype_of, shape_of, tensor_type
from optpy.dialects import graph
from optpy.upstream import func

DTYPES = [np.dtype(name) for name in ("f4",) * 14 + ("f8", "f2", "i8", "i4", "i1", "u1", "u2", "?")]
SPECIAL = [0.0, 0.0, -0.0, -0.0, 1.0, -1.0, 0.5, math.inf, -math.inf, math.nan]
TWINS = 3
MOST_ELEMENTS = 6000
LARGEST = 1000

# These give the same bits however they are computed.
EXACT = (
    *(graph.Constant, graph.Reshape, graph.Transpose, graph.Broadcast, graph.Slice, graph.Concat),
    *(
        graph.Pad,
        graph.Gather,
        graph.Select,
        graph.Neg,
        graph.Abs,
        graph.Max,
        graph.Min,
        graph.Relu,
    ),
)
# These round correctly, so they do as well, as long as their operands do.
CORRECTLY_ROUNDED = (
    *(graph.Add, graph.Sub, graph.Mul, graph.Div, graph.Rem, graph.Sqrt, graph.Cast),
    *(graph.Floor, graph.Ceil, graph.Round),
)


@dataclass
class Known:
    """What a value holds. Without `twins` it is exact, though `loose` frees the sign of zero."""

    array: np.ndarray
    twins: list | None = None
    loose: bool = False

    @property
    def drift(self):
        finite = np.isfinite(self.array)
        gaps = [
            np.abs(twin[finite] - self.array[finite].astype(float)) for twin in self.twins or ()
        ]
        return max((gap.max(initial=0) for gap in gaps), default=0)

    @property
    def tame(self):
        return bool((np.abs(self.array.astype(float)) <= LARGEST).all())

    def check(self, actual, what):
        expected = self.array
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), what
        if self.twins is not None:
            np.testing.assert_allclose(actual, expected, 0, 10 * self.drift, err_msg=what)
            return
        np.testing.assert_array_equal(actual, expected, err_msg=what)
        if expected.dtype.kind == "f" and not self.loose:
            zeros = expected == 0
            assert (np.signbit(actual[zeros]) == np.signbit(expected[zeros])).all(), f"{what}: -0.0"


def _magnitude(array):
    """The largest element, leaving aside those that stand for infinity in a mask."""
    sizes = np.abs(array.astype(float))
    return sizes[sizes < 1e4].max(initial=0)


@dataclass
class Sample:
    seed: int
    module: optpy.Module
    inputs: dict
    outputs: dict  # of Known

    def check(self, outputs, what):
        assert list(outputs) == list(self.outputs)
        for name, known in self.outputs.items():
            known.check(outputs[name], f"seed {self.seed}, {name}, {what}")


class Draft:
    """A graph that is being built, and the means for recipes to get operands."""

    def __init__(self, seed, block, dtypes, special):
        self.random = np.random.default_rng(seed)
        self.block, self.dtypes, self.special = block, dtypes, special
        self.known = {}
        self.pool = []

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def chance(self, probability):
        return self.random.random() < probability

    def shape(self, rank=None, empty=False):
        rank = self.between(0, 4) if rank is None else rank
        sizes = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8] + [0] * (empty and self.chance(0.2))
        shape = [self.choose(sizes) for _ in range(rank)]
        if rank and self.chance(0.15):  # longer than a vector register
            shape[self.between(0, rank - 1)] = self.choose([16, 17, 33])
        return tuple(shape)

    def array(self, shape, dtype, special=False):
        dtype = np.dtype(dtype)
        if dtype.kind != "f":
            low, high = {"b": (0, 2), "u": (0, 9), "i": (-8, 9)}[dtype.kind]
            return np.asarray(self.random.integers(low, high, shape)).astype(dtype)
        array = np.asarray(self.random.standard_normal(shape))
        if special:
            numbers = [number for number in SPECIAL if self.special or math.isfinite(number)]
            chosen = self.random.random(shape) < 0.5
            array = np.where(chosen, self.random.choice(numbers, shape), array)
        return array.astype(dtype)

    def argument(self, array):
        type_ = tensor_type(array.shape, array.dtype)
        value = self.block.add_argument(type_, ir.Location.unknown())
        self.known[value] = Known(array)
        return value

    def constant(self, shape, dtype, special=False):
        if self.chance(0.25):
            return graph.constant(np.broadcast_to(self.array((), dtype, special), shape))
        return graph.constant(self.array(shape, dtype, special))

    def _fitting(self, test, exact, tame):
        known = self.known
        values = (value for value in self.pool if test(shape_of(value), dtype_of(value)))
        values = (value for value in values if not (exact and known[value].twins))
        return [value for value in values if not tame or known[value].tame]

    def pick(self, kinds="bfiu", ranks=range(5), exact=False, tame=False, empty=False):
        """An earlier value, most often the latest that fits, or else a new one."""

        def fits(shape, dtype):
            return dtype.kind in kinds and len(shape) in ranks and (empty or 0 not in shape)

        # An op that can take anything should often get what is checked bit for bit.
        exact = exact or (not tame and self.chance(0.5))
        if (values := self._fitting(fits, exact, tame)) and self.chance(0.9 if tame else 0.7):
            return values[-1] if self.chance(0.7) else self.choose(values)
        dtypes = [dtype for dtype in self.dtypes if dtype.kind in kinds]
        if not dtypes:
            raise Unsuitable
        shape, special = self.shape(self.choose(ranks), empty), not tame and self.chance(0.8)
        self.pool.append(self.argument(self.array(shape, self.choose(dtypes), special)))
        return self.pool[-1]

    def operand(self, shape, dtype, exact=False, tame=True, constant=0.8):
        """A value of just this type: an earlier one, a constant or an argument."""
        wanted = (tuple(shape), np.dtype(dtype))
        if (values := self._fitting(lambda *type_: type_ == wanted, exact, tame)) and self.chance(
            0.4
        ):
            return self.choose(values)
        special = not tame and self.chance(0.5)
        if self.chance(constant):
            return self.constant(shape, dtype, special)
        return self.argument(self.array(shape, dtype, special))

    def broadcastable(self, shape):
        kept = [size if self.chance(0.6) else 1 for size in shape]
        return tuple(shape if self.chance(0.4) else kept[self.between(0, len(shape)) :])

    def _evaluate(self, op):
        operands = [self.known[operand] for operand in op.operands]
        (array,) = op.compute([known.array for known in operands])
        selects = getattr(op, "kind", None) in ("max", "min")
        loose = selects or isinstance(op, graph.Max | graph.Min | graph.Relu)
        loose = array.dtype.kind == "f" and (loose or any(known.loose for known in operands))
        if isinstance(op, graph.Div) and operands[1].loose and not operands[1].array.all():
            raise Unsuitable  # the sign of an infinity would be open
        moves = selects or isinstance(op, EXACT) or getattr(op, "kind", None) == "replace"
        drifting = any(known.twins for known in operands)
        if not drifting and (moves or isinstance(op, CORRECTLY_ROUNDED) or array.dtype.kind != "f"):
            return Known(array, loose=loose)
        sizes = [_magnitude(known.array) for known in operands]
        error = 0
        if array.dtype.kind == "f" and not moves:
            scale = max(1, _magnitude(array), *sizes)
            scale *= 1 if isinstance(op, graph.Elementwise) else 2
            error = scale * np.finfo(array.dtype).eps * (1 if array.itemsize == 2 else 4)
        twins = []
        for index in range(TWINS):
            (twin,) = op.compute([k.twins[index] if k.twins else k.array for k in operands])
            if error:
                twin = (twin + error * self.random.choice([-1, 1], twin.shape)).astype(twin.dtype)
            twins.append(np.asarray(twin))
        return Known(array, twins, loose)

    def add(self, recipe):
        """Builds a recipe's ops. Those that prove unsuitable stay behind as dead code."""
        first = len(self.block.operations)
        try:
            results = recipe(self)
            ops = list(self.block.operations)[first:]
            for op in ops:
                self.known[op.results[0]] = self._evaluate(op)
        except Unsuitable:
            return
        results = results if isinstance(results, list) else [results]
        # A second user of something inside a pattern must keep many rules from firing.
        inner = [op.results[0] for op in ops if self.chance(0.04)]
        self.pool += [value for value in inner + results if self._is_trusted(value)]

    def _is_trusted(self, value):
        known, array = self.known[value], self.known[value].array
        if array.size > MOST_ELEMENTS or not (self.special or known.tame):
            return False
        if known.twins is None:
            return True
        if array.dtype.kind != "f":
            return False
        # What a function gives for an exact NaN or infinity does not depend on rounding.
        function = optpy.producer(value, graph.Unary)
        if function and not self.known[function.input].twins:
            array = array[np.isfinite(array)]
        limit = 0.05 if array.itemsize == 2 else 1e-3
        return Known(array).tame and known.drift <= limit * max(1, _magnitude(array))


def random_graph(seed, steps=12, dtypes=DTYPES, special=True):
    """A model that is made of `steps` recipes, with inputs for it and the outputs they give.

    Without `special`, no value is NaN or infinite, and no integer is divided by 0.
    """
    module = optpy.Module.create(f"random{seed}")
    with module.building(), np.errstate(all="ignore"):
        main = func.FuncOp("main", ([], []))
        draft = Draft(seed, main.add_entry_block(), [np.dtype(dtype) for dtype in dtypes], special)
        with ir.InsertionPoint(draft.block):
            for step in range(steps):
                recipe = draft.choose(RECIPES)
                with ir.Location.name(f"{recipe.__name__}{step}"):
                    draft.add(recipe)
            pool = list(dict.fromkeys(draft.pool))
            used = _used_by(pool)
            chances = [0.05 if draft.known[value].twins else 0.25 for value in pool]
            pairs = zip(pool, chances, strict=True)
            results = [value for value, also in pairs if value not in used or draft.chance(also)]
            func.ReturnOp(results)
        inputs = {f"in{n}": draft.known[v].array for n, v in enumerate(draft.block.arguments)}
        outputs = {f"out{n}": draft.known[value] for n, value in enumerate(results)}
        types = [[value.type for value in values] for values in (draft.block.arguments, results)]
        main.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(*types))
        for key, names in (("arg_attrs", inputs), ("res_attrs", outputs)):
            entries = [ir.DictAttr.get({"graph.name": ir.StringAttr.get(name)}) for name in names]
            main.attributes[key] = ir.ArrayAttr.get(entries)
    module.verify()
    return Sample(seed, module, inputs, outputs)


def _used_by(values):
    """The values that these are computed from."""
    used, pending = set(), list(values)
    while pending:
        op = optpy.producer(pending.pop(), graph.Node)
        fresh = set(op.operands) - used if op else set()
        used |= fresh
        pending += fresh
    return used


def seeds(count, first=0):
    """The seeds for a test, unless `OPTPY_SEEDS=FIRST:END` asks for others."""
    start, _, end = os.environ.get("OPTPY_SEEDS", f"{first}:{first + count}").partition(":")
    return range(int(start), int(end))
