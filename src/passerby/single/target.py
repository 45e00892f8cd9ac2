"""What all single-target methods share: the answer for a frame, and the bounds on a box."""

from typing import NamedTuple, Protocol

import numpy as np

from passerby.tables import Array

LEAST_SIDE_PX = 4.0


class Sighting(NamedTuple):
    centre: Array
    size: Array
    confidence: float
    """From 0 to 1."""
    lost: bool


class TargetTracker(Protocol):
    """Is made from the first picture, the box's centre and size, and the settings."""

    def update(self, image: Array) -> Sighting: ...

    def restart(self, centre: Array, size: Array) -> None:
        """Put the target there, keeping what was learned."""


def within_picture(centre: Array, size: Array, image: Array) -> tuple[Array, Array]:
    """Boxes with their centres in the picture, and sides from a few pixels to twice the picture's."""
    bounds = np.array(image.shape[1::-1], float)
    return np.clip(centre, 0, bounds), np.clip(size, LEAST_SIDE_PX, np.maximum(2 * bounds, LEAST_SIDE_PX))


def size_of(size: Array) -> float:
    return float(np.sqrt(size[0] * size[1]))
