"""The boxes that the user wants: of some classes, and outside the ignored regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.polygons import as_polygon, inside
from passerby.tables import Array, Detections

Region = str | Sequence[float] | Sequence[Sequence[float]]
"""x, y, width, height; or the x, y of three corners or more."""


@dataclass(frozen=True)
class Selection:
    classes: tuple[str, ...] = ()
    """In lower case. None at all means every class."""
    ignored: tuple[Array, ...] = ()
    """Polygons. A box whose centre lies in one is dropped."""

    @classmethod
    def of(cls, classes: str | Sequence[str], ignore: str | Sequence[Region]) -> Self:
        typed = classes if isinstance(classes, str) else ",".join(map(str, classes))
        names = sorted({plain_class(name) for name in typed.split(",")} - {""})
        return cls(tuple(names), tuple(map(_polygon, [ignore] if isinstance(ignore, str) else ignore)))

    def __call__(self, detections: Detections) -> Detections:
        if not self.classes and not self.ignored:
            return detections
        wanted = self.of_wanted_class(detections.label)
        for polygon in self.ignored:
            wanted &= ~inside(boxes.centres(detections.corners), polygon)
        return detections[wanted]

    def of_wanted_class(self, labels: Array) -> Array:
        names, which = np.unique(labels, return_inverse=True)
        return np.array([not self.classes or plain_class(name) in self.classes for name in names], bool)[which]


def plain_class(name: str) -> str:
    return name.replace("_", " ").strip().lower()


def _polygon(region: Region) -> Array:
    if (polygon := as_polygon(region)) is None:
        raise InputError(
            f"--ignore {region}: is not a region; give X,Y,WIDTH,HEIGHT in pixels, or X,Y of 3 corners or more"
        )
    return polygon
