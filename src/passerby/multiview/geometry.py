"""The geometry between two views, and the mapping of a person from one to the other (Yun, Paper A, §2.3 and §4.1).

The three quantities hold for an ideal lens, so pixels are straightened on the way in and bent again on the way out.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from passerby.multiview import camera as cam
from passerby.tables import Array

_LEAST_SINE = 0.25
"""Of the angle between the epipolar line and the axis. Below it their crossing slides far with a pixel's error."""
_NINE_POINTS = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)])


def projection(camera: Array) -> Array:
    matrix, _, rotation, shift = cam.to_opencv(camera)
    return matrix @ np.column_stack([rotation, shift])


@dataclass(frozen=True)
class TwoViews:
    source: Array
    target: Array
    homography: Array
    """Takes the source's ground points to the target's."""
    fundamental: Array
    """x′ᵀ F x = 0, with x in the source."""
    vertical: Array
    """The target's vertical vanishing point."""

    @classmethod
    def of(cls, source: Array, target: Array) -> Self:
        one, other = projection(source), projection(target)
        epipole = other @ np.append(cam.positions(source), 1)
        homography = other[:, [0, 1, 3]] @ np.linalg.inv(one[:, [0, 1, 3]])
        return cls(source, target, homography, np.cross(epipole, homography.T).T, other[:, 2])

    def warp_axis(self, foot: Array, head: Array) -> Array | None:
        """(2, 2): the foot x′₂ = H x₂, and the head x′₁ = (F x₁) × (v × x′₂). None if that is not before both cameras.

        Where the two lines are nearly parallel, the head is put at the height that the source measures.
        """
        matrix, lens, _, _ = cam.to_opencv(self.source)
        straight = cv2.undistortPoints(np.array([[foot, head]], float), matrix, lens, P=matrix).reshape(2, 2)
        (foot, head), seen_by = np.column_stack([straight, np.ones(2)]), projection(self.source)
        ground, new_foot = np.linalg.solve(seen_by[:, [0, 1, 3]], foot), self.homography @ foot
        if ground[2] <= 0 or new_foot[2] <= 0:
            return None
        epipolar, axis = self.fundamental @ head, np.cross(self.vertical, new_foot)
        new_head = np.cross(epipolar, axis)
        if abs(new_head[2]) > _LEAST_SINE * np.hypot(*epipolar[:2]) * np.hypot(*axis[:2]):
            height = _height(new_foot / ground[2], self.vertical, new_head)
        else:
            height = _height(foot / ground[2], seen_by[:, 2], head)
        x, y = ground[:2] / ground[2]
        pixels, in_front = cam.project_points(self.target, np.array([[x, y, 0], [x, y, height]]))
        return pixels if in_front.all() and pixels[0, 1] > pixels[1, 1] else None

    def map_box(self, centre: Array, size: Array, aspect: float) -> tuple[Array, Array] | None:
        """The box on the warped axis. `aspect` is the width over the height that it last had in the target."""
        half = np.array([0, size[1] / 2])
        if (axis := self.warp_axis(centre + half, centre - half)) is None:
            return None
        return axis.mean(axis=0), (axis[0, 1] - axis[1, 1]) * np.array([aspect, 1])


def _height(foot: Array, vertical: Array, head: Array) -> float:
    """The h for which foot + h·vertical lies nearest to the head."""
    (x, y), (a, b) = head[:2] / head[2], (foot, vertical)
    offset, slope = (np.array([p[0] - x * p[2], p[1] - y * p[2]]) for p in (a, b))
    return float(-offset @ slope / (slope @ slope))


def map_pixels(image: Array, centre: Array, size: Array, new_size: Array) -> Array:
    """A box's pixels as a box of `new_size` in another view holds them, by the projective fit to nine points (4)."""
    width, height = np.maximum(np.round(new_size), 2).astype(int).tolist()
    warp = cv2.findHomography(_NINE_POINTS * (width, height) - 0.5, centre + (_NINE_POINTS - 0.5) * size - 0.5)[0]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
