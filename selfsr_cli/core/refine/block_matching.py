"""Groups of similar patches within one plane, found by exact search around each patch of a regular grid."""

import numpy as np

from selfsr_cli.core.frame import Plane
from selfsr_cli.core.selfexample.search import keep_smallest
from selfsr_cli.core.settings import RefinementSettings
from selfsr_cli.core.simd.jit import compiled
from selfsr_cli.core.simd.lanes import (
    WIDTH,
    Array,
    Fixed,
    fixed,
    index_bits,
    keyed,
    load,
    padded,
    splat,
    stack,
    store,
)

_SPAN_BITS = 6
_SPAN = 2**_SPAN_BITS  # a key holds the shift as down x 64 + across


def find_groups(plane: Plane, border: int, size: int, phase: int, settings: RefinementSettings) -> Array:
    """Flat corners, (members, groups), of groups that cover `plane` but for a `border` of radius + size or more."""
    stride, radius = settings.stride, settings.radius
    height, width = plane.shape
    shifts = phase * (stride // 2), phase * (stride // 2) + phase // 2
    rows, columns = (
        np.arange(border - shift % stride, side - border - size + stride, stride)
        for shift, side in zip(shifts, plane.shape, strict=True)
    )
    # Sorting the columns by their remainder puts the same pixel of 16 successive patches side by side.
    combed = np.zeros((height, stride, width // stride + WIDTH + 1), np.float32)
    for remainder in range(stride):
        part = plane[:, remainder::stride]
        combed[:, remainder, : part.shape[1]] = part
    moves = np.empty((settings.members, len(rows), padded(len(columns))), np.int32)
    _match(combed, rows, columns[0], radius, fixed(stride), fixed(size), fixed(settings.members), moves)
    moves = moves[..., : len(columns)]
    origins = ((rows[:, None] - radius) * width + columns - radius).astype(np.int32)
    corners = moves + (moves >> _SPAN_BITS) * (width - _SPAN) + origins
    return np.asarray(corners.reshape(settings.members, -1).view(np.uint32))


@compiled
def _match(
    combed: Array, rows: Array, left: int, radius: int, stride: Fixed, size: Fixed, members: Fixed, moves: Array
) -> None:
    """Try every shift on 16 patches of a row at a time. A patch is the first member of its own group."""
    side, length, reach = len(size), combed.shape[2], 2 * radius + len(size)
    pitch = len(stride) * length
    patch, best = stack((side, side)), stack((len(members),))
    columns = stack((side, reach))  # a ring of the window's columns: each is read often, and here it is aligned
    for row in range(len(rows)):
        for first in range(0, moves.shape[2], WIDTH):
            for j in range(side):
                x = left + j
                top = rows[row] * pitch + x % len(stride) * length + x // len(stride) + first
                for i in range(side):
                    patch[j, i] = load(combed, top + i * pitch)
            for rank in range(len(members)):
                best[rank] = splat(1e30)
            for column in range(reach):
                x, across = left + column - radius, column - side + 1
                top = (rows[row] - radius) * pitch + x % len(stride) * length + x // len(stride) + first
                for i in range(reach):
                    columns[np.uintp(column % side), np.uintp(i)] = load(combed, top + i * pitch)
                for down in range(2 * radius + 1 if across >= 0 else 0):
                    distance = splat(1e-3 if across == down == radius else 2e-3)  # which breaks ties
                    for j in range(side):
                        line = splat(0)
                        for i in range(side):
                            difference = columns[np.uintp((across + j) % side), np.uintp(down + i)] - patch[j, i]
                            line += difference * difference
                        distance += line
                    keep_smallest(best, keyed(distance, _SPAN**2 - 1, down * _SPAN + across))
            for rank in range(len(members)):
                store(moves, (rank * len(rows) + row) * moves.shape[2] + first, index_bits(best[rank], _SPAN**2 - 1))
