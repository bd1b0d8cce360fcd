import random
from itertools import combinations

import pytest

from optpy.dialects.low.ranges import Ranges
from optpy.passes.low.packing import Block, extent, live_bytes, pack


def random_blocks(seed, count):
    rng = random.Random(seed)
    lives = ((start, start + rng.choice([1, 1, 1, 2, 5, 12])) for start in range(count))
    return [Block(64 * rng.choice([0, 1, 2, 3, 8, 20, 50]), start, end) for start, end in lives]


@pytest.mark.parametrize("seed", range(20))
def test_live_blocks_never_overlap_and_the_arena_is_near_the_peak(seed):
    blocks = random_blocks(seed, 80)
    offsets = pack(blocks)
    for (a, a_at), (b, b_at) in combinations(zip(blocks, offsets, strict=True), 2):
        together = max(a.start, b.start) <= min(a.end, b.end)
        assert not (together and max(a_at, b_at) < min(a_at + a.size, b_at + b.size))
    assert extent(blocks, offsets) <= 1.1 * max(live_bytes(blocks, 100))


def test_a_dense_block_whose_features_keep_growing():
    blocks = [Block(8, 0, 1)]
    for layer, width in enumerate(range(2, 8)):
        t = 1 + 4 * layer
        blocks += [Block(width, t, t + 4), Block(width, t + 1, t + 2)]
        blocks += [Block(4, t + 2, t + 3), Block(1, t + 3, t + 4)]
    blocks += [Block(8, 25, 27)]
    assert extent(blocks, pack(blocks)) == max(live_bytes(blocks, 30)) == 18


def test_thousands_of_blocks_that_are_all_live_at_once():
    blocks = [Block(64, 0, 0), *(Block(128, start, 5000) for start in range(1, 5000))]
    offsets = pack(blocks)
    assert len(set(offsets[1:])) == 4999
    assert extent(blocks, offsets) <= 128 * 5000


def test_ranges_behave_as_a_set():
    rng, ranges, expected = random.Random(0), Ranges(), set()
    for _ in range(3000):
        span = range(*sorted(rng.choices(range(24), k=2)))
        assert ranges.covers(span) == expected.issuperset(span)
        assert ranges.overlaps(span) == (not expected.isdisjoint(span))
        if rng.random() < 0.5:
            ranges.add(span)
            expected.update(span)
        else:
            ranges.remove(span)
            expected.difference_update(span)
