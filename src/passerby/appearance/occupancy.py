"""The occupancy map: which parts of each box are hidden (Wang, §3.5.3)."""

import numpy as np

from passerby import boxes
from passerby.appearance.regions import COLUMNS, ROWS
from passerby.compiled import kernel
from passerby.tables import Array


def hidden_cells(frame: Array, corners: Array, solid: Array, rows: Array, size: tuple[float, float]) -> Array:
    """(len(rows), 8, 4): the hidden share of each cell of those rows' boxes.

    A cell is hidden by the picture's edge, or by a `solid` box whose feet are lower and so nearer the camera.
    """
    own, others = corners[rows], corners[solid]
    near, other, _ = boxes.overlaps(frame[rows], own, frame[solid], others, 0.0)
    in_front = others[other, 3] > own[near, 3]
    return _paint(own, near[in_front], others[other[in_front]], float(size[0]), float(size[1]))


@kernel
def _paint(own: Array, near: Array, covers: Array, width: float, height: float) -> Array:
    hidden, first = np.zeros((len(own), ROWS, COLUMNS), np.float32), 0
    for n in range(len(own)):
        end = first
        while end < len(near) and near[end] == n:
            end += 1
        for row in range(2 * ROWS):
            y = own[n, 1] + (row + 0.5) / (2 * ROWS) * (own[n, 3] - own[n, 1])
            for column in range(2 * COLUMNS):
                x = own[n, 0] + (column + 0.5) / (2 * COLUMNS) * (own[n, 2] - own[n, 0])
                covered = not (0 <= x <= width and 0 <= y <= height)
                for k in range(first, end):
                    covered |= covers[k, 0] < x < covers[k, 2] and covers[k, 1] < y < covers[k, 3]
                hidden[n, row // 2, column // 2] += 0.25 * covered
        first = end
    return hidden
