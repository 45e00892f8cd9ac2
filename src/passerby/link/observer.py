"""All that is taken from a frame while its pixels are at hand: the camera's movement, and what people look like."""

import math
from dataclasses import dataclass, replace

import numpy as np

from passerby import boxes
from passerby.appearance.patches import cut_patches
from passerby.appearance.regions import describe_regions
from passerby.appearance.stripes import describe_stripes
from passerby.link.settings import Settings
from passerby.motion.camera import camera_step, reduce
from passerby.tables import Array, Detections, Frames

_LEAST_SIDE_PX = 2


@dataclass
class Observer:
    """Pictures are 8-bit RGB."""

    settings: Settings
    previous: Array | None = None
    """The last picture, reduced."""
    looked_at_s: float = -math.inf

    def see(
        self, frame: int, time_s: float, image: Array | None, found: Detections | None
    ) -> tuple[Frames, Detections]:
        """The frame's row, and its boxes with their looks. `found` is None if no detector ran."""
        detections, shift, cut = Detections.empty() if found is None else found, np.full(2, np.nan), False
        if image is not None:
            shift, cut = self.move(image, detections.likeliest())
            detections = self.describe(time_s, image, detections)
        return Frames.one(frame, time_s, found is not None, shift, cut), detections

    def move(self, image: Array, people: Array) -> tuple[Array, bool]:
        """The scenery's shift since the last picture, and whether a cut lies between."""
        before, self.previous = self.previous, reduce(image)
        return (
            (np.full(2, np.nan), False)
            if before is None
            else camera_step(before, self.previous, people, image.shape[1])
        )

    def describe(self, time_s: float, image: Array, detections: Detections) -> Detections:
        """The boxes with their looks, if those are due and the user gave none."""
        corners, is_due = detections.corners, time_s - self.looked_at_s >= self.settings.look_every_s
        rows = np.flatnonzero(np.minimum(boxes.widths(corners), boxes.heights(corners)) >= _LEAST_SIDE_PX)
        if not (self.settings.appearance and is_due and len(rows)) or detections.look[0] is not None:
            return detections
        self.looked_at_s, looks = time_s, np.empty(len(detections), object)
        describe = describe_stripes if self.settings.method == "auto" else describe_regions
        looks[rows] = np.fromiter(describe(cut_patches(image, corners[rows])), object, len(rows))
        return replace(detections, look=looks)
