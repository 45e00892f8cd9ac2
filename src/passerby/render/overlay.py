"""Boxes, ids and trails on one picture after another."""

import colorsys
from collections import deque

import cv2
import numpy as np

from passerby.tables import DEFAULT_LABEL, Array
from passerby.tracks import FILLED, PROJECTED, Tracks

_TRAIL_S = 2.0
_GOLDEN_RATIO = 0.618034
FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(identity: int) -> tuple[int, ...]:
    """The same light colour for an id in every run, far in hue from those of the ids near it."""
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(identity * _GOLDEN_RATIO % 1, 0.7, 1))


class Overlay:
    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, int, int]]] = {}

    def draw(self, image: Array, rows: Tracks, time_s: float) -> None:
        """Draw one frame's rows in place. A box that was filled in has a thin line."""
        line = max(round(min(image.shape[:2]) / 300), 2)
        self._trails = {key: trail for key, trail in self._trails.items() if trail[-1][0] > time_s - _TRAIL_S}
        boxes = rows.corners.round().astype(int).tolist()
        for identity, (left, _, right, bottom) in zip(rows.id.tolist(), boxes, strict=True):
            trail = self._trails.setdefault(identity, deque())
            trail.append((time_s, (left + right) // 2, bottom))
            while trail[0][0] < time_s - _TRAIL_S:
                trail.popleft()
            points = np.array([point[1:] for point in trail], np.int32)
            cv2.polylines(image, [points], False, colour_of(identity), line, cv2.LINE_AA)
        for identity, box, label, origin in zip(rows.id.tolist(), boxes, rows.label, rows.origin, strict=True):
            cv2.rectangle(
                image, box[:2], box[2:], colour_of(identity), line if origin not in (FILLED, PROJECTED) else 1
            )
            _tag(
                image,
                str(identity) if label == DEFAULT_LABEL else f"{identity} {label}",
                box,
                colour_of(identity),
                line,
            )


def caption(image: Array, text: str) -> None:
    """In the top left corner."""
    width = cv2.getTextSize(text, FONT, 0.45, 1)[0][0]
    cv2.rectangle(image, (0, 0), (width + 10, 20), (0, 0, 0), cv2.FILLED)
    cv2.putText(image, text, (5, 14), FONT, 0.45, (255, 255, 255), 1, cv2.LINE_AA)


def _tag(image: Array, text: str, box: list[int], colour: tuple[int, ...], line: int) -> None:
    scale, weight = 0.25 * line, max(line // 2, 1)
    (width, height), _ = cv2.getTextSize(text, FONT, scale, weight)
    left, bottom = max(box[0] - line // 2, 0), max(box[1], height + 2 * line)
    cv2.rectangle(image, (left, bottom - height - 2 * line), (left + width + 2 * line, bottom), colour, cv2.FILLED)
    cv2.putText(image, text, (left + line, bottom - line), FONT, scale, (0, 0, 0), weight, cv2.LINE_AA)
