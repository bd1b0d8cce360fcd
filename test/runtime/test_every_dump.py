"""Whatever a pass leaves can be loaded, compiled on and run."""

from pathlib import Path

import numpy as np
from graph_programs import assert_same, interpret

import optpy

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_module_after_each_pass_of_compile(tmp_path):
    inputs = dict(np.load(EXAMPLES / "cnn-input.npz"))
    module = optpy.load(EXAMPLES / "cnn.onnx")
    expected = interpret(module, inputs)
    optpy.Pipeline("compile").run(module, [optpy.DumpDirectory(tmp_path)])
    final, dumps = str(module), sorted(tmp_path.glob("*.mlir"))
    assert len(dumps) > 10
    for dump in dumps:
        assert "block1.conv" in dump.read_text(), dump.name
        resumed = optpy.load(dump)
        if "codegen" not in dump.name:
            assert_same(interpret(resumed, inputs), expected, [dump.name])
        # Machine code takes longest, so it is made only when the result is a new one.
        optpy.Pipeline("compile").run(resumed, verify_each=False)
        if dump == dumps[-1] or code(resumed) != code(optpy.parse(final, context=module.context)):
            assert_same(optpy.compile(resumed).run(inputs), expected, [dump.name])


def code(module):
    return module.operation.get_asm(enable_debug_info=False, assume_verified=True)
