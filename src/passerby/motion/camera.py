"""The camera's shift between frames, and cuts between shots, from the pictures."""

import cv2
import numpy as np

from passerby import boxes
from passerby.tables import Array

_LONG_SIDE_PX = 320
_GRID = 12
_WINDOW_PX = 15
_LEAST_POINTS = 6
_FEW_STRIDE = 7
_STILL_PX = 0.06


def reduce(image: Array) -> Array:
    """The small grey picture on which the camera's motion is measured."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    while max(grey.shape) > 1.5 * _LONG_SIDE_PX:
        grey = cv2.pyrDown(grey)
    return grey


def camera_step(before: Array, after: Array, people: Array, width_px: int) -> tuple[Array, bool]:
    """The scenery's shift in full-size pixels from one reduced picture to the next, and whether a cut lies between.

    The shift is the median optical flow of a grid of points outside the boxes of `people`.
    """
    if before.shape != after.shape:
        return np.zeros(2), True
    height, width = after.shape
    scale = width_px / width
    steps = (np.arange(_GRID) + 0.5) / _GRID
    points = np.stack(np.meshgrid(steps * width, steps * height), axis=-1).reshape(-1, 2).astype(np.float32)
    # Most cameras stand still, which a few of the points are enough to show.
    few = points[::_FEW_STRIDE].copy()
    earlier, found, followed = _trace(before, after, few, levels=0)
    if (followed & (np.abs(earlier - few).max(axis=1) < _STILL_PX)).sum() > 0.6 * len(few):
        return np.zeros(2), False
    earlier, found, followed = _trace(before, after, points, levels=3)
    if followed.sum() < 0.35 * found.sum() and _unalike(before, after):
        return np.zeros(2), True
    reach = people / scale + np.array([-1, -1, 1, 1]) * _WINDOW_PX / 2
    on_people = boxes.lie_in_any(points, reach)
    flow = (points - earlier)[followed & ~on_people]
    if len(flow) < _LEAST_POINTS:
        return np.zeros(2), False
    shift = np.median(flow, axis=0).astype(float)
    # A still camera's jitter of hundredths of a pixel would add up to a drift.
    return np.where(np.abs(shift) < 0.03, 0.0, shift * scale), False


def _trace(before: Array, after: Array, points: Array, levels: int) -> tuple[Array, Array, Array]:
    """Where points of `after` were before, which of them have texture, and which look the same there."""
    window, stop = (_WINDOW_PX, _WINDOW_PX), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
    earlier, status, error = cv2.calcOpticalFlowPyrLK(
        after, before, points, points.copy(), winSize=window, maxLevel=levels, criteria=stop
    )
    found = status.ravel() == 1
    return earlier, found, found & (error.ravel() < 0.25 * float(cv2.meanStdDev(after)[1][0, 0]) + 1)


def _unalike(before: Array, after: Array) -> bool:
    """Whether no shift brings the pictures into line. This tells a cut from a fast pan or a change of exposure."""
    old, new = (cv2.resize(grey, (48, 36), interpolation=cv2.INTER_AREA) for grey in (before, after))
    return bool(cv2.matchTemplate(old, new[5:-5, 8:-8], cv2.TM_CCOEFF_NORMED).max() < 0.6)
