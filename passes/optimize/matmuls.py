"""Merges matmuls that share an operand into one larger matmul, whose result is sliced."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from optpy import Pass, Value, apply_greedily, before, walk
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.locations import fuse
from optpy.passes.optimize.matching import own_weights, rank_of, size_of, sole_user
from optpy.passes.optimize.slices import MOST_JOINED


def _bias_add(op: graph.MatMul) -> graph.Add | None:
    """The addition of a constant row that is the only user of `op`."""
    add = sole_user(op.result)
    if not isinstance(add, graph.Add) or add.result.type != op.result.type:
        return None
    bias = graph.constant_of(add.rhs)
    return add if bias is not None and bias.shape[-1:] in ((), (bias.size,)) else None


def _joined(constants: Sequence[Array]) -> Value:
    array = np.concatenate(constants, axis=-1)
    array.flags.writeable = False  # so that the store need not copy it
    return graph.constant(array)


def _hand_out(merged: Value, axis: int, ops: Sequence[graph.Node]) -> None:
    """Gives the users of each op its share of `merged`."""
    start = 0
    for op in ops:
        stop = start + shape_of(op.results[0])[axis]
        with op.location:
            op.results[0].replace_all_uses_with(graph.sliced(merged, {axis: range(start, stop)}))
        start = stop


def _merge_columns(ops: list[graph.MatMul]) -> None:
    """x @ v + a, x @ w + b = split(x @ concat(v, w) + concat(a, b))"""
    adds = [_bias_add(op) for op in ops]
    with fuse(op.location for op in ops):
        merged = graph.matmul(ops[0].lhs, _joined([op.rhs.owner.value for op in ops]))
    if any(adds):
        biases = [
            # Only -0.0 leaves every sum as it is.
            np.broadcast_to(
                add.rhs.owner.value.reshape(-1) if add else -0.0, shape_of(op.rhs)[1]
            ).astype(dtype_of(op.rhs))
            for op, add in zip(ops, adds, strict=True)
        ]
        with fuse(add.location for add in adds if add):
            merged = graph.add(merged, _joined(biases))
    _hand_out(merged, rank_of(merged) - 1, [add or op for op, add in zip(ops, adds, strict=True)])
    for add in filter(None, adds):
        add.erase()


def _merge_rows(ops: list[graph.MatMul]) -> None:
    """x @ w, y @ w = split(concat(x, y) @ w)"""
    axis = rank_of(ops[0].lhs) - 2
    with fuse(op.location for op in ops):
        merged = graph.matmul(graph.concat([op.lhs for op in ops], axis), ops[0].rhs)
    _hand_out(merged, axis, ops)


def _candidates(block: ir.Block) -> list[graph.MatMul]:
    """The matmuls that are still used, and that multiply by one matrix."""
    ops = (op for op in block if isinstance(op, graph.MatMul))
    return [op for op in ops if rank_of(op.rhs) == 2 and size_of(op.result) and any(op.result.uses)]


def _sharing_lhs(block: ir.Block) -> list[list[graph.MatMul]]:
    groups = defaultdict(list)
    for op in _candidates(block):
        if own_weights(op.rhs) is not None:
            groups[op.lhs].append(op)
    return list(groups.values())


def _sharing_rhs(block: ir.Block) -> list[list[graph.MatMul]]:
    """In a group, all rows are there before the first matmul runs, so none depends on another."""
    places = {result: place for place, op in enumerate(block) for result in op.results}
    groups: list[list[graph.MatMul]] = []
    latest: dict[tuple[Value, graph.Shape], list[graph.MatMul]] = {}
    for op in _candidates(block):
        key = (op.rhs, shape_of(op.lhs)[:-2])
        if key not in latest or places.get(op.lhs, -1) >= places[latest[key][0].result]:
            latest[key] = []
            groups.append(latest[key])
        latest[key].append(op)
    return groups


class MergeMatMuls(Pass, name="graph-merge-matmuls", anchor="func.func"):
    """Merges matmuls of one input with several constant matrices, or of several inputs with one.

    The first kind, such as attention's query, key and value, takes the biases along. It leaves
    matrices that something else uses.
    """

    def run(self, op: ir.OpView) -> bool:
        blocks = dict.fromkeys(matmul.operation.block for matmul in walk(op, graph.MatMul))
        merges = 0
        for block in blocks:
            for find, merge in ((_sharing_lhs, _merge_columns), (_sharing_rhs, _merge_rows)):
                for group in find(block):
                    if 1 < len(group) <= MOST_JOINED:
                        merges += 1
                        self.statistics[merge.__name__.lstrip("_")] += 1
                        with before(group[0]):
                            merge(group)
        if merges:
            apply_greedily(op, [])  # erases the old matmuls and their weights
        return merges > 0
