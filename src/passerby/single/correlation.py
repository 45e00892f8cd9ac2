"""A correlation filter that is confined to the target's box (after Galoogahi et al., BACF, and Li et al., STRCF).

With x a running mean of the target's views, it minimises ‖x ⋆ f − y‖² + inertia·‖f − f_before‖² by two rounds of ADMM.
"""

import numpy as np
from scipy import fft

from passerby.appearance.cells import CELL_PX, HOG_CHANNELS, describe_cells
from passerby.single.settings import FilterSettings
from passerby.tables import Array

_PENALTIES = (1.0, 10.0)
_SUPPORT_SHARE = 0.9


class CorrelationFilter:
    """Works on square views. A response has a value for each cell, with no shift at [cells // 2, cells // 2]."""

    def __init__(self, view: Array, box_px: Array, settings: FilterSettings) -> None:
        self._settings, cells = settings, settings.window_cells
        taper, shifts = np.hanning(cells + 2)[1:-1], np.arange(cells) - cells // 2
        peak = np.exp(-0.5 * np.square(shifts * settings.window_sizes / cells / settings.peak_sizes))
        self._taper = np.outer(taper, taper).astype(np.float32)
        self._wanted = fft.rfft2(np.outer(peak, peak).astype(np.float32))
        # The filter is convolved with the view, so it lies mirrored about the middle.
        self._from_middle = np.abs(-shifts % cells - (cells - 1) / 2)
        self._template = self._spectrum(view)
        self._filter = self._solved(np.zeros_like(self._template), 0.0, box_px)

    def respond(self, view: Array) -> Array:
        return fft.irfft2((self._filter * self._spectrum(view)).sum(axis=0), self._taper.shape)

    def learn(self, view: Array, box_px: Array) -> None:
        """Take in a view that is centred on a box of that width and height."""
        self._template += self._settings.template_rate * (self._spectrum(view) - self._template)
        self._filter = self._solved(self._filter, self._settings.inertia, box_px)

    def _spectrum(self, view: Array) -> Array:
        features = describe_cells(view[None])[0]
        features[HOG_CHANNELS:] -= features[HOG_CHANNELS:].mean(axis=(1, 2), keepdims=True)
        for part, gain in ((features[:HOG_CHANNELS], 1.0), (features[HOG_CHANNELS:], self._settings.colour_gain)):
            part *= self._taper * np.float32(gain / np.sqrt(np.square(part).mean() + 1e-3))
        return fft.rfft2(features)

    def _solved(self, before: Array, inertia: float, box_px: Array) -> Array:
        template, mirrored, kept = self._template, self._template.conj(), inertia * before
        energy = (template * mirrored).real.sum(axis=0)

        def fitted(pull: Array, penalty: float) -> Array:
            """The unconfined solution nearest to a prior, by the Sherman-Morrison formula at each frequency."""
            prior = pull * np.float32(1 / (penalty + inertia))
            miss = self._wanted - (prior * template).sum(axis=0)
            return prior + mirrored * (miss / (energy + np.float32(self._taper.size * (penalty + inertia))))

        across, down = (np.clip(side / 2 + 0.5 - self._from_middle, 0, 1) for side in _SUPPORT_SHARE * box_px / CELL_PX)
        free = fitted(kept, _PENALTIES[0])
        confined = fft.rfft2(fft.irfft2(free, self._taper.shape) * np.outer(down, across).astype(np.float32))
        return fitted(kept + sum(_PENALTIES) * confined - _PENALTIES[0] * free, _PENALTIES[1])


def peak_of(response: Array) -> Array:
    """The highest point's shift from the middle, as (x, y) in cells to a fraction."""
    row, column = np.unravel_index(np.argmax(response), response.shape)
    return np.array([summit(response[row], int(column)), summit(response[:, column], int(row))]) - len(response) // 2


def summit(values: Array, highest: int) -> float:
    """The top of the parabola through the highest value and its neighbours."""
    if not 0 < highest < len(values) - 1:
        return float(highest)
    left, middle, right = values[highest - 1 : highest + 2].tolist()
    return highest + 0.5 * (right - left) / max(2 * middle - left - right, 1e-9)
