from collections import Counter
from pathlib import Path

from random_graphs import random_graph
from script_fuzzing import RandomProgram, damaged, outcome, samples
from script_round_trip import difference

import optpy


def test_random_programs_round_trip():
    for seed in range(100):
        assert difference(optpy.parse(str(RandomProgram(seed))), Path("test")) == "", seed


def test_a_damaged_script_gives_a_result_or_a_located_error():
    scripts = samples()
    outcomes = Counter(outcome(damaged(seed, scripts)) for seed in range(400))
    assert min(outcomes["read"], outcomes["refused"]) > 15


def test_random_graphs_round_trip_at_every_level():
    for seed in range(2):
        module = random_graph(seed).module
        for stage in ("graph-lower", "irgen,low-optimize", "codegen", "to-llvm"):
            optpy.Pipeline(stage).run(module)
            again = optpy.parse(optpy.emit(module, "script"), "script")
            assert optpy.emit(again) == optpy.emit(optpy.parse(optpy.emit(module))), (seed, stage)
