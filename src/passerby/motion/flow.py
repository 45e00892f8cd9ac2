"""A box carried from one picture to the next by sparse optical flow."""

import cv2
import numpy as np

from passerby import boxes
from passerby.appearance.view import View
from passerby.motion.drift import units
from passerby.tables import Array

_PERSON_PX, _MARGIN_PX = 64, 40
# Points down the middle of the box, where the person is rather than the background.
_GRID = np.stack(np.meshgrid(np.linspace(-0.22, 0.22, 4), np.linspace(-0.4, 0.25, 7)), axis=-1).reshape(-1, 2)
_RETURN_PX, _AGREEING_PX = 1.0, 1.5
_SCALING = 0.8
_MOST_GROWTH = 0.03


def carry_box(before: Array, after: Array, box: Array, expected_shift: Array, nearer: Array) -> tuple[Array, float]:
    """The box in the picture `after`, and the share of its points that agree on where it went.

    Points that would land in one of the boxes `nearer` are left out.
    """
    centre, size, scale = (box[:2] + box[2:]) / 2, box[2:] - box[:2], units(box[None])[0] / _PERSON_PX
    pixels = np.round(size / scale + _MARGIN_PX).clip(max=4 * _PERSON_PX)
    old, new = (
        View.of(image, at, pixels * scale, pixels) for image, at in ((before, centre), (after, centre + expected_shift))
    )
    greys = [cv2.cvtColor(view.image, cv2.COLOR_RGB2GRAY) for view in (old, new)]
    points = (old.inward(centre + _GRID * size) - 0.5).astype(np.float32)
    there, arrived = _flow(greys[0], greys[1], points)
    back, returned = _flow(greys[1], greys[0], there)
    hidden = boxes.lie_in_any(centre + expected_shift + _GRID * size, nearer)
    good = ~hidden & arrived & returned & (np.abs(back - points).max(axis=1) < _RETURN_PX)
    if good.sum() < 4:
        return box + np.tile(expected_shift, 2), 0.0
    points, moves = points[good], (there - points)[good]
    shift = np.median(moves, axis=0)
    agreeing = np.abs(moves - shift).max(axis=1) < _AGREEING_PX
    rows = points[agreeing, 1] - points[agreeing, 1].mean() if agreeing.any() else np.zeros(0)
    growth = np.clip(
        _SCALING * (rows @ moves[agreeing, 1]) / (rows @ rows + _PERSON_PX**2 / 8), -_MOST_GROWTH, _MOST_GROWTH
    )
    centre, half = centre + expected_shift + shift * scale, size * (1 + growth) / 2
    return np.concatenate([centre - half, centre + half]), float(agreeing.sum() / len(_GRID))


def _flow(before: Array, after: Array, points: Array) -> tuple[Array, Array]:
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(9, 9), maxLevel=1, criteria=stop
    )
    return moved, found.ravel() == 1
