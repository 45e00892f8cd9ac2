"""One camera's tilt, roll and height, from how tall people look at each place in its picture."""

import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.calibration.adjust import STANCE, adjust
from passerby.multiview.lifting import USUAL_NOISE, Sample
from passerby.multiview.views import View
from passerby.tables import Array

_TILTS = (0.15, 0.5, 0.9)
_MOST_BOXES = 300


def telling_times(view: View, most_boxes: int, span_s: tuple[float, float] = (-np.inf, np.inf)) -> Array:
    """Times of frames that hold about that many boxes, spread evenly over the distance that people walk."""
    time_s = view.boxes.time_s
    rows = np.arange(*np.searchsorted(time_s, span_s))
    if not len(rows):
        return np.empty(0)
    times_s, frame, counts = np.unique(time_s[rows], return_inverse=True, return_counts=True)
    pace = np.minimum(np.linalg.norm(view.speed[rows, :2], axis=1) / view.height[rows], 0.5) + 0.03
    weight = np.bincount(frame, pace) / counts
    crowd = np.average(counts, weights=weight)
    wanted = int(np.ceil(most_boxes / crowd * np.clip(crowd / 8, 1, 3)))  # in a crowd each box says less
    return times_s[np.unique(np.searchsorted(np.cumsum(weight), (np.arange(wanted) + 0.5) / wanted * weight.sum()))]


def own_sample(view: View, camera: Array, most_boxes: int = _MOST_BOXES) -> Sample:
    return Sample.of([view], camera[None], np.array([USUAL_NOISE]), telling_times(view, most_boxes))


def find_stance(view: View, focal_sides: float = cam.USUAL_FOCAL) -> Array:
    """The camera at the origin, with a lens of that length."""
    camera, fits = cam.usual_camera(view.size, focal_sides), []
    if not len(view.boxes):
        return camera
    sample = own_sample(view, camera)
    _, focal, _, centre = cam.intrinsics(camera)
    bottom, top = (np.arctan((sample.axis[:, side] - centre) / focal) for side in (1, 2))
    for tilt in _TILTS:
        feet, head = np.tan(np.clip(tilt + bottom, 0.02, 1.5)), np.tan(np.minimum(tilt + top, 1.5))
        height = np.median(cam.MEAN_HEIGHT_M * feet / np.maximum(feet - head, 0.02 * feet))
        camera[[cam.TILT, cam.LOG_HEIGHT]] = tilt, np.log(height)
        fits.append(adjust(camera[None], sample, np.arange(len(sample)), STANCE, 5))
    return min(fits, key=lambda fit: fit.cost + 20 * fit.cameras[0, cam.TILT] ** 2).cameras[0]
