"""The low passes keep the meaning of any valid program, not only of those that IRGen makes."""

import random

import numpy as np
import pytest
from graph_programs import assert_same, interpret, named, sample

import optpy
from optpy.arrays import memref_type
from optpy.dialects import graph, low
from optpy.upstream import func

PASSES = "low-remove-dead-stores low-copies-to-views low-share-buffers low-tighten-lifetimes"


def random_program(rng):
    """Buffers of 4 and 8 elements that are copied, split, joined and written again."""
    module = optpy.Module.create()
    with module.building():
        small, large = memref_type([4], np.float32), memref_type([8], np.float32)
        main = func.FuncOp("main", ([small, large, small, large], []))
        marks = (optpy.ir.StringAttr.get(access) for access in ("in", "in", "out", "out"))
        main.arg_attrs = [optpy.ir.DictAttr.get({low.ARGUMENT_ACCESS: mark}) for mark in marks]
        block = main.add_entry_block()
        readable = {small: [block.arguments[0]], large: [block.arguments[1]]}
        writable = {small: [], large: []}
        allocs = []

        def emit(kind, out=None):
            a, b = rng.choices(readable[kind], k=2)
            forms = [(low.Copy, [a], {})]
            forms += [(graph.Sub, [a, b], {}), (graph.Neg, [a], {}), (graph.Scan, [a], {"axis": 0})]
            if kind == large:
                forms += [(graph.Concat, rng.choices(readable[small], k=2), {"axis": 0})] * 2
            else:
                part = {"starts": [rng.choice([0, 2, 4])], "sizes": [4], "steps": [1]}
                forms += [(graph.Slice, [rng.choice(readable[large])], part)] * 2
            node, inputs, fields = rng.choice(forms)
            apart = [
                x
                for x in writable[kind]
                if not any(low.place_of(x).overlaps(low.place_of(y)) for y in inputs)
            ]
            if out is None and apart and rng.random() < 0.25:
                out = rng.choice(apart)
            elif out is None:
                allocs.append(out := low.Alloc(result_types=[kind]).result)
            instruction = node if node is low.Copy else low.instruction_for(node)
            instruction(
                ["out"] + ["in"] * len(inputs),
                out,
                *([inputs] if node is graph.Concat else inputs),
                **fields,
            )
            written = [(kind, out)]
            if kind == large and rng.random() < 0.3:
                written.append(
                    (small, low.View(out, rng.choice([0, 4]), result_types=[small]).result)
                )
            for size, buffer in written:
                readable[size] += [buffer] * 2
                writable[size].append(buffer)
                del readable[size][:-6]

        with optpy.ir.InsertionPoint(block):
            for output in list(block.arguments)[2:]:
                for _ in range(rng.randrange(8)):
                    emit(rng.choice([small, large]))
                emit(output.type, output)
            for buffer in allocs:
                if rng.random() < 0.8:
                    low.Dealloc(buffer)
            func.ReturnOp([])
    return module


@pytest.mark.parametrize("seed", range(60))
def test_passes_in_any_order(seed):
    rng = random.Random(seed)
    module, inputs = random_program(rng), named(sample(4), sample(8, seed=1))
    expected = interpret(module, inputs)
    for name in rng.sample([*PASSES.split(), "low-plan-memory"], 5):
        optpy.Pipeline(name).run(module)
        assert_same(interpret(module, inputs), expected)
    if seed % 10 == 0:
        assert_same(optpy.compile(module).run(inputs), expected)
