"""Packs blocks with known lifetimes into as little memory as it can find."""

import heapq
import random
from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

# Bounds the search, in pairs of blocks looked at, so that its time stays linear.
_EFFORT = 2_000_000
_MOST_ROUNDS = 60


class Block(NamedTuple):
    """`size` bytes that are live from step `start` up to and including step `end`."""

    size: int
    start: int
    end: int


def live_bytes(blocks: Iterable[Block], steps: int) -> list[int]:
    changes = [0] * (steps + 1)
    for size, start, end in blocks:
        changes[start] += size
        changes[end + 1] -= size
    return list(accumulate(changes[:-1]))


def extent(blocks: Sequence[Block], offsets: Sequence[int]) -> int:
    return max((at + block.size for block, at in zip(blocks, offsets, strict=True)), default=0)


def pack(blocks: Sequence[Block]) -> list[int]:
    """An offset for each block. The search stops at the peak of live bytes, which none beats."""
    bound = max(live_bytes(blocks, max((block.end + 1 for block in blocks), default=1)))
    best = _in_order_of_time(blocks)
    if extent(blocks, best) == bound or (conflicts := _conflicts(blocks)) is None:
        return best
    urgency = [float(block.size) for block in blocks]
    chance = random.Random(0)
    for _ in range(min(_MOST_ROUNDS, max(1, _EFFORT // (1 + sum(map(len, conflicts)))))):
        order = sorted(range(len(blocks)), key=lambda i: -urgency[i])
        offsets = _lowest_first(blocks, conflicts, order)
        best = min(best, offsets, key=lambda plan: extent(blocks, plan))
        if extent(blocks, best) == bound:
            break
        # Blocks that stuck out choose earlier next time, by amounts that keep it from cycling.
        for index, block in enumerate(blocks):
            if offsets[index] + block.size > bound:
                urgency[index] *= 1 + chance.random()
    return best


def _by_start(blocks: Sequence[Block]) -> list[int]:
    return sorted(range(len(blocks)), key=lambda i: blocks[i].start)


def _in_order_of_time(blocks: Sequence[Block]) -> list[int]:
    """As `malloc` would: the smallest freed slot that fits, or else new memory."""
    offsets, top = [0] * len(blocks), 0
    free: list[tuple[int, int]] = []  # (size, offset), sorted
    taken: list[tuple[int, tuple[int, int]]] = []  # a heap by last step
    for index in _by_start(blocks):
        size, start, end = blocks[index]
        while taken and taken[0][0] < start:
            insort(free, heapq.heappop(taken)[1])
        position = bisect_left(free, (size, 0))
        if position < len(free):
            slot = free.pop(position)
        else:
            slot, top = (size, top), top + size
        offsets[index] = slot[1]
        heapq.heappush(taken, (end, slot))
    return offsets


def _conflicts(blocks: Sequence[Block]) -> list[list[int]] | None:
    """For each block, those that are live at the same time; `None` if they are too many."""
    conflicts: list[list[int]] = [[] for _ in blocks]
    live: list[int] = []
    pairs = 0
    for index in _by_start(blocks):
        live = [other for other in live if blocks[other].end >= blocks[index].start]
        if (pairs := pairs + len(live)) > _EFFORT:
            return None
        conflicts[index] += live
        for other in live:
            conflicts[other].append(index)
        live.append(index)
    return conflicts


def _lowest_first(
    blocks: Sequence[Block], conflicts: list[list[int]], order: Sequence[int]
) -> list[int]:
    """Puts each block in turn into the lowest gap that the earlier ones leave."""
    offsets = [-1] * len(blocks)
    for index in order:
        offset = 0
        for start, size in sorted((offsets[i], blocks[i].size) for i in conflicts[index]):
            if start >= offset + blocks[index].size:
                break
            if start >= 0:
                offset = max(offset, start + size)
        offsets[index] = offset
    return offsets
