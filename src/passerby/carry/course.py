"""One person carried away from a detection, forwards or backwards, for as long as their pixels bear it out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from passerby import boxes
from passerby.appearance.histograms import bhattacharyya, colour_bins, histogram
from passerby.appearance.view import View
from passerby.carry.held import Held
from passerby.link.settings import Settings
from passerby.motion.drift import units
from passerby.motion.flow import carry_box
from passerby.tables import Array, Origin

if TYPE_CHECKING:
    from passerby.detect.instance import InstanceDetector

_COLOUR_LEVELS = 8
_SAME_LEVELS = 10
_REPEAT_IOU = 0.45
_SAME_POSE_LIKENESS, _WALKING_HEIGHTS_PER_S = 0.87, 0.25
_KNOWN_S = 1.0
"""The instance detector is spared for those who were seen for this long, and so never runs backwards."""
_ALONE_SHARE = 0.1
_VELOCITY_MEMORY_S = 0.4
_EXAMPLES, _EXAMPLE_EVERY_S = 3, 0.1


class Course:
    """`anchors` are the thread's held frames with a detection, the nearest first. Velocity is along the course."""

    def __init__(self, thread: int, anchors: Sequence[Held], velocity: Array, settings: Settings) -> None:
        # The last boxes before a miss often show more of what hid the person than of them.
        self._clearest = max(anchors, key=lambda held: held.score_of(thread))
        self._thread, self._settings, self._anchors = thread, settings, _spaced(anchors, thread)
        self.at, self.box, self.velocity = anchors[0], anchors[0].detected[thread], velocity
        self.origin, self._colours = Origin.FLOW, _colours(self._clearest.image, self._clearest.detected[thread])
        self._seen_s = self._apart_s = self.at.time_s
        self._may_fall_back = settings.carry.instance_fallback and anchors[0].time_s - anchors[-1].time_s >= _KNOWN_S
        self._detector: InstanceDetector | None = None

    def step(self, to: Held, scenery: Array) -> bool:
        """Move on to a neighbouring frame. False where the person can be followed no further."""
        elapsed_s = abs(to.time_s - self.at.time_s)
        expected = self.box + np.tile(self.velocity * elapsed_s, 2)
        box = self._by_instance(to, expected) if self._settings.method == "hybrid" else self._by_cheapest(to, expected)
        if box is None or _is_leaving(box, self.velocity, to):
            return False
        clear = self._clearest
        # Someone who stood so long that they are part of the scenery themselves cannot be told from it.
        if _is_scenery(box, to.image, scenery) and not _is_scenery(clear.detected[self._thread], clear.image, scenery):
            return False
        if not _repeats(box, to.others(self._thread, carried_too=True)):
            self._apart_s = to.time_s
        elif abs(to.time_s - self._apart_s) > self._settings.carry.together_s:
            return False
        moved = (box[:2] + box[2:] - self.box[:2] - self.box[2:]) / 2
        self.velocity = self.velocity + min(elapsed_s / _VELOCITY_MEMORY_S, 0.5) * (moved / elapsed_s - self.velocity)
        self.at, self.box = to, box
        return True

    def _by_instance(self, to: Held, expected: Array) -> Array | None:
        self.origin, others = Origin.INSTANCE, to.others(self._thread)
        if _shared(expected, _nearer(expected, others)) > self._settings.carry.most_hidden:
            return None
        return self._instance().detect(to.image, expected, others)

    def _by_cheapest(self, to: Held, expected: Array) -> Array | None:
        """Flow on the points in sight. If that fails, the last velocity behind others, or the instance detector."""
        settings, others, unit = (
            self._settings.carry,
            to.others(self._thread, carried_too=True),
            units(self.box[None])[0],
        )
        box, agreement = carry_box(
            self.at.image, to.image, self.box, expected[:2] - self.box[:2], _nearer(expected, others)
        )
        # A sudden change of speed means that the points have caught on someone who passes in front.
        jolt = abs(box[0] + box[2] - expected[0] - expected[2]) / 2 / abs(to.time_s - self.at.time_s) / unit
        caught, likeness = jolt > settings.most_jolt_heights_per_s and self.velocity.any(), self._likeness(to, box)
        flowed = not caught and agreement >= settings.least_agreement and likeness >= settings.least_likeness
        alone = not caught and _shared(expected, others) <= _ALONE_SHARE
        # Someone who has stopped, and no longer fills their box, has most likely sat, bent or fallen.
        changed_pose = likeness < _SAME_POSE_LIKENESS and abs(self.velocity[0]) < _WALKING_HEIGHTS_PER_S * unit
        if self._may_fall_back and alone and (changed_pose or not flowed):
            found = None if _is_leaving(expected, np.zeros(2), to) else self._by_instance(to, expected)
            if found is not None and self._likeness(to, found) >= settings.least_likeness:
                self._seen_s = to.time_s
                return found
        self.origin = Origin.FLOW
        if flowed:
            self._seen_s = to.time_s
            return box
        return expected if not alone and abs(to.time_s - self._seen_s) <= settings.coast_s else None

    def _likeness(self, to: Held, box: Array) -> float:
        return bhattacharyya(self._colours, _colours(to.image, box))

    def _instance(self) -> "InstanceDetector":
        if self._detector is None:
            from passerby.detect.instance import Example, InstanceDetector  # slow to load, and often not needed

            thread, first = self._thread, self._anchors[0]
            examples = [
                Example(a.image, a.detected[thread], a.others(thread), abs(a.frame - first.frame))
                for a in self._anchors
            ]
            self._detector = InstanceDetector(examples, self._settings.instance, self._settings.seed)
            first.detections.palette[np.argmax(first.detections.thread == thread)] = self._detector.palette()
        return self._detector


def _spaced(anchors: Sequence[Held], thread: int) -> list[Held]:
    """A few of the thread's more confident responses, the nearest first."""
    middling, kept = np.median([held.score_of(thread) for held in anchors]), list[Held]()
    for held in anchors:
        if held.score_of(thread) >= middling and not (kept and abs(held.time_s - kept[-1].time_s) < _EXAMPLE_EVERY_S):
            kept.append(held)
    return kept[:_EXAMPLES]


def _middle(image: Array, box: Array) -> Array:
    return View.of(image, (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) * (0.5, 0.8), (12, 32)).image


def _colours(image: Array, box: Array) -> Array:
    return histogram(colour_bins(_middle(image, box), _COLOUR_LEVELS), levels=_COLOUR_LEVELS)


def _is_scenery(box: Array, image: Array, scenery: Array) -> bool:
    """Whether the place looks just as it does with nobody there."""
    return bool(cv2.absdiff(_middle(image, box), _middle(scenery, box)).mean() < _SAME_LEVELS)


def _is_leaving(box: Array, velocity: Array, held: Held) -> bool:
    """Whether the box is partly out of the picture, or at a side of it and not on its way in."""
    size, width = box[2:] - box[:2], held.image.shape[1]
    inside = np.minimum(box[2:], held.image.shape[1::-1]) - np.maximum(box[:2], 0)
    at_side = (box[0] < 0.05 * size[0] and velocity[0] <= 0) or (box[2] > width - 0.05 * size[0] and velocity[0] >= 0)
    return bool(at_side or (inside < 0.6 * size).any())


def _repeats(box: Array, others: Array) -> bool:
    return (
        len(boxes.overlaps(np.zeros(1, np.int64), box[None], np.zeros(len(others), np.int64), others, _REPEAT_IOU)[0])
        > 0
    )


def _nearer(box: Array, others: Array) -> Array:
    """The occupancy map: those who stand level with the box or nearer."""
    return others[others[:, 3] > box[3] - 0.05 * (box[3] - box[1])]


def _shared(box: Array, others: Array) -> float:
    """The greatest share of the box that another covers."""
    return float(boxes.shared_areas(others, box).max(initial=0) / (box[2:] - box[:2]).prod())
