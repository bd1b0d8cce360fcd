"""RNN, GRU and LSTM, unrolled over the sequence."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypedDict, Unpack

from optpy import Value, require
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators import activations, common
from optpy.translate.onnx.operators.common import element_at
from optpy.translate.onnx.operators.control import require_unrollable
from optpy.translate.onnx.operators.indexing import reverse_sequence
from optpy.translate.onnx.operators.shapes import pieces

_ACTIVATIONS: dict[str, Callable[..., Value]] = {
    "relu": lambda x: graph.relu(x),
    "tanh": lambda x: graph.tanh(x),
    "sigmoid": lambda x: graph.sigmoid(x),
    "affine": lambda x, alpha, beta: graph.shifted(graph.scaled(x, alpha), beta),
    "scaledtanh": lambda x, alpha, beta: graph.scaled(graph.tanh(graph.scaled(x, beta)), alpha),
    # Unlike the operator, this one keeps an element that equals alpha.
    "thresholdedrelu": lambda x, alpha=1.0: graph.select(
        graph.less_equal(graph.constant_like(x, alpha), x), x, graph.constant_like(x, 0)
    ),
    "leakyrelu": activations.leaky_relu,
    "hardsigmoid": activations.hard_sigmoid,
    "elu": activations.elu,
    "softsign": activations.softsign,
    "softplus": activations.softplus,
}


class Layer(TypedDict, total=False):
    """The attributes that the three operators share."""

    direction: Literal["forward", "reverse", "bidirectional"]
    hidden_size: int
    activations: list[str]
    activation_alpha: list[float]
    activation_beta: list[float]
    clip: float
    layout: Literal[0, 1]


def _activations(given: Layer, defaults: list[str]) -> list[Callable[[Value], Value]]:
    """Each function that has an alpha or a beta takes the next one from its list."""
    names = given.get("activations") or defaults
    require(len(names) >= len(defaults), f"needs {len(defaults)} activations, not {len(names)}")
    numbers = {
        "alpha": iter(given.get("activation_alpha", ())),
        "beta": iter(given.get("activation_beta", ())),
    }
    functions: list[Callable[[Value], Value]] = []
    for name in names:
        require(name.lower() in _ACTIVATIONS, f"has the unsupported activation '{name}'")
        function = _ACTIVATIONS[name.lower()]
        _, *parameters = inspect.signature(function).parameters.values()
        taken = {p.name: next(numbers[p.name], p.default) for p in parameters}
        for key, number in taken.items():
            require(number is not inspect.Parameter.empty, f"lacks an activation_{key} for {name}")
        functions.append(partial(function, **taken))
    return functions


def _parts(x: Value, count: int) -> list[Value]:
    """Equal parts of the last axis."""
    *leading, size = shape_of(x)
    return pieces(x, len(leading), [size // count] * count)


@dataclass
class _Cell:
    """One direction of a layer."""

    direction: int
    recurrence: Value
    bias: Value
    functions: Sequence[Callable[[Value], Value]]
    clip: float | None

    def activate(self, which: int, x: Value) -> Value:
        return self.functions[which](
            x if self.clip is None else common.clamped(x, -self.clip, self.clip)
        )

    def project(self, hidden: Value) -> Value:
        return graph.add(graph.matmul(hidden, self.recurrence), self.bias)


def _unrolled(
    step: Callable[..., list[Value]], inputs: Value, state: list[Value], lengths: Value | None
) -> list[Value]:
    """All hidden states, then the last state. Past its length, a sequence gives zeros."""
    outputs = []
    for time in range(shape_of(inputs)[0]):
        new = step(element_at(inputs, 0, time), *state)
        output = new[0]
        if lengths is not None:
            live = common.with_axis(graph.less(graph.constant_like(lengths, time), lengths), 1)
            new = [graph.select(live, *pair) for pair in zip(new, state, strict=True)]
            output = graph.select(live, output, graph.constant_like(output, 0))
        outputs.append(output)
        state = new
    return [common.stacked(outputs, 0), *state]


def _reversed(x: Value, lengths: Value | None) -> Value:
    if lengths is None:
        return common.flipped(x, 0)
    return reverse_sequence(x, graph.as_dtype(lengths, "int64"))


def _layer(
    step: Callable[..., list[Value]],
    default_activations: list[str],
    operands: tuple[Value, Value, Value, Value | None, Value | None],
    initial: Sequence[Value | None],
    given: Layer,
) -> tuple[Value, ...]:
    """`step` maps a cell, the projected input and the state to a new state."""
    x, weight, recurrence, bias, lengths = operands
    graph.common_dtype(graph.FLOATS, x, weight, recurrence)
    layout, direction = given.get("layout", 0), given.get("direction", "forward")
    x = graph.permuted(x, [1, 0, 2]) if layout else x
    (steps, batch, _), (directions, gates, width) = shape_of(x), shape_of(recurrence)
    require(steps > 0, "has a sequence of no steps")
    require_unrollable(steps)
    backwards = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    require(
        directions == len(backwards),
        f"has the direction '{direction}', but weights for {directions}",
    )
    stated = given.get("hidden_size", width)
    require(stated == width, f"has the hidden_size {stated}, but weights for {width}")
    functions = _activations(given, default_activations * directions)
    bias = common.filled(x, 0, [directions, 2 * gates]) if bias is None else bias

    results = []
    for index, backward in enumerate(backwards):
        input_bias, hidden_bias = _parts(element_at(bias, 0, index), 2)
        forward, feedback = (
            graph.matrix_transpose(element_at(matrix, 0, index)) for matrix in (weight, recurrence)
        )
        own = functions[index * len(default_activations) :]
        cell = _Cell(index, feedback, hidden_bias, own, given.get("clip"))
        state = [
            common.filled(x, 0, [batch, width])
            if start is None
            else element_at(start, layout, index)
            for start in initial
        ]
        inputs = graph.add(
            graph.matmul(_reversed(x, lengths) if backward else x, forward), input_bias
        )
        y, *state = _unrolled(partial(step, cell), inputs, state, lengths)
        results.append([_reversed(y, lengths) if backward else y, *state])
    ys, *finals = zip(*results, strict=True)
    y = common.stacked(ys, 1)
    y = graph.permuted(y, [2, 0, 1, 3]) if layout else y
    return y, *(common.stacked(final, layout) for final in finals)


@importer("RNN")
def rnn(
    x: Value,
    weight: Value,
    recurrence: Value,
    bias: Value | None = None,
    lengths: Value | None = None,
    initial_h: Value | None = None,
    **given: Unpack[Layer],
) -> tuple[Value, ...]:
    def step(cell: _Cell, x: Value, hidden: Value) -> list[Value]:
        return [cell.activate(0, graph.add(x, cell.project(hidden)))]

    return _layer(step, ["tanh"], (x, weight, recurrence, bias, lengths), [initial_h], given)


@importer("GRU")
def gru(
    x: Value,
    weight: Value,
    recurrence: Value,
    bias: Value | None = None,
    lengths: Value | None = None,
    initial_h: Value | None = None,
    *,
    linear_before_reset: bool = False,
    **given: Unpack[Layer],
) -> tuple[Value, ...]:
    def step(cell: _Cell, x: Value, hidden: Value) -> list[Value]:
        inputs, feedback = _parts(x, 3), _parts(cell.project(hidden), 3)
        update, reset = (cell.activate(0, graph.add(inputs[n], feedback[n])) for n in (0, 1))
        if linear_before_reset:
            remembered = graph.mul(reset, feedback[2])
        else:
            product = graph.matmul(graph.mul(reset, hidden), _parts(cell.recurrence, 3)[2])
            remembered = graph.add(product, _parts(cell.bias, 3)[2])
        new = cell.activate(1, graph.add(inputs[2], remembered))
        return [graph.add(new, graph.mul(update, graph.sub(hidden, new)))]

    operands = x, weight, recurrence, bias, lengths
    return _layer(step, ["sigmoid", "tanh"], operands, [initial_h], given)


@importer("LSTM")
def lstm(
    x: Value,
    weight: Value,
    recurrence: Value,
    bias: Value | None = None,
    lengths: Value | None = None,
    initial_h: Value | None = None,
    initial_c: Value | None = None,
    peepholes: Value | None = None,
    *,
    input_forget: bool = False,
    **given: Unpack[Layer],
) -> tuple[Value, ...]:
    def step(cell: _Cell, x: Value, hidden: Value, memory: Value) -> list[Value]:
        sums = _parts(graph.add(x, cell.project(hidden)), 4)  # input, output, forget, cell

        def gate(index: int, seen: Value) -> Value:
            if peepholes is None:
                return cell.activate(0, sums[index])
            peep = graph.mul(_parts(element_at(peepholes, 0, cell.direction), 3)[index], seen)
            return cell.activate(0, graph.add(sums[index], peep))

        admit = gate(0, memory)
        keep = graph.sub(graph.constant_like(admit, 1), admit) if input_forget else gate(2, memory)
        memory = graph.add(graph.mul(keep, memory), graph.mul(admit, cell.activate(1, sums[3])))
        return [graph.mul(gate(1, memory), cell.activate(2, memory)), memory]

    operands = x, weight, recurrence, bias, lengths
    return _layer(step, ["sigmoid", "tanh", "tanh"], operands, [initial_h, initial_c], given)
