"""Pictures of any depth, brought to the 8-bit RGB that the rest of passerby works on."""

import math
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from passerby.errors import InputError
from passerby.limits import MAX_PICTURE_PIXELS
from passerby.tables import Array

_RANGE_MEMORY_S = 30.0
_PICTURES_AHEAD = 3


class Picture(NamedTuple):
    frame: int
    time_s: float
    image: Array
    """Grey or RGB, at the source's own depth."""


def read_ahead(pictures: Generator[Picture]) -> Generator[Picture]:
    """The same pictures, decoded on another thread while the last ones are worked on."""
    with closing(pictures), ThreadPoolExecutor(1) as decoder:
        coming = deque(decoder.submit(next, pictures, None) for _ in range(_PICTURES_AHEAD))
        while (picture := coming.popleft().result()) is not None:
            coming.append(decoder.submit(next, pictures, None))
            yield picture


def check_picture(name: str, picture: Array) -> None:
    """Refuse anything that a user's code hands over and that is no picture."""
    shape = np.shape(picture)
    is_numbers = isinstance(picture, np.ndarray) and picture.dtype.kind in "uif" and picture.size > 0
    if not is_numbers or not (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)):
        raise InputError(f"{name}: the picture has shape {shape}; give a NumPy array (height, width[, 3])")
    check_size(name, shape[1], shape[0])


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PICTURE_PIXELS:
        limit = f"{MAX_PICTURE_PIXELS / 1e6:.0f} megapixels"
        raise InputError(f"{name}: {width}×{height} pixels is over the limit of {limit}; scale the pictures down")


@dataclass
class ToneMap:
    """Spreads the range that deep pictures really use over 8 bits.

    A thermal camera fills a sliver of its 16 bits, so keeping the top byte would leave a flat picture. The range
    widens at once and narrows slowly, so that a person keeps their shade from frame to frame.
    """

    low: float = math.inf
    high: float = -math.inf
    time_s: float = 0.0

    def __call__(self, image: Array, time_s: float | None) -> Array:
        """The picture as 8-bit RGB. With no time, the range stays as it is."""
        if image.ndim == 3:
            image = image[:, :, 0] if image.shape[2] < 3 else image[:, :, :3]
        if image.dtype != np.uint8:
            image = np.nan_to_num(image.astype(np.float32), posinf=0, neginf=0)
            if time_s is not None:
                self._adapt(image, time_s)
            image = np.clip((image - self.low) * (255 / max(self.high - self.low, 1e-6)) + 0.5, 0, 255).astype(np.uint8)
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else np.ascontiguousarray(image)

    def _adapt(self, image: Array, time_s: float) -> None:
        # The median filter keeps dead and hot pixels from setting the range.
        sample = cv2.medianBlur(np.ascontiguousarray(image[::2, ::2]), 3)
        low, high = float(sample.min()), float(sample.max())
        if self.low <= self.high:
            kept = math.exp(-abs(time_s - self.time_s) / _RANGE_MEMORY_S)
            low, high = low + kept * min(self.low - low, 0), high + kept * max(self.high - high, 0)
        self.low, self.high, self.time_s = low, high, time_s
