import pytest

from optpy.errors import Error
from optpy.passes.target import Target, find_target


def test_the_host_runs_its_own_code():
    assert find_target().missing_features() == []


def test_named_targets_set_the_vector_width():
    assert [find_target(cpu).lanes for cpu in ("generic", "haswell", "znver5")] == [4, 8, 16]


def test_missing_features_are_listed():
    assert Target("other", ("sse2", "neon"), 16, 16).missing_features() in (["sse2"], ["neon"])


def test_an_unknown_cpu_lists_the_known_ones():
    with pytest.raises(Error, match=r"unknown target CPU 'z80'.*x86-64-v3"):
        find_target("z80")
