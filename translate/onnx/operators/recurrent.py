"""RNN, GRU and LSTM, unrolled over the sequence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from optpy import Value, require
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import element_at
from optpy.translate.onnx.operators.control import require_unrollable
from optpy.translate.onnx.operators.indexing import reverse_sequence
from optpy.translate.onnx.operators.shapes import pieces

_ACTIVATIONS = {"sigmoid": graph.sigmoid, "tanh": graph.tanh, "relu": graph.relu}
_DEFAULT_ACTIVATIONS = {
    "RNN": ["tanh"],
    "GRU": ["sigmoid", "tanh"],
    "LSTM": ["sigmoid", "tanh", "tanh"],
}


def _parts(x: Value, count: int) -> list[Value]:
    """Equal parts of the last axis."""
    *leading, size = shape_of(x)
    return pieces(x, len(leading), [size // count] * count)


@dataclass
class _Cell:
    """One direction of a layer. A step maps the projected input and the state to a new state."""

    recurrence: Value
    bias: Value
    peepholes: Value | None
    activations: Sequence[str]
    clip: float | None
    linear_before_reset: bool

    def activate(self, which: int, x: Value) -> Value:
        x = x if self.clip is None or which == 2 else common.clamped(x, -self.clip, self.clip)
        return _ACTIVATIONS[self.activations[which]](x)

    def project(self, hidden: Value) -> Value:
        return graph.add(graph.matmul(hidden, self.recurrence), self.bias)

    def rnn(self, x: Value, hidden: Value) -> list[Value]:
        return [self.activate(0, graph.add(x, self.project(hidden)))]

    def gru(self, x: Value, hidden: Value) -> list[Value]:
        inputs, feedback = _parts(x, 3), _parts(self.project(hidden), 3)
        update, reset = (self.activate(0, graph.add(inputs[n], feedback[n])) for n in (0, 1))
        if self.linear_before_reset:
            remembered = graph.mul(reset, feedback[2])
        else:
            product = graph.matmul(graph.mul(reset, hidden), _parts(self.recurrence, 3)[2])
            remembered = graph.add(product, _parts(self.bias, 3)[2])
        new = self.activate(1, graph.add(inputs[2], remembered))
        return [graph.add(new, graph.mul(update, graph.sub(hidden, new)))]

    def lstm(self, x: Value, hidden: Value, memory: Value) -> list[Value]:
        sums = _parts(graph.add(x, self.project(hidden)), 4)  # input, output, forget, cell

        def gate(index: int, seen: Value) -> Value:
            if self.peepholes is None:
                return self.activate(0, sums[index])
            peep = graph.mul(_parts(self.peepholes, 3)[index], seen)
            return self.activate(0, graph.add(sums[index], peep))

        kept = graph.mul(gate(2, memory), memory)
        memory = graph.add(kept, graph.mul(gate(0, memory), self.activate(1, sums[3])))
        return [graph.mul(gate(1, memory), self.activate(2, memory)), memory]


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


@importer("RNN", "GRU", "LSTM")
def recurrent(
    node: OnnxNode,
    x: Value,
    weight: Value,
    recurrence: Value,
    bias: Value | None = None,
    lengths: Value | None = None,
    initial_h: Value | None = None,
    initial_c: Value | None = None,
    peepholes: Value | None = None,
    *,
    direction: Literal["forward", "reverse", "bidirectional"] = "forward",
    hidden_size: int | None = None,
    activations: list[str] | None = None,
    clip: float | None = None,
    layout: Literal[0, 1] = 0,
    linear_before_reset: bool = False,
    input_forget: Literal[0] = 0,
) -> tuple[Value, ...]:
    graph.common_dtype(graph.FLOATS, x, weight, recurrence)
    x = graph.permuted(x, [1, 0, 2]) if layout else x
    (steps, batch, _), (_, gates, width) = shape_of(x), shape_of(recurrence)
    require_unrollable(steps)
    backwards = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    defaults = _DEFAULT_ACTIVATIONS[node.operator]
    names = [name.lower() for name in activations or defaults * 2]
    require(set(names) <= set(_ACTIVATIONS), f"has unsupported activations, {activations}")
    bias = common.filled(x, 0, [len(backwards), 2 * gates]) if bias is None else bias
    initial = [initial_h, initial_c] if node.operator == "LSTM" else [initial_h]

    results = []
    for index, backward in enumerate(backwards):
        input_bias, hidden_bias = _parts(element_at(bias, 0, index), 2)
        forward, feedback = (
            graph.matrix_transpose(element_at(matrix, 0, index)) for matrix in (weight, recurrence)
        )
        peeps = None if peepholes is None else element_at(peepholes, 0, index)
        own = names[index * len(defaults) :]
        cell = _Cell(feedback, hidden_bias, peeps, own, clip, linear_before_reset)
        state = [
            common.filled(x, 0, [batch, width])
            if given is None
            else element_at(given, layout, index)
            for given in initial
        ]
        inputs = graph.add(
            graph.matmul(_reversed(x, lengths) if backward else x, forward), input_bias
        )
        y, *state = _unrolled(getattr(cell, node.operator.lower()), inputs, state, lengths)
        results.append([_reversed(y, lengths) if backward else y, *state])
    ys, *finals = zip(*results, strict=True)
    y = common.stacked(ys, 1)
    y = graph.permuted(y, [2, 0, 1, 3]) if layout else y
    return y, *(common.stacked(final, layout) for final in finals)
