"""The cost model: estimates in cycles, from shapes and the target, and the choices they lead to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from math import inf, prod

from optpy.dialects.graph.bilinear import can_filter, filtering
from optpy.passes.arithmetic import ceil_div
from optpy.passes.target import Target
from optpy.passes.tune.tile import Split, Tile

# What current cores have in common. They can load two vectors a cycle, but not steadily.
FMAS_PER_CYCLE = 2
LOADS_PER_CYCLE = 1.6
FMA_LATENCY = 4
MEMORY_BYTES_PER_CYCLE = 6.5
L3_BYTES_PER_CYCLE = 16
# Larger Winograd patches save little more, and lose a digit of accuracy.
LARGEST_PATCH = 4


@dataclass(frozen=True)
class Product:
    """`lines` matrices of (width, depth), each times the same (depth, channels)."""

    lines: int
    width: int
    depth: int
    channels: int


@dataclass(frozen=True)
class Plan:
    """A way to compute a layer. `patch` is for Winograd."""

    cycles: float
    tile: Tile
    patch: tuple[int, ...] = ()


def _tiles(target: Target, depth: int) -> Iterator[Tile]:
    """The tallest tile of each width, which leaves registers for its shorter side and one more."""
    for vectors in range(1, 9):
        # Rows a multiple of 4 KiB apart share a cache set, which has eight ways. And LLVM spills
        # the sums of a tall tile of one vector.
        tallest = 14 if vectors == 2 and depth % 512 != 0 else 8
        heights = range(1, tallest + 1)
        rows = max(n for n in heights if n * vectors + min(n, vectors) < target.registers)
        yield Tile(rows, vectors * target.lanes, target.lanes)


def _tile_cycles(rows: int, tile: Tile, depth: int, target: Target) -> float:
    sums, loads, step_bytes = rows * tile.vectors, rows + tile.vectors, 4 * tile.columns
    step = max(sums / FMAS_PER_CYCLE, loads / LOADS_PER_CYCLE, FMA_LATENCY)
    if step_bytes * depth > target.l2 / 2:
        step = max(step, step_bytes / L3_BYTES_PER_CYCLE)
    # Even hidden loads cost a little, and more so if the panel outgrows the first-level cache.
    step += 0.03 * loads + 0.05 * tile.vectors * (step_bytes * depth > target.l1 * 0.75)
    return depth * step + sums + 8


def _line_cycles(width: int, tile: Tile, depth: int, target: Target) -> float:
    split = Split(width, tile.rows)
    counts = {split.size: split.long_parts, split.size - 1: split.parts - split.long_parts}
    return sum(n * _tile_cycles(rows, tile, depth, target) for rows, n in counts.items())


def _overlapped(compute: float, weight_bytes: int) -> float:
    """Prefetching hides most of the shorter of computing and fetching the weights."""
    return float((compute**3 + (weight_bytes / MEMORY_BYTES_PER_CYCLE) ** 3) ** (1 / 3))


@lru_cache(maxsize=4096)
def plan_product(shape: Product, target: Target, widest: float = inf) -> Plan:
    """The best tile of at most `widest` columns."""

    def plan(tile: Tile) -> Plan:
        split, panels = Split(shape.width, tile.rows), ceil_div(shape.channels, tile.columns)
        tile = replace(tile, rows=split.size)
        line = _line_cycles(shape.width, tile, shape.depth, target)
        ragged = split.parts * tile.rows * tile.vectors * (shape.channels % tile.columns != 0)
        weight_bytes = 4 * shape.depth * panels * tile.columns
        return Plan(_overlapped(shape.lines * panels * (line + ragged), weight_bytes), tile)

    tiles = (tile for tile in _tiles(target, shape.depth) if tile.columns <= widest)
    return min(map(plan, tiles), key=lambda plan: plan.cycles)


def plan_attention(queries: int, keys: int, depth: int, width: int, target: Target) -> Plan:
    """For one head, with a query in each column. There are at least as many queries as lanes."""

    def plan(tile: Tile) -> Plan:
        panel = _line_cycles(keys, tile, depth, target) + _line_cycles(width, tile, keys, target)
        return Plan(ceil_div(queries, tile.columns) * panel, tile)

    # The values are read down their columns, where a tall tile uses more of each cache line.
    tiles = (t for t in _tiles(target, 0) if t.columns <= queries and t.vectors <= t.rows)
    return min(map(plan, tiles), key=lambda plan: plan.cycles)


def plan_direct(
    output: Sequence[int], window: Sequence[int], depth: int, target: Target, widest: float = inf
) -> Plan:
    """For a result of shape (*batch, *positions, channels), from `depth` input channels."""
    *outer, width, channels = output
    return plan_product(Product(prod(outer), width, prod(window) * depth, channels), target, widest)


def plan_winograd(
    output: Sequence[int], window: Sequence[int], strides: Sequence[int], depth: int, target: Target
) -> Plan | None:
    """The best patch for a result of shape (batch, height, width, channels), if any can be used."""
    batch, height, width, channels = output

    def plan(patch: tuple[int, ...]) -> Plan:
        down, across = map(filtering, patch, window, strides)
        points = down.products * across.products
        patches = batch * ceil_div(height, patch[0]) * ceil_div(width, patch[1])
        each = plan_product(Product(1, patches, depth, channels), target)
        # The transforms are bound by their loads and stores.
        inward = ceil_div(depth, target.lanes) * 1.7 * (down.span * across.span + points)
        outward = ceil_div(channels, target.lanes) * 3 * points
        return Plan(points * each.cycles + patches * (inward + outward), each.tile, patch)

    patches = product(range(1, LARGEST_PATCH + 1), repeat=2)
    plans = [plan(patch) for patch in patches if all(map(can_filter, patch, window, strides))]
    return min(plans, key=lambda plan: plan.cycles, default=None)


def copy_cycles(elements: int) -> float:
    """To write a tensor out and read it back, beyond the second-level cache."""
    return 2 * 4 * elements / L3_BYTES_PER_CYCLE
