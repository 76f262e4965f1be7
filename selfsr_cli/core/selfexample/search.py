"""Approximate nearest neighbours: examples and queries go down one tree, and each leaf is searched exactly.

The tree is never stored. Each node halves its examples along their main direction in the first 16 features, and hands
both halves on with their queries, depth first, so that the work soon fits the cache.
"""

from typing import NamedTuple

import numpy as np

from selfsr_cli.core.simd.jit import compiled, inlined
from selfsr_cli.core.simd.lanes import (
    CAN_COMPRESS,
    WIDTH,
    Array,
    Fixed,
    Lanes,
    aligned,
    bits_below,
    fixed,
    greater_key,
    index_bits,
    keyed,
    lesser_key,
    load,
    padded,
    scalars,
    splat,
    stack,
    store,
    store_chosen,
    total,
    totals,
    transpose,
)

LARGEST_LEAF = 4096  # an example's index takes the low 12 bits of its distance, at most
_DEEPEST = 256  # a child has at most 7/8 of its parent's examples, so this is deep enough for 2^32 of them


class Neighbours(NamedTuple):
    """Column i belongs to query `order[i]`, nearest first. Columns are padded with zeros to whole vectors."""

    order: Array
    examples: Array  # (k, columns) of indices
    distances: Array  # (k, columns), squared


def find_neighbours(examples: Array, queries: Array, dimensions: int, k: int, leaf: int) -> Neighbours:
    """The `k` nearest of about `leaf` candidates, by the first `dimensions` features. Needs `k` examples or more."""
    count = len(queries)
    columns = padded(count) + WIDTH
    found = Neighbours(np.arange(count, dtype=np.uint32), aligned(k, columns, dtype=np.uint32), aligned(k, columns))
    members = np.arange(len(examples), dtype=np.uint32)
    spare = np.empty(max(count, len(examples)), np.uint32)
    _search(
        examples, members, queries, leaf, fixed(k), fixed(dimensions), spare, np.empty((_DEEPEST, 2), np.intp), *found
    )
    found.examples[:, count:] = found.distances[:, count:] = 0
    return found


@inlined
def into_lanes(vectors: Array, rows: Array, first: int, columns: Lanes) -> None:
    """Gather rows `rows[first:first + 16]` of `vectors`, one in each lane; the last is repeated if they run out."""
    for v in range(0, len(columns), WIDTH):
        for lane in range(WIDTH):
            columns[v + lane] = load(vectors, rows[np.uintp(min(first + lane, len(rows) - 1))] * vectors.shape[1] + v)
        transpose(columns, v)


@inlined
def keep_smallest(best: Lanes, key: Lanes) -> None:
    """Insert `key` into the sorted `best` in every lane, dropping the largest."""
    for rank in range(len(best)):
        best[rank], key = lesser_key(best[rank], key), greater_key(best[rank], key)


@compiled
def _main_direction(features: Array, members: Array) -> tuple[Lanes, float]:
    """The first principal axis of 16 of the `members`, by power iteration, and their mean along it."""
    sample, products, along = stack((WIDTH,)), stack((WIDTH,)), stack((1,))
    mean = splat(0)
    for i in range(WIDTH):
        sample[i] = load(features, members[(2 * i + 1) * len(members) // (2 * WIDTH)] * features.shape[1])
        mean += sample[i] * (1 / WIDTH)
    for i in range(WIDTH):
        sample[i] -= mean
    direction = sample[0] - sample[WIDTH // 2]
    for _ in range(3):
        for i in range(WIDTH):
            products[i] = sample[i] * direction
        along[0] = totals(products)
        direction = splat(0)
        for i in range(WIDTH):
            direction += sample[i] * scalars(along)[i]
        direction *= np.float32(1) / (np.sqrt(total(direction * direction)) + np.float32(1e-6))
    return direction, total(mean * direction)


@compiled
def _partition(
    features: Array, dimensions: Fixed, members: Array, direction: Lanes, threshold: float, spare: Array
) -> int:
    """Move the members below `threshold` to the front, keeping their order and without branches; count them."""
    products, rows, count = stack((WIDTH,)), (len(dimensions) + WIDTH - 1) // WIDTH * WIDTH, len(members)
    below, whole = 0, count // WIDTH * WIDTH * CAN_COMPRESS
    for first in range(0, whole, WIDTH):
        for lane in range(WIDTH):
            products[lane] = load(features, members[np.uintp(first + lane)] * rows) * direction
        block, bits = load(members, first), bits_below(totals(products), threshold)
        store_chosen(spare, first - below, block, ~bits)
        below = store_chosen(members, below, block, bits)
    for first in range(whole, count, WIDTH):  # one by one, since the members that follow are another node's
        for lane in range(WIDTH):
            products[lane] = load(features, members[np.uintp(min(first + lane, count - 1))] * rows) * direction
        bits = bits_below(totals(products), threshold)
        for index in range(first, min(first + WIDTH, count)):
            members[np.uintp(below)] = spare[np.uintp(index - below)] = members[np.uintp(index)]
            below, bits = below + (bits & 1), bits >> 1
    above = count - below
    for first in range(0, above - WIDTH + 1, WIDTH):
        store(members, below + first, load(spare, first))
    for index in range(above // WIDTH * WIDTH, above):
        members[np.uintp(below + index)] = spare[np.uintp(index)]
    return below


@compiled
def _search_leaf(
    examples: Array, members: Array, queries: Array, start: int, stop: int, k: Fixed, dimensions: Fixed,
    order: Array, nearest: Array, distances: Array,
) -> None:  # fmt: skip
    """Compare 16 queries at a time with each member. The last block spills into the columns after `stop`."""
    width = (len(dimensions) + WIDTH - 1) // WIDTH * WIDTH
    query, best = stack((width,)), stack((len(k),))
    values = examples.reshape(-1)
    mask = 1
    while mask < len(members) - 1:
        mask = 2 * mask + 1
    for first in range(start, stop, WIDTH):
        into_lanes(queries, order, first, query)
        for rank in range(len(k)):
            best[rank] = splat(1e30)
        for i in range(len(members)):
            row = np.uintp(members[i] * examples.shape[1])
            even, odd = splat(1e-3), splat(0)  # a key must not be denormal
            for f in range(len(dimensions)):
                difference = query[f] - values[row + np.uintp(f)]
                even, odd = odd, even + difference * difference
            keep_smallest(best, keyed(even + odd, mask, i))
        for rank in range(len(k)):
            store(distances, rank * nearest.shape[1] + first, best[rank])
            store(nearest, rank * nearest.shape[1] + first, index_bits(best[rank], mask))
    for rank in range(len(k)):
        for column in range(np.uintp(start), np.uintp(stop)):
            nearest[rank, column] = members[nearest[rank, column]]


@compiled
def _search(
    examples: Array, members: Array, queries: Array, leaf: int, k: Fixed, dimensions: Fixed, spare: Array, ends: Array,
    order: Array, nearest: Array, distances: Array,
) -> None:  # fmt: skip
    """Visit the leaves from left to right. `ends` holds where the open nodes' members and queries stop."""
    start = first = depth = 0
    ends[0, 0], ends[0, 1] = len(members), len(order)
    while depth >= 0:
        stop, last = ends[depth, 0], ends[depth, 1]
        node, size = members[start:stop], stop - start
        # Splitting costs more than it saves once the queries fit one vector.
        is_leaf = size <= max(leaf, 2 * len(k)) or (last - first <= WIDTH and size <= LARGEST_LEAF)
        if is_leaf or first == last:
            _search_leaf(examples, node, queries, first, last, k, dimensions, order, nearest, distances)
            start, first, depth = stop, last, depth - 1
        else:
            direction, threshold = _main_direction(examples, node)
            below = _partition(examples, dimensions, node, direction, threshold, spare)
            least = max(len(k), size // 8)  # outliers or identical patches must not leave a side too small
            depth += 1
            ends[depth, 0] = start + min(max(below, least), size - least)
            ends[depth, 1] = first + _partition(queries, dimensions, order[first:last], direction, threshold, spare)
