"""Lists of points as users type them, and what lies inside a polygon."""

import re

import numpy as np

from passerby.limits import MAX_COORDINATE_PX
from passerby.tables import Array


def typed_numbers(given: object) -> Array:
    """The numbers of a text or of nested lists, end to end. None at all if one is no coordinate."""
    try:
        values = np.array(re.findall(r"[^\s,;()\[\]]+", given) if isinstance(given, str) else given, float).ravel()
    except (TypeError, ValueError):
        return np.empty(0)
    return values if (np.abs(values) <= MAX_COORDINATE_PX).all() else np.empty(0)


def as_polygon(given: object) -> Array | None:
    """From x, y, width and height, or from the x and y of three corners or more."""
    values = typed_numbers(given)
    if len(values) == 4 and (values[2:] > 0).all():
        return values[:2] + values[2:] * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    return values.reshape(-1, 2) if len(values) >= 6 and len(values) % 2 == 0 else None


def inside(points: Array, polygon: Array) -> Array:
    """Whether a ray to the right of each point crosses an odd number of sides."""
    (x, y), odd = points.T, np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return odd
