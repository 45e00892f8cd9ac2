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
    settings: Settings
    previous: Array | None = None
    """The last picture, reduced."""
    looked_at_s: float = -math.inf

    def see(
        self, frame: int, time_s: float, image: Array | None, found: Detections | None
    ) -> tuple[Frames, Detections]:
        """The frame's row, and its boxes with their looks. `image` is 8-bit RGB; `found` is None if no detector ran."""
        detections = Detections.empty() if found is None else found
        shift, cut = np.full(2, np.nan), False
        if image is not None:
            reduced = reduce(image)
            if self.previous is not None:
                shift, cut = camera_step(self.previous, reduced, _likeliest(detections), image.shape[1])
            self.previous = reduced
            if len(detections) and not len(detections.rows_with_looks()) and self._look_is_due(time_s):
                self.looked_at_s = time_s
                detections = self._with_looks(image, detections)
        row = np.array([frame]), np.array([time_s], float), np.array([found is not None]), shift[None], np.array([cut])
        return Frames(*row), detections

    def _look_is_due(self, time_s: float) -> bool:
        return self.settings.appearance and time_s - self.looked_at_s >= self.settings.look_every_s

    def _with_looks(self, image: Array, detections: Detections) -> Detections:
        corners = detections.corners
        rows = np.flatnonzero(np.minimum(boxes.widths(corners), boxes.heights(corners)) >= _LEAST_SIDE_PX)
        looks = np.empty(len(detections), object)
        if len(rows):
            describe = describe_stripes if self.settings.method == "auto" else describe_regions
            looks[rows] = np.fromiter(describe(cut_patches(image, corners[rows])), object, len(rows))
        return replace(detections, look=looks)


def _likeliest(detections: Detections) -> Array:
    """The boxes in the upper half of the frame's range of scores, whatever scale those are on."""
    score = detections.score
    return detections.corners[score >= (score.min() + score.max()) / 2 - 0.25] if len(score) else detections.corners
