"""A frame that is held back for a while, so that boxes can still be traced into it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from passerby.tables import Array, Detections, Frames

_LONG_SIDE_PX = 960
_SCENERY_STEP = 10


def reduced(image: Array) -> tuple[Array, float]:
    """The picture halved until it is small enough to hold, and its scale."""
    scale = 1.0
    while max(image.shape) > _LONG_SIDE_PX and min(image.shape[:2]) > 1:
        image, scale = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), scale / 2
    return image, scale


class Carried(NamedTuple):
    box: Array
    origin: int
    label: str
    firm: bool


@dataclass
class Held:
    row: Frames
    image: Array
    scale: float
    """The reduced picture's pixels to one of the source's. All boxes here are in the reduced picture."""
    detections: Detections
    """As the detector gave them, in the source's pixels."""
    detected: dict[int, Array] = field(default_factory=dict)
    carried: dict[int, Carried] = field(default_factory=dict)
    """Both are by thread."""

    @classmethod
    def of(cls, row: Frames, image: Array, detections: Detections) -> Self:
        own = replace(detections, thread=detections.thread.copy(), palette=detections.palette.copy())
        return cls(row, *reduced(image), own)

    @property
    def frame(self) -> int:
        return int(self.row.frame[0])

    @property
    def time_s(self) -> float:
        return float(self.row.time_s[0])

    def score_of(self, thread: int) -> float:
        return float(self.detections.score[np.argmax(self.detections.thread == thread)])

    def others(self, thread: int, carried_too: bool = False) -> Array:
        """(n, 4): the boxes of the other threads."""
        found = [box for key, box in self.detected.items() if key != thread]
        found += [own.box for key, own in self.carried.items() if key != thread and carried_too]
        return np.array(found).reshape(-1, 4)

    def scenery(self, before: Array) -> Array:
        """A running median of the picture without its people, a step further on."""
        if before.shape != self.image.shape:
            return self.image.copy()
        step = np.full_like(before, _SCENERY_STEP)
        scenery = cv2.max(cv2.min(self.image, cv2.add(before, step)), cv2.subtract(before, step))
        for left, top, right, bottom in self.others(0, carried_too=True).clip(0).astype(int).tolist():
            scenery[top : bottom + 1, left : right + 1] = before[top : bottom + 1, left : right + 1]
        return scenery

    def all_boxes(self) -> Detections:
        if not self.carried:
            return self.detections
        corners, origin, label, firm = map(np.array, zip(*self.carried.values(), strict=True))
        carried = Detections.of(np.full(len(label), self.frame), corners / self.scale, np.zeros(len(label)), label)
        carried = replace(carried, origin=origin.astype(np.int8), thread=np.array(list(self.carried)), firm=firm)
        return Detections.join([self.detections, carried])
