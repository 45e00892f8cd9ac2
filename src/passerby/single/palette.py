"""Which colours are the target's and which its surroundings'. This holds however the target bends."""

import cv2
import numpy as np

from passerby.appearance.histograms import colour_bins, histogram
from passerby.appearance.view import View
from passerby.single.target import size_of
from passerby.tables import Array

_LEVELS = 16
_CORE, _SURROUND_SIZES = 0.8, 1.5


class Palette:
    def __init__(self, view: View, centre: Array, size: Array) -> None:
        self._counts = self._histograms(view, centre, size)

    def learn(self, view: View, centre: Array, size: Array, rate: float) -> None:
        self._counts += rate * (self._histograms(view, centre, size) - self._counts)

    def likelihood(self, view: View) -> Array:
        """For each pixel, the target's share of its colour (Wang, 2.7)."""
        target, background = self._counts
        return (target / (target + background + 1e-4)).astype(np.float32)[colour_bins(view.image, _LEVELS)]

    def respond(self, view: View, size: Array, cells: int) -> Array:
        """The mean likelihood of a box at each place of a correlation filter's response."""
        width, height = np.maximum(np.round(size / view.step / 2).astype(int) * 2, 2).tolist()
        step = len(view.image) // cells
        return cv2.blur(self.likelihood(view), (width, height), borderType=cv2.BORDER_CONSTANT)[::step, ::step]

    @staticmethod
    def _histograms(view: View, centre: Array, size: Array) -> Array:
        bins = colour_bins(view.image, _LEVELS)
        around = view.mask(centre, size + _SURROUND_SIZES * size_of(size)) & ~view.mask(centre, size)
        return np.array([histogram(bins[mask], levels=_LEVELS) for mask in (view.mask(centre, _CORE * size), around)])
