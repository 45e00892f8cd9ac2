"""Geometry of boxes. A box is a row of corners: left, top, right, bottom."""

import numpy as np
from numpy.typing import NDArray

from passerby.compiled import kernel
from passerby.limits import MAX_COORDINATE_PX

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def from_corner_and_size(boxes: Floats) -> Floats:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def from_centre_and_size(centre: Floats, size: Floats) -> Floats:
    return np.hstack([centre - size / 2, centre + size / 2])


def centres(corners: Floats) -> Floats:
    return (corners[:, :2] + corners[:, 2:]) / 2


def feet(corners: Floats) -> Floats:
    """The middle of each box's bottom."""
    return np.column_stack([(corners[:, 0] + corners[:, 2]) / 2, corners[:, 3]])


def widths(corners: Floats) -> Floats:
    return corners[:, 2] - corners[:, 0]


def heights(corners: Floats) -> Floats:
    return corners[:, 3] - corners[:, 1]


def areas(corners: Floats) -> Floats:
    return widths(corners) * heights(corners)


def shared_areas(one: Floats, other: Floats) -> Floats:
    """The area that boxes have in common, row by row. Either side may be a single box."""
    return (np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])).clip(0).prod(axis=-1)


def iou(one: Floats, other: Floats) -> Floats:
    """Row by row."""
    shared = shared_areas(one, other)
    return shared / (areas(one) + areas(other) - shared)


def lie_in_any(points: NDArray[np.floating], corners: Floats) -> NDArray[np.bool_]:
    """Whether each point (x, y) is inside one of the boxes."""
    inside = (points[:, None] > corners[:, :2]) & (points[:, None] < corners[:, 2:])
    return np.asarray(inside.all(axis=-1).any(axis=-1))


def first_fault(corners: Floats) -> tuple[int, str] | None:
    """The first row that is no box, and what is wrong with it."""
    if not np.abs(corners).max(initial=0) <= MAX_COORDINATE_PX:
        row = int(np.argmin((np.abs(corners) <= MAX_COORDINATE_PX).all(axis=1)))
        return row, f"has a coordinate that is not a number within ±{MAX_COORDINATE_PX:,} pixels"
    if (inverted := (widths(corners) < 0) | (heights(corners) < 0)).any():
        return int(np.argmax(inverted)), "has a negative width or height"
    return None


def reading_order(frame: Ints, corners: Floats) -> Ints:
    """The order by frame and then from left to right, which lets neighbours be found without trying all pairs."""
    left = np.round((corners[:, 0] + 4 * MAX_COORDINATE_PX) * 64).astype(np.int64)
    return np.argsort((frame << 30) + left, kind="stable")


@kernel
def overlaps(frame_a: Ints, a: Floats, frame_b: Ints, b: Floats, least_iou: float) -> tuple[Ints, Ints, Floats]:
    """Rows of `a`, rows of `b` and IoU of the pairs in one frame that overlap by more than `least_iou`.

    Both tables are in frame order. The search is linear in the boxes when they are in reading order.
    """
    # Running extremes bound the search whatever the order within a frame.
    right_so_far, left_from_here = b[:, 2].copy(), b[:, 0].copy()
    for j in range(1, len(b)):
        if frame_b[j] == frame_b[j - 1]:
            right_so_far[j] = max(right_so_far[j], right_so_far[j - 1])
        k = len(b) - 1 - j
        if frame_b[k] == frame_b[k + 1]:
            left_from_here[k] = min(left_from_here[k], left_from_here[k + 1])
    room = 4 * len(a) + 16
    while True:
        rows, columns, ious = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
        found = start = 0
        for i in range(len(a)):
            left, top, right, bottom = a[i, 0], a[i, 1], a[i, 2], a[i, 3]
            while start > 0 and frame_b[start - 1] == frame_a[i] and right_so_far[start - 1] > left:
                start -= 1
            while start < len(b) and (
                frame_b[start] < frame_a[i] or (frame_b[start] == frame_a[i] and right_so_far[start] <= left)
            ):
                start += 1
            j = start
            while j < len(b) and frame_b[j] == frame_a[i] and left_from_here[j] < right:
                wide = max(min(right, b[j, 2]) - max(left, b[j, 0]), 0.0)
                shared = wide * max(min(bottom, b[j, 3]) - max(top, b[j, 1]), 0.0)
                union = (right - left) * (bottom - top) + (b[j, 2] - b[j, 0]) * (b[j, 3] - b[j, 1]) - shared
                if shared > least_iou * union:
                    if found < room:
                        rows[found], columns[found], ious[found] = i, j, shared / union
                    found += 1
                j += 1
        if found <= room:
            return rows[:found], columns[:found], ious[:found]
        room = found
