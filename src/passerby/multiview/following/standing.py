"""One upright target between its box (centre and size) in a view and its place on the ground."""

import numpy as np

from passerby import boxes
from passerby.appearance.patches import cut_patches
from passerby.appearance.stripes import describe_stripes
from passerby.multiview import camera as cam
from passerby.multiview.lifting import Sample, lift
from passerby.tables import Array

_USUAL_ASPECT = 0.35
_STEPS = np.array([(along, across) for along in np.linspace(-3, 3, 31) for across in (-1.5, 0, 1.5)])


def sample_of(box: Array, noise: float) -> Sample:
    """`noise` is the error of its bottom and top, in heights; its middle column is surer."""
    (x, y, _, height), zero = box, np.zeros(1, np.int64)
    axis, spread = np.array([[x, y + height / 2, y - height / 2]]), noise * height * np.array([[0.5, 1, 1]])
    return Sample(zero, zero, zero, np.zeros(1), axis, spread, 0 * axis, np.zeros(1))


def box_at(camera: Array, place: Array, height_m: float = cam.MEAN_HEIGHT_M) -> Array | None:
    """None if that is behind the camera."""
    ((column, bottom, top),), (in_front,) = cam.project_people(camera, np.array([[*place, height_m]]))
    height = max(bottom - top, 1.0)
    return np.array([column, (bottom + top) / 2, _USUAL_ASPECT * height, height]) if in_front else None


def find_in(camera: Array, image: Array, source: Array, source_image: Array, source_box: Array) -> Array | None:
    """The target's box in a view that has not had it yet. None unless it stands wholly in that picture.

    One view cannot tell the distance exactly, so the places along its line of sight are compared by their colours.
    """
    (point,), ((xx, xy, yy),) = lift(source[None], sample_of(source_box, 0.04))
    spreads, axes = np.linalg.eigh([[xx, xy], [xy, yy]])
    places = point[:2] + (_STEPS[:, ::-1] * np.sqrt(spreads)) @ axes.T
    found = [box_at(camera, place, point[2]) for place in (point[:2], *places)]
    if any(box is None for box in found):
        return None
    middle, *candidates = corners = boxes.from_centre_and_size(*np.hsplit(np.array(found), 2))
    if (middle[:2] < 0).any() or (middle[2:] > image.shape[1::-1]).any():
        return None
    target = _contrasts(source_image, boxes.from_centre_and_size(source_box[None, :2], source_box[None, 2:]))[0]
    likeness = (_contrasts(image, np.array(candidates)) * target).sum(axis=1) / (target @ target + 1e-9)
    best = corners[1 + np.argmax(likeness - 0.03 * np.square(_STEPS).sum(axis=1))][None]
    return np.concatenate([boxes.centres(best)[0], boxes.widths(best), boxes.heights(best)])


def _contrasts(image: Array, corners: Array) -> Array:
    """The stripes' colours less those on either side, with the picture's colour cast taken out."""
    gains = 110 / np.maximum(image[::8, ::8].mean(axis=(0, 1)), 1)
    aside = boxes.widths(corners)[:, None] * (1, 0, 1, 0)
    left, own, right = (
        describe_stripes((cut_patches(image, corners + side * aside) * gains).clip(0, 255).astype(np.uint8)) / 255
        for side in (-1, 0, 1)
    )
    return own - (left + right) / 2
