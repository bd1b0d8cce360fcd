"""Finds the first layer whose result differs between a right and a wrong version of a program."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from optpy import Error, Value, after, producer, walk
from optpy.arrays import Array
from optpy.bindings import ir
from optpy.dialects import low
from optpy.locations import layer_names
from optpy.runtime.check.comparing import Tolerance
from optpy.runtime.check.executable import Executable, Unrunnable
from optpy.runtime.check.programs import Program
from optpy.runtime.check.running import LONGEST_WAIT, time_limit
from optpy.runtime.check.samples import Sample
from optpy.supervisor import Crash, silence, supervised


class Divergence(NamedTuple):
    """The layers of the first op that is wrong, and those that fed it and have vanished."""

    layers: list[str]
    lost: list[str]


@dataclass
class _Event:
    """One op's results. `sources` are the positions of the events that it reads from."""

    layers: list[str]
    arrays: list[Array]
    sources: set[int]


@dataclass
class _Trace:
    events: list[_Event] = field(default_factory=list)
    _writers: dict[Value, set[int]] = field(default_factory=dict)

    def observe(self, op: ir.OpView, arrays: Sequence[Array]) -> None:
        reads, writes = list(op.operands), list(op.results)
        if isinstance(op, low.Instruction):
            sides = op.input_buffers(), op.output_buffers()
            reads, writes = ([low.place_of(buffer).root for buffer in side] for side in sides)
        if reads:  # a wrong constant shows in the op that uses it
            sources = {at for value in reads for at in self._writers.get(value, ())}
            for value in writes:
                parts = set() if value in reads else self._writers.get(value, set())
                self._writers[value] = parts | {len(self.events)}
            self.add(layer_names(op.location), arrays, sources)

    def add(
        self, layers: list[str], arrays: Sequence[Array], sources: set[int] | None = None
    ) -> None:
        self.events.append(_Event(layers, [np.array(x) for x in arrays], sources or set()))

    def last_events(self) -> dict[str, int]:
        """Where each layer's result is: in the last of the ops that it has become."""
        return {layer: at for at, event in enumerate(self.events) for layer in event.layers}


def first_divergence(
    good: Program, bad: Program, sample: Sample, tolerance: Tolerance, limit: float
) -> Divergence | None:
    """`None` if layers cannot be matched. The interpreter must be able to run `good`."""
    try:
        return supervised(_search, good, bad, sample, tolerance, limit, timeout=LONGEST_WAIT)
    except (Crash, Error, Unrunnable):
        return None


def _search(
    good: Program, bad: Program, sample: Sample, tolerance: Tolerance, limit: float
) -> Divergence | None:
    silence()
    right, wrong, old, new = Executable(good), Executable(bad), _Trace(), _Trace()
    if not wrong.is_interpreted and not (right.is_low and _watch_kernels(wrong, new)):
        return None
    for executable, trace in ((right, old), (wrong, new)):
        executable.prepare()
        with time_limit(2 * limit):
            executable.run(sample, trace.observe)
    return _first_wrong(old, new, tolerance, flat=not wrong.is_interpreted)


def _watch_kernels(executable: Executable, trace: _Trace) -> bool:
    """Has generated code show each kernel's buffers. Its result is one of them."""
    calls = walk(executable.module.operation, "func.call") if executable.is_generated else []
    watched = False
    for call in calls:
        views = [operand for operand in call.operands if producer(operand, "memref.view")]
        if views and (layers := layer_names(call.location)):
            watched = True
            with after(call):
                executable.callbacks.call(partial(trace.add, layers), views)
    return watched


def _first_wrong(old: _Trace, new: _Trace, tolerance: Tolerance, flat: bool) -> Divergence | None:
    old_ends, new_ends = old.last_events(), new.last_events()
    members: dict[str, set[int]] = {}
    for at, event in enumerate(old.events):
        for layer in event.layers:
            members.setdefault(layer, set()).add(at)
    # A pass may change a result that it makes up for later, as when it swaps two layers. So, going
    # backwards, an op is cleared if it agrees with its old self, or if all its readers are.
    read, suspect, first = set(), set(), None
    for at, event in reversed(list(enumerate(new.events))):
        is_cleared = at in read and at not in suspect
        read |= event.sources
        if is_cleared:
            continue
        relatives = {position for layer in event.layers for position in members.get(layer, ())}
        answers = {p: _agrees(old.events[p], event, tolerance, flat) for p in relatives}
        ends = [old_ends[x] for x in event.layers if x in old_ends and new_ends[x] == at]
        # The op that ends a layer must give what the last of its old ops gave.
        if answers[max(ends)] if ends else any(answers.values()):
            continue
        suspect |= event.sources
        if ends and answers[max(ends)] is False:
            first = event, ends
    if first is None:
        return None
    event, ends = first
    feeders = [old.events[source] for end in ends for source in sorted(old.events[end].sources)]
    lost = [x for feeder in feeders for x in feeder.layers if x not in new_ends]
    return Divergence(event.layers, list(dict.fromkeys(lost)))


def _agrees(old: _Event, new: _Event, tolerance: Tolerance, flat: bool) -> bool | None:
    """`None` if the results cannot be compared. In another layout, their sorted elements are."""
    answers = []
    for expected in old.arrays:
        pairs = []
        for actual in (array for array in new.arrays if array.size == expected.size):
            if flat and actual.itemsize == expected.itemsize:
                pairs.append((expected, actual.view(expected.dtype).reshape(expected.shape)))
            elif actual.squeeze().shape == expected.squeeze().shape:
                pairs.append((expected, actual.reshape(expected.shape)))
            else:
                pairs.append((np.sort(expected, axis=None), np.sort(actual, axis=None)))
        if pairs:
            answers.append(any(tolerance.compare(*pair) is None for pair in pairs))
    return all(answers) if answers else None
