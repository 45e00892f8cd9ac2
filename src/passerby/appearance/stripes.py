"""The default method's features: Lab histograms of horizontal stripes, weighted toward the box's middle."""

import math

import cv2
import numpy as np

from passerby.appearance.patches import PATCH_HEIGHT, PATCH_WIDTH
from passerby.compiled import kernel
from passerby.tables import Array

_STRIPES, BINS = 6, 8


def _bin_places() -> Array:
    """Where each 8-bit value of L, a and b falls among the bins. Clothes are mostly dull, so bins crowd near grey."""
    values = np.arange(256.0)
    chroma = 0.5 + 0.5 * np.tanh((values - 128) / 20)
    return np.stack([(values / 255) ** 0.75, chroma, chroma]) * (BINS - 1.001)


BIN_PLACES = _bin_places()
_COLUMN_WEIGHTS = np.exp(-0.5 * (np.linspace(-1, 1, PATCH_WIDTH) / 0.4) ** 2)


def describe_stripes(patches: Array) -> Array:
    """(n, 144) bytes: the square roots of the histograms."""
    lab = cv2.cvtColor(patches.reshape(-1, PATCH_WIDTH, 3), cv2.COLOR_RGB2Lab).reshape(patches.shape)
    return _histograms(lab, BIN_PLACES, _COLUMN_WEIGHTS / _COLUMN_WEIGHTS.sum())


@kernel
def _histograms(lab: Array, places: Array, column_weights: Array) -> Array:
    features = np.empty((len(lab), _STRIPES * 3 * BINS), np.uint8)
    counts, rows = np.empty(features.shape[1]), PATCH_HEIGHT // _STRIPES
    for n in range(len(lab)):
        counts.fill(0.0)
        for y in range(_STRIPES * rows):
            for x in range(PATCH_WIDTH):
                for channel in range(3):
                    place = places[channel, lab[n, y + 2, x, channel]]
                    at, share = (y // rows * 3 + channel) * BINS + int(place), place - int(place)
                    counts[at] += column_weights[x] * (1 - share)
                    counts[at + 1] += column_weights[x] * share
        for k in range(len(counts)):
            features[n, k] = int(255 * math.sqrt(counts[k] / rows))
    return features
