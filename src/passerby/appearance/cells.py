"""Dense features for correlation filters: HOG as Felzenszwalb et al. define it, and colour, in cells of 4×4 pixels."""

import math

import numpy as np

from passerby.compiled import kernel, step
from passerby.tables import Array

CELL_PX = 4
HOG_CHANNELS, COLOUR_CHANNELS = 27, 8
_DIRECTIONS = 18
_MOST_SHARE = 0.2
_SLOPES = np.arange(-255, 256)
_DIRECTION_OF = (np.round(np.arctan2(_SLOPES[:, None], _SLOPES) / (2 * np.pi) * _DIRECTIONS) % _DIRECTIONS).astype(
    np.uint8
)


def describe_cells(patches: Array) -> Array:
    """(n, 35, rows, columns) for 8-bit patches (n, height, width, 3): 18 directions, 9 orientations and 8 colours."""
    return _describe(patches, _DIRECTION_OF)


@kernel
def _describe(patches: Array, direction_of: Array) -> Array:
    rows, columns = patches.shape[1] // CELL_PX, patches.shape[2] // CELL_PX
    cells = np.empty((len(patches), HOG_CHANNELS + COLOUR_CHANNELS, rows, columns), np.float32)
    for n in range(len(patches)):
        _normalise(_gradient_histograms(patches[n], direction_of), cells[n])
        _colours(patches[n], cells[n])
    return cells


@step
def _gradient_histograms(patch: Array, direction_of: Array) -> Array:
    """With a border of one cell. Each pixel's strongest colour gradient is shared among the four nearest cells."""
    height, width = patch.shape[0], patch.shape[1]
    sums = np.zeros((height // CELL_PX + 2, width // CELL_PX + 2, _DIRECTIONS), np.float32)
    for y in range(height):
        row, low = (y + 2) // CELL_PX, np.float32(((y + 2) % CELL_PX + 0.5) / CELL_PX)
        above, below = patch[max(y - 1, 0)], patch[min(y + 1, height - 1)]
        for x in range(width):
            strongest = across = down = 0
            for c in range(3):
                dx = np.int64(patch[y, min(x + 1, width - 1), c]) - np.int64(patch[y, max(x - 1, 0), c])
                dy = np.int64(below[x, c]) - np.int64(above[x, c])
                if dx * dx + dy * dy > strongest:
                    strongest, across, down = int(dx * dx + dy * dy), int(dx), int(dy)
            column, right = (x + 2) // CELL_PX, np.float32(((x + 2) % CELL_PX + 0.5) / CELL_PX)
            direction, strength = direction_of[down + 255, across + 255], np.sqrt(np.float32(strongest))
            lower, upper = strength * low, strength - strength * low
            sums[row, column, direction] += upper - upper * right
            sums[row, column + 1, direction] += upper * right
            sums[row + 1, column, direction] += lower - lower * right
            sums[row + 1, column + 1, direction] += lower * right
    return sums


@step
def _normalise(sums: Array, cells: Array) -> None:
    """Each cell against the four blocks of 2×2 that it lies in."""
    half, most = _DIRECTIONS // 2, np.float32(_MOST_SHARE)
    energy = np.zeros(sums.shape[:2], np.float32)
    for y in range(sums.shape[0]):
        for x in range(sums.shape[1]):
            for d in range(half):
                energy[y, x] += (sums[y, x, d] + sums[y, x, d + half]) ** 2
    gain = np.empty_like(energy)
    for y in range(sums.shape[0] - 1):
        for x in range(sums.shape[1] - 1):
            gain[y, x] = 1 / math.sqrt(energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1] + 400)
    for y in range(cells.shape[1]):
        for x in range(cells.shape[2]):
            a, b, c, e, own = gain[y, x], gain[y, x + 1], gain[y + 1, x], gain[y + 1, x + 1], sums[y + 1, x + 1]
            for d in range(HOG_CHANNELS):
                value = own[d] if d < _DIRECTIONS else own[d - _DIRECTIONS] + own[d - half]
                cells[d, y, x] = (
                    min(value * a, most) + min(value * b, most) + min(value * c, most) + min(value * e, most)
                )


@step
def _colours(patch: Array, cells: Array) -> None:
    """How dark or light a cell is, and how far each primary exceeds each other. RGB and BGR serve alike."""
    for y in range(cells.shape[1]):
        for x in range(cells.shape[2]):
            r = g = b = 0.0
            for row in range(y * CELL_PX, (y + 1) * CELL_PX):
                for column in range(x * CELL_PX, (x + 1) * CELL_PX):
                    r, g, b = r + patch[row, column, 0], g + patch[row, column, 1], b + patch[row, column, 2]
            light = (r + g + b) / (3 * 255 * CELL_PX**2)
            unit = 255 * CELL_PX**2 * (0.05 + 0.2 * light)
            for k, excess in enumerate((r - g, g - b, b - r)):
                tint = excess / (unit + abs(excess))
                cells[HOG_CHANNELS + 2 * k, y, x], cells[HOG_CHANNELS + 2 * k + 1, y, x] = max(tint, 0), max(-tint, 0)
            cells[-2, y, x], cells[-1, y, x] = max(1 - 2.5 * light, 0), max(2 * light - 1, 0)
