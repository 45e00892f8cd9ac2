"""A simulated person's skeleton. Joints are foot, knee, hip, shoulder and head, as x and y (up) in heights."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from passerby.tables import Array

Posture = Literal["standing", "sitting", "bending", "lying"]
_JOINTS: dict[str, list[tuple[float, float]]] = {
    "standing": [(0, 0.05), (0, 0.25), (0, 0.47), (0, 0.76), (0, 0.93)],
    "sitting": [(0.14, 0.05), (0.14, 0.28), (-0.08, 0.28), (-0.08, 0.57), (-0.06, 0.74)],
    "bending": [(0, 0.05), (0, 0.25), (-0.05, 0.47), (0.22, 0.56), (0.38, 0.53)],
    "lying": [(-0.42, 0.06), (-0.22, 0.06), (0, 0.1), (0.28, 0.1), (0.45, 0.08)],
}
STANDING = np.array(_JOINTS["standing"])
_HALF_WIDTH, _HEAD = 0.19, 0.07
_UPRIGHT_WITHIN = 0.06


def skeletons(postures: Sequence[tuple[float, Posture]], times_s: Array) -> Array:
    """(n, 5, 2): the joints at those times, moving evenly from each posture to the next."""
    if not postures:
        return np.broadcast_to(STANDING, (len(times_s), *STANDING.shape))
    at_s, joints = [time_s for time_s, _ in postures], np.array([np.ravel(_JOINTS[name]) for _, name in postures])
    return np.column_stack([np.interp(times_s, at_s, value) for value in joints.T]).reshape(-1, *STANDING.shape)


def extents(joints: Array) -> Array:
    """(n, 4): the corners of each skeleton's box, in heights from the feet."""
    x, top = joints[..., 0], joints[..., 1].max(axis=1) + _HEAD
    left, right = np.minimum(x.min(axis=1) - _HEAD, -_HALF_WIDTH), np.maximum(x.max(axis=1) + _HEAD, _HALF_WIDTH)
    return np.column_stack([left, -np.maximum(top, 0.22), right, np.zeros(len(top))])


def are_upright(corners: Array) -> Array:
    """Whether boxes have a standing person's shape."""
    return (corners[:, 2] - corners[:, 0]) / (corners[:, 3] - corners[:, 1]) < 2 * _HALF_WIDTH * (1 + _UPRIGHT_WITHIN)
