"""Random ferns on 11×11 patches, with a histogram of displacements in each leaf (Wang, §5.3.2 and §5.3.3)."""

import cv2
import numpy as np

from passerby.compiled import kernel
from passerby.tables import Array

FERNS, PATCH_PX = 10, 11
CELL_PX, CELLS = 4, 17
"""The displacement histogram is CELLS × CELLS, with no displacement in the middle."""
VOTES = 9
_TESTS = 7
_DIRECTIONS = 9
_CHANNELS = 6 + _DIRECTIONS
_MOST_THRESHOLD = 10


def channels(image: Array) -> Array:
    """Intensity, R, G, B, the two gradients and 9 HOG bins, with a border of half a patch."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(dx, dy)
    direction = (angle * (_DIRECTIONS / np.pi)).astype(np.uint8) % _DIRECTIONS
    hog = cv2.blur(strength[..., None] * (direction[..., None] == np.arange(_DIRECTIONS)), (3, 3))
    planes = grey, *image.transpose(2, 0, 1), np.abs(dx), np.abs(dy), *(3 * hog).transpose(2, 0, 1)
    return np.pad(np.array(planes, np.float32), [(0, 0), *[(PATCH_PX // 2,) * 2] * 2], "edge")


class Ferns:
    def __init__(self, random: np.random.Generator) -> None:
        places = random.integers(PATCH_PX, size=(FERNS, _TESTS, 4))
        self._tests = np.dstack([places, random.integers(_CHANNELS, size=(FERNS, _TESTS))])
        self._thresholds = random.uniform(0, _MOST_THRESHOLD, (FERNS, _TESTS)).astype(np.float32)
        self._counts = np.zeros((2, FERNS, 2**_TESTS), np.float32)
        self._displacements = np.zeros((FERNS, 2**_TESTS, CELLS**2), np.float32)

    def leaves(self, image: Array) -> Array:
        """(height, width, 10): the leaves of the patch around each pixel (5.3)."""
        return _leaves(channels(image), self._tests, self._thresholds)

    def age(self, kept: float) -> None:
        self._counts *= kept
        self._displacements *= kept

    def learn(self, leaves: Array, positive: Array, negative: Array, centre: Array) -> None:
        """Count the patches, with each pixel's weight as the target's and as the background's."""
        _count(leaves, positive, negative, centre[0], centre[1], self._counts, self._displacements)

    def log_ratio(self, leaves: Array) -> Array:
        """log P(F | target) / P(F | background) for each patch (5.4, 5.5)."""
        likelihood = (self._counts + 1) / (self._counts + 1).sum(axis=2, keepdims=True)
        return np.log(likelihood[1] / likelihood[0])[np.arange(FERNS), leaves].sum(axis=2)

    def displacements(self, leaves: Array) -> Array:
        """(n, 9, 2): the likeliest displacements to the centroid, as x and y, for the leaves (n, 10) of patches."""
        down, across = np.divmod(_likeliest(leaves, self._displacements), CELLS)
        return (np.stack([across, down], axis=-1) - CELLS // 2) * CELL_PX


@kernel
def _leaves(stack: Array, tests: Array, thresholds: Array) -> Array:
    leaves = np.zeros((FERNS, stack.shape[1] - PATCH_PX + 1, stack.shape[2] - PATCH_PX + 1), np.uint8)
    for fern in range(FERNS):
        for bit in range(_TESTS):
            y1, x1, y2, x2, channel = tests[fern, bit]
            threshold, value = thresholds[fern, bit], np.uint8(1 << bit)
            for y in range(leaves.shape[1]):
                one, other, out = stack[channel, y + y1, x1:], stack[channel, y + y2, x2:], leaves[fern, y]
                for x in range(len(out)):
                    out[x] |= value if one[x] - other[x] > threshold else np.uint8(0)
    return np.ascontiguousarray(leaves.transpose(1, 2, 0))


@kernel
def _count(leaves: Array, positive: Array, negative: Array, cx: float, cy: float, counts: Array, moves: Array) -> None:
    for y in range(leaves.shape[0]):
        for x in range(leaves.shape[1]):
            across, down = round((cx - x - 0.5) / CELL_PX) + CELLS // 2, round((cy - y - 0.5) / CELL_PX) + CELLS // 2
            for fern in range(FERNS):
                leaf = leaves[y, x, fern]
                counts[0, fern, leaf] += negative[y, x]
                counts[1, fern, leaf] += positive[y, x]
                if positive[y, x] > 0 and 0 <= across < CELLS and 0 <= down < CELLS:
                    moves[fern, leaf, down * CELLS + across] += positive[y, x]


@kernel
def _likeliest(leaves: Array, moves: Array) -> Array:
    """The ferns' histograms, which start at 1 in every cell, are multiplied."""
    best, product = np.empty((len(leaves), VOTES), np.int64), np.empty(CELLS**2, np.float32)
    for n in range(len(leaves)):
        product.fill(1)
        for fern in range(FERNS):
            counts = moves[fern, leaves[n, fern]]
            for cell in range(CELLS**2):
                product[cell] *= np.float32(1) + counts[cell]
        for rank in range(VOTES):
            top, highest = 0, np.float32(0)
            for cell in range(CELLS**2):
                if product[cell] > highest:
                    top, highest = cell, product[cell]
            best[n, rank], product[top] = top, 0
    return best
