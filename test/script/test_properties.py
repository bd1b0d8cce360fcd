from collections import Counter
from pathlib import Path

from script_fuzzing import RandomProgram, damaged, outcome, samples
from script_round_trip import difference

import optpy


def test_random_programs_round_trip():
    for seed in range(150):
        assert difference(optpy.parse(str(RandomProgram(seed))), Path("test")) == "", seed


def test_a_damaged_script_gives_a_result_or_a_located_error():
    scripts = samples()
    outcomes = Counter(outcome(damaged(seed, scripts)) for seed in range(500))
    assert min(outcomes["read"], outcomes["refused"]) > 25
