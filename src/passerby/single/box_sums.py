"""Sums of a map over boxes, from its integral image."""

import cv2
import numpy as np

from passerby.compiled import kernel, step
from passerby.tables import Array


def box_sums(values: Array, centres: Array, sizes: Array) -> Array:
    """For boxes (n, 2) and (n, 2), which may have fractional edges. Nothing is counted beyond the map."""
    return _sums(cv2.integral(values.astype(np.float32), sdepth=cv2.CV_64F), centres - sizes / 2, centres + sizes / 2)


@kernel
def _sums(integral: Array, low: Array, high: Array) -> Array:
    sums = np.empty(len(low))
    for n in range(len(low)):
        sums[n] = _up_to(integral, high[n, 0], high[n, 1]) + _up_to(integral, low[n, 0], low[n, 1])
        sums[n] -= _up_to(integral, low[n, 0], high[n, 1]) + _up_to(integral, high[n, 0], low[n, 1])
    return sums


@step
def _up_to(integral: Array, x: float, y: float) -> float:
    x, y = min(max(x, 0), integral.shape[1] - 1.000001), min(max(y, 0), integral.shape[0] - 1.000001)
    column, row = int(x), int(y)
    upper = integral[row, column] + (x - column) * (integral[row, column + 1] - integral[row, column])
    lower = integral[row + 1, column] + (x - column) * (integral[row + 1, column + 1] - integral[row + 1, column])
    return upper + (y - row) * (lower - upper)
