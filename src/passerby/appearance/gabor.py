"""Gabor wavelet features of small grey pictures, as Yun and Gu (2012) take them."""

from functools import cache

import numpy as np
from scipy import fft

from passerby.tables import Array

SIDE_PX = 32
_STRIDE, _BANDS, _ORIENTATIONS, _OCTAVES = 4, 3, 8, 1.5
_PADDING_PX = 8
_HIGHEST_CYCLES_PER_PX = 0.34
"""The finest wavelets then fall to half at the highest frequency that a picture can hold."""


def describe_gabor(pictures: Array) -> Array:
    """(n, 1600) for (n, 32, 32): the magnitudes of 24 wavelets and of the DC term, at every fourth pixel."""
    # Boosting magnifies the least difference, so single precision would give each machine its own model.
    padded = np.pad(pictures.astype(float), [(0, 0), *[(_PADDING_PX, _PADDING_PX)] * 2], "reflect")
    side = padded.shape[1] // _STRIDE
    filtered = fft.fft2(np.roll(padded, -(_STRIDE // 2), axis=(1, 2)))[:, None] * _bank()
    # Folding a spectrum samples its picture, so only the pixels that are kept are transformed back.
    folded = filtered.reshape(len(padded), -1, _STRIDE, side, _STRIDE, side).mean(axis=(2, 4))
    inner = slice(_PADDING_PX // _STRIDE, -_PADDING_PX // _STRIDE)
    return np.abs(fft.ifft2(folded)[..., inner, inner]).reshape(len(padded), -1)


@cache
def _bank() -> Array:
    """Frequency responses. Each is a Gaussian that falls to half over 1.5 octaves, where the next one takes over."""
    down, across = np.meshgrid(*[fft.fftfreq(SIDE_PX + 2 * _PADDING_PX)] * 2, indexing="ij")

    def bell(centre: float, angle: float, half_width: float) -> Array:
        distance = np.hypot(across - centre * np.cos(angle), down - centre * np.sin(angle))
        return 0.5 ** (distance / half_width) ** 2

    ratio, filters = 2**_OCTAVES, []
    for centre in _HIGHEST_CYCLES_PER_PX / ratio ** np.arange(_BANDS):
        half_width = centre * (ratio - 1) / (ratio + 1)
        for angle in np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS:
            wavelet = bell(centre, angle, half_width)
            filters.append(wavelet - wavelet[0, 0] * bell(0, 0, half_width))  # blind to brightness
    return np.array([*filters, bell(0, 0, centre - half_width)])
