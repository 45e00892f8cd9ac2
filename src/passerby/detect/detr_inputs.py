"""What DETR's graph is fed."""

import math
from functools import lru_cache

import numpy as np

from passerby.tables import Array

IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_CELL_PX = 32


def network_inputs(image: Array) -> dict[str, Array]:
    return {"images": image[None], "positions": _positions(*(math.ceil(side / _CELL_PX) for side in image.shape[:2]))}


@lru_cache(8)
def _positions(rows: int, columns: int) -> Array:
    """The sine code of each cell's y and then x, which run to 2π."""
    places = np.meshgrid(np.arange(1, rows + 1) / rows, np.arange(1, columns + 1) / columns, indexing="ij")
    angles = 2 * np.pi * np.stack(places, axis=-1)[..., None] / 10_000 ** (np.arange(64) / 64)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(rows * columns, -1).astype(np.float32)
