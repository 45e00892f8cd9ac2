"""Anisotropic mean shift on a kernel-weighted colour histogram (Khan, Gu and Backhouse, 2011)."""

import numpy as np

from passerby.appearance.histograms import colour_bins, histogram
from passerby.appearance.view import View
from passerby.tables import Array

_MOST_ROUNDS = 10
_SETTLED_PX = 0.3
_ELLIPSE_VARIANCE = 0.25
"""Of the points of a unit disc, along any axis."""


class Colours:
    """A view's pixels. A kernel is a centre and a bandwidth matrix, in the picture's pixels."""

    def __init__(self, view: View) -> None:
        rows, columns = np.indices(view.image.shape[:2]).reshape(2, -1) + 0.5
        self._bins, self._points = colour_bins(view.image).ravel(), view.outward(np.column_stack([columns, rows]))

    def histogram(self, centre: Array, bandwidth: Array) -> Array:
        inside, weight = self._kernel(centre, bandwidth)
        return histogram(self._bins[inside], weight)

    def climb(self, reference: Array, centre: Array, bandwidth: Array, rate: float) -> tuple[Array, Array]:
        """The nearest mode, and the bandwidth moved at that rate toward the weighted scatter of the pixels there."""
        scatter = bandwidth
        for _ in range(_MOST_ROUNDS):
            inside, kernel = self._kernel(centre, bandwidth)
            bins, points = self._bins[inside], self._points[inside]
            weight = np.sqrt(reference[bins] / histogram(bins, kernel)[bins])
            if weight.sum() <= 0:
                break
            step = weight @ points / weight.sum() - centre
            centre = centre + step
            scatter = (weight * (points - centre).T) @ (points - centre) / weight.sum() / _ELLIPSE_VARIANCE
            if np.abs(step).max() < _SETTLED_PX:
                break
        return centre, (1 - rate) * bandwidth + rate * scatter + 1e-6 * np.eye(2)

    def _kernel(self, centre: Array, bandwidth: Array) -> tuple[Array, Array]:
        """The pixels in the ellipse, and their Epanechnikov weights."""
        offsets = self._points - centre
        distance = np.einsum("ni,ni->n", offsets @ np.linalg.inv(bandwidth), offsets)
        inside = np.flatnonzero(distance < 1)
        return inside, 1 - distance[inside]


def inscribed_bandwidth(size: Array) -> Array:
    return np.diag(np.square(size / 2))
