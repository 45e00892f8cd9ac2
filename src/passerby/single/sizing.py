"""A one-dimensional correlation filter over stretched copies of a box (after Danelljan et al., DSST, 2014)."""

import numpy as np
from scipy import fft

from passerby.appearance.cells import CELL_PX, HOG_CHANNELS, describe_cells
from passerby.appearance.patches import cut_patch
from passerby.appearance.view import View
from passerby.boxes import from_centre_and_size
from passerby.single.correlation import summit
from passerby.single.target import size_of
from passerby.tables import Array

_COPIES = 11
_SPACING = 2.0
_PATCH_CELLS = 32
_CONTEXT = 1.15
_RIDGE = 0.01


class SizeFilter:
    """`step` is how the logarithms of width and height change along the filter's axis."""

    def __init__(self, size: Array, step: Array, rate: float) -> None:
        self._step, self._rate = step * _SPACING, rate
        cells = np.clip(np.round(size / size_of(size) * np.sqrt(_PATCH_CELLS)), 2, 16).astype(int)
        self._pixels = CELL_PX * int(cells[0]), CELL_PX * int(cells[1])
        self._places = np.arange(_COPIES) - _COPIES // 2
        self._taper = np.hanning(_COPIES + 2)[1:-1, None].astype(np.float32)
        self._wanted = fft.rfft(np.exp(-0.5 * np.square(self._places / 0.75)).astype(np.float32))[:, None]
        self._numerator: Array | None = None
        self._denominator = np.zeros(len(self._wanted))

    def resized(self, image: Array, centre: Array, size: Array, learn: bool) -> Array:
        """The size that fits best; and the filter learns from it."""
        spectrum, shift = self._spectrum(image, centre, size), 0.0
        if self._numerator is not None:
            response = fft.irfft((self._numerator * spectrum).sum(axis=1) / (self._denominator + _RIDGE), _COPIES)
            shift = summit(response, int(np.argmax(response))) - _COPIES // 2 if response.max() > 1e-3 else 0.0
        if learn or self._numerator is None:
            wanted = self._wanted * np.exp(-2j * np.pi * shift * np.arange(len(self._wanted)) / _COPIES)[:, None]
            numerator, energy = wanted.astype(np.complex64) * spectrum.conj(), np.square(np.abs(spectrum)).sum(axis=1)
            rate, before = (1.0, numerator) if self._numerator is None else (self._rate, self._numerator)
            self._numerator = before + rate * (numerator - before)
            self._denominator += rate * (energy - self._denominator)
        return size * np.exp(shift * self._step)

    def _spectrum(self, image: Array, centre: Array, size: Array) -> Array:
        sizes = _CONTEXT * size * np.exp(self._places[:, None] * self._step)
        view = View.of(
            image, centre, sizes.max(axis=0), 1.3 * np.array(self._pixels) * sizes.max(axis=0) / (_CONTEXT * size)
        )
        boxes = from_centre_and_size(view.inward(centre[None]), sizes / view.step)
        features = describe_cells(np.array([cut_patch(view.image, box, self._pixels) for box in boxes]))[
            :, :HOG_CHANNELS
        ]
        return fft.rfft(features.reshape(_COPIES, -1) * self._taper, axis=0)
