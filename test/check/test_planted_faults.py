"""Each faulty pass is named, with right passes before and after it."""

import io
from pathlib import Path

import planted_faults  # noqa: F401
import pytest

import optpy

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"
PLAIN = Path(__file__).parent / "Inputs" / "plain.mlir"
EMBEDDING = Path(__file__).parent / "Inputs" / "embedding.mlir"

FOLD = "func.func(graph-fold-batchnorm)"
LOW = f"{FOLD},irgen,low-optimize,low-plan-memory"
TIDY = "func.func(canonicalize)"

# The fault, its input, the passes before and after it, and what the error must say.
FAULTS = [
    ("dropped-relu", CNN, FOLD, "graph-lower", "'block1.relu', now gone"),
    ("wrong-epsilon", CNN, "graph-pool-before-relu", FOLD, "differs is 'block2.norm'"),
    ("flipped-kernel", CNN, FOLD, "graph-lower", "differs is 'down.conv'"),
    ("shifted-padding", CNN, FOLD, "graph-lower", "differs is 'block1.conv'"),
    ("dropped-bias", CNN, FOLD, "graph-lower", "differs is 'block2.conv'"),
    ("max-for-mean", CNN, "graph-lower", "irgen", "differs is 'head.pool'"),
    ("mean-pooling", CNN, "graph-lower", "irgen", "differs is 'stem.pool'"),
    ("scaled-packed-weights", CNN, f"{FOLD},graph-pack-convs", "irgen", "differs is 'stem.conv'"),
    ("ids-out-of-range", EMBEDDING, "cse", "irgen", "failed in layer 'embed': index"),
    ("overlapping-buffers", CNN, LOW, "codegen", "the first layer that differs"),
    ("dropped-instruction", CNN, LOW, "codegen", "'block1.relu', now gone"),
    (
        "stale-buffer",
        CNN,
        f"{FOLD},irgen,low-copies-to-views",
        "low-optimize",
        "differs is 'block2.conv'",
    ),
    ("difference-in-kernel", CNN, f"{LOW},codegen", "cse", "differs is 'block2.add'"),
    ("dropped-kernel-call", CNN, f"{LOW},codegen", "cse", "'block1.relu', now gone"),
    ("llvm-difference-for-sum", CNN, f"{LOW},codegen,to-llvm,cse", "cse", "output 'probabilities'"),
    ("llvm-trap", PLAIN, "inline,to-llvm,cse", "cse", "running it crashed"),
    ("short-loop", PLAIN, TIDY, "inline", "@differences: argument 'arg2' differs in 1 of"),
    ("swapped-difference", PLAIN, TIDY, "inline", "@differences: argument 'arg2'"),
    ("strict-comparison", PLAIN, TIDY, "inline", "@ratio: output 'result1' is False, not True"),
    ("unsigned-division", PLAIN, TIDY, "inline", "@ratio: output 'result0'"),
    ("dropped-store", PLAIN, TIDY, "inline", "@differences: argument 'arg2'"),
    ("endless-loop", PLAIN, TIDY, "inline", "running it did not end within 0.3 s"),
    ("wild-store", PLAIN, TIDY, "inline", "an assertion does not hold at"),
    ("lost-nan", PLAIN, TIDY, "inline", "@root: output 'result0' is 0, not nan"),
]


def failure_of(path, pipeline, **options):
    check = optpy.CheckEach(stream=io.StringIO(), **options)
    with pytest.raises(optpy.CheckFailure) as raised:
        optpy.Pipeline(pipeline).run(optpy.load(path), [check])
    return raised.value, check


@pytest.mark.parametrize("name, path, before, after, words", FAULTS, ids=[f[0] for f in FAULTS])
def test_the_pass_is_named(name, path, before, after, words):
    # Checking each pass on the way to the fault would only repeat test_checking.py.
    module = optpy.load(path)
    earlier, _, previous = before.rpartition(",")
    optpy.Pipeline(earlier).run(module)
    check = optpy.CheckEach(timeout=0.3 if "endless" in name else None)
    with pytest.raises(optpy.CheckFailure) as raised:
        optpy.Pipeline(f"{previous},plant-{name},{after}").run(module, [check])
    failure = raised.value
    assert failure.pass_name == f"plant-{name}"
    assert f"pass 'plant-{name}' (number {failure.number})" in str(failure)
    assert words in str(failure)
    statuses = [note["status"] for note in check.results.values()]
    assert statuses == ["passed"] * (len(statuses) - 1) + ["failed"]


@pytest.mark.parametrize("name", ["dropped-bias", "unsigned-division", "overlapping-buffers"])
def test_bisection_names_the_same_pass(name):
    _, path, before, after, words = next(fault for fault in FAULTS if fault[0] == name)
    pipeline = f"{before},plant-{name},{after}"
    (each, _), (bisected, _) = (failure_of(path, pipeline, bisect=b) for b in (False, True))
    assert (bisected.number, bisected.pass_name) == (each.number, each.pass_name)
    assert words in str(bisected)
