"""The thesis's 21 regions, each with a colour histogram and a HOG feature (Wang, §3.5.1).

A box is a grid of 8 by 4 cells, and a region is any 2 by 2 of them. Only the cells are stored.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from passerby.appearance.patches import PATCH_HEIGHT, PATCH_WIDTH
from passerby.compiled import kernel
from passerby.tables import Array

ROWS, COLUMNS, REGIONS = 8, 4, 21
ESTIMATORS = 2 * REGIONS
_COLOUR_BINS, _ANGLE_BINS = 24, 8
_CELL_PX = PATCH_HEIGHT // ROWS
FEATURE_LENGTH = ROWS * COLUMNS * (_COLOUR_BINS + _ANGLE_BINS)
_MOST_HIDDEN = 0.3


@kernel
def describe_regions(patches: Array) -> Array:
    """(n, 1024) bytes. Each cell has 8 bins for each of R, G and B, and 8 of gradient direction, all of 4 bits."""
    features = np.empty((len(patches), FEATURE_LENGTH), np.uint8)
    sums, bins = np.empty(FEATURE_LENGTH), _COLOUR_BINS + _ANGLE_BINS
    for n in range(len(patches)):
        sums.fill(0.0)
        for y in range(PATCH_HEIGHT):
            for x in range(PATCH_WIDTH):
                cell, across, down = (y // _CELL_PX * COLUMNS + x // _CELL_PX) * bins, 0.0, 0.0
                for c in range(3):
                    sums[cell + 8 * c + patches[n, y, x, c] // 32] += 1
                    across += float(patches[n, y, min(x + 1, PATCH_WIDTH - 1), c]) - patches[n, y, max(x - 1, 0), c]
                    down += float(patches[n, min(y + 1, PATCH_HEIGHT - 1), x, c]) - patches[n, max(y - 1, 0), x, c]
                angle = int((math.atan2(down, across) / math.pi + 1) * _ANGLE_BINS + 0.5) % _ANGLE_BINS
                sums[cell + _COLOUR_BINS + angle] += math.sqrt(across * across + down * down)
        strongest = 1.0
        for k in range(FEATURE_LENGTH):
            if k % bins >= _COLOUR_BINS:
                strongest = max(strongest, sums[k])
        for k in range(FEATURE_LENGTH):
            features[n, k] = int(
                15 * math.sqrt(sums[k] / (_CELL_PX**2 if k % bins < _COLOUR_BINS else strongest)) + 0.5
            )
    return features


def region_features(stored: Array) -> Array:
    """(n, 42, 32): each estimator's histogram, centred and of length 1, so that a dot product is a correlation."""
    cells = np.square(stored.reshape(-1, ROWS, COLUMNS, _COLOUR_BINS + _ANGLE_BINS), dtype=np.float32)
    quarters = [
        cells[:, y : y + ROWS - 1, x : x + COLUMNS - 1].reshape(len(cells), REGIONS, -1) for y in (0, 1) for x in (0, 1)
    ]
    colour = np.sum([quarter[..., :_COLOUR_BINS] for quarter in quarters], axis=0)
    edges = np.concatenate([quarter[..., _COLOUR_BINS:] for quarter in quarters], axis=2)
    features = np.zeros((len(cells), ESTIMATORS, edges.shape[2]), np.float32)
    features[:, :REGIONS, :_COLOUR_BINS] = colour - colour.mean(axis=2, keepdims=True)
    features[:, REGIONS:] = edges - edges.mean(axis=2, keepdims=True)
    return features / (np.linalg.norm(features, axis=2, keepdims=True) + 1e-6)


def visible_estimators(hidden_cells: Array) -> Array:
    """(n, 42): the thesis's v, which is false for a region that is over 30% hidden."""
    hidden = sliding_window_view(hidden_cells, (2, 2), axis=(1, 2)).mean(axis=(3, 4)).reshape(-1, REGIONS)
    return np.tile(hidden <= _MOST_HIDDEN, 2)
