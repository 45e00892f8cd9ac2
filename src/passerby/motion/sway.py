"""The camera's shift between frames where there are no pictures: the movement that all tracks share."""

import numpy as np

from passerby.compiled import kernel
from passerby.tables import Array

_ROUNDS = 3


@kernel
def shared_shift(chain: Array, tick: Array, moved: Array, unit: Array, frame_count: int, reach: int) -> Array:
    """One axis of the camera's shift into each frame, in pixels.

    Each entry is a box's movement into frame `tick`, and entries of one chain are consecutive. A track's own
    velocity, its mean over `reach` entries either way, is taken out; what the tracks then still have in common is the
    camera's. The mean is shrunk by how much they have in common over all frames, so a still camera gets nothing.
    """
    shift, count = np.zeros(frame_count), len(chain)
    rest, usable, spread = np.zeros(count), np.zeros(count, np.bool_), 0.0
    for _ in range(_ROUNDS):
        low = high = 0
        own = size = 0.0
        for k in range(count):
            while high < count and chain[high] == chain[k] and high <= k + reach:
                own += moved[high] - shift[tick[high]]
                high += 1
            while chain[low] != chain[k] or low < k - reach:
                own -= moved[low] - shift[tick[low]]
                low += 1
            rest[k], usable[k] = moved[k] - own / (high - low), high - low > 2
            size += abs(rest[k] - shift[tick[k]]) / unit[k]
        spread = (size / max(count, 1)) ** 2 + 1e-8
        sums = np.zeros((frame_count, 4))
        for k in range(count):
            if usable[k]:
                noise = spread * unit[k] ** 2
                weight = 5 / (4 * noise + (rest[k] - shift[tick[k]]) ** 2)
                sums[tick[k], 0] += weight
                sums[tick[k], 1] += weight * rest[k]
                sums[tick[k], 2] += weight**2
                sums[tick[k], 3] += (weight * rest[k]) ** 2
        together, pairs = 0.0, 1e-12
        for frame in range(frame_count):
            together += sums[frame, 1] ** 2 - sums[frame, 3]
            pairs += sums[frame, 0] ** 2 - sums[frame, 2]
        camera_variance = max(together / pairs, 0.0)
        for frame in range(frame_count):
            shift[frame] = camera_variance * sums[frame, 1] / (camera_variance * sums[frame, 0] + 1)
    return shift
