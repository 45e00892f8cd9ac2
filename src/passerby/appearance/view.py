"""A target's surroundings, at the scale that a method works on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.appearance.patches import cut_patch
from passerby.tables import Array


@dataclass(frozen=True)
class View:
    """A part of a picture at another scale. Points are (x, y), and a pixel's corner has whole coordinates."""

    image: Array
    origin: Array
    step: Array
    """The picture's pixels to one of the view's, across and down."""

    @classmethod
    def of(cls, picture: Array, centre: Array, extent: Array, pixels: Array | tuple[int, int]) -> Self:
        origin, (width, height) = centre - extent / 2, (max(round(side), 1) for side in pixels)
        return cls(
            cut_patch(picture, np.concatenate([origin, origin + extent]), (width, height)),
            origin,
            extent / (width, height),
        )

    def inward(self, points: Array) -> Array:
        return (points - self.origin) / self.step

    def outward(self, points: Array) -> Array:
        return points * self.step + self.origin

    def mask(self, centre: Array, size: Array) -> Array:
        """Which of the view's pixels lie in a box of the picture."""
        (x, y), (width, height) = self.inward(centre), size / self.step
        rows, columns = (np.arange(count) + 0.5 for count in self.image.shape[:2])
        return (np.abs(rows - y) <= height / 2)[:, None] & (np.abs(columns - x) <= width / 2)
