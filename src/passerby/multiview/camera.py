"""A camera above the ground, as a vector of parameters, and what it makes of an upright person.

The ground is z = 0, in metres. The lens is OpenCV's. A view's clock reads OFFSET + (1 + RATE)·t at the scene's time t.
"""

import math

import numpy as np

from passerby.compiled import kernel, step
from passerby.tables import Array

TILT, ROLL, LOG_HEIGHT, YAW, X, Y, LOG_FOCAL, LOG_ASPECT, CENTRE_X, CENTRE_Y = range(10)
LENS = slice(10, 18)
BARREL = 15
"""OpenCV's k4, the one term of the lens that self-calibration frees."""
OFFSET, RATE, WIDTH, HEIGHT = range(18, 22)
PARAMETERS = 22

MEAN_HEIGHT_M, USUAL_FOCAL = 1.75, 1.1
_FOOT_REACH_M, _HEAD_REACH_M = 0.12, 0.06
_NEAREST_M = 0.2
_RADII_SQUARED = np.linspace(0, 3, 61) ** 2


def usual_camera(size: tuple[float, float], focal: float = USUAL_FOCAL) -> Array:
    """A middling lens. The focal length and the centre are in units of the picture's longer side."""
    camera = np.zeros(PARAMETERS)
    camera[[TILT, LOG_HEIGHT, LOG_FOCAL, WIDTH, HEIGHT]] = 0.25, math.log(3), math.log(focal), *size
    return camera


def view_time(camera: Array, scene_s: Array) -> Array:
    return camera[..., OFFSET] + (1 + camera[..., RATE]) * scene_s


def scene_time(camera: Array, view_s: Array) -> Array:
    return (view_s - camera[..., OFFSET]) / (1 + camera[..., RATE])


def rotations(cameras: Array) -> Array:
    """(..., 3, 3), whose rows point right, down and forward. At yaw 0 a camera looks along y."""
    angles = cameras[..., [TILT, ROLL, YAW]].T
    (cos_tilt, cos_roll, cos_yaw), (sin_tilt, sin_roll, sin_yaw) = np.cos(angles), np.sin(angles)
    level = np.array([cos_yaw, sin_yaw, 0 * cos_yaw])
    down = np.array([sin_yaw * sin_tilt, -cos_yaw * sin_tilt, -cos_tilt])
    forward = np.array([-sin_yaw * cos_tilt, cos_yaw * cos_tilt, -sin_tilt])
    rows = np.array([cos_roll * level + sin_roll * down, cos_roll * down - sin_roll * level, forward])
    return rows.T.swapaxes(-1, -2)


def positions(cameras: Array) -> Array:
    return np.stack([cameras[..., X], cameras[..., Y], np.exp(cameras[..., LOG_HEIGHT])], axis=-1)


def intrinsics(cameras: Array) -> Array:
    """(..., 4): the two focal lengths and the centre, in pixels."""
    size = cameras[..., [WIDTH, HEIGHT]]
    side = size.max(axis=-1, keepdims=True)
    log_focal = cameras[..., [LOG_FOCAL]] + cameras[..., [LOG_ASPECT]] * (0, 1)
    return np.concatenate([side * np.exp(log_focal), size / 2 + side * cameras[..., [CENTRE_X, CENTRE_Y]]], axis=-1)


def to_opencv(camera: Array) -> tuple[Array, Array, Array, Array]:
    """K, dist, R and t."""
    (fx, fy, cx, cy), rotation = intrinsics(camera), rotations(camera)
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), camera[LENS], rotation, -rotation @ positions(camera)


def from_opencv(size: tuple[float, float], matrix: Array, lens: Array, rotation: Array, shift: Array) -> Array:
    """The camera must be above the ground."""
    camera, (x, y, z), side = usual_camera(size), -rotation.T @ shift, max(size)
    forward = rotation[2]
    camera[[TILT, YAW]] = math.atan2(-forward[2], math.hypot(*forward[:2])), math.atan2(-forward[0], forward[1])
    right, down, _ = rotations(camera)
    camera[[ROLL, X, Y, LOG_HEIGHT]] = math.atan2(rotation[0] @ down, rotation[0] @ right), x, y, math.log(z)
    camera[[LOG_FOCAL, LOG_ASPECT]] = math.log(matrix[0, 0] / side), math.log(matrix[1, 1] / matrix[0, 0])
    camera[[CENTRE_X, CENTRE_Y]] = (matrix[:2, 2] - np.divide(size, 2)) / side
    camera[LENS][: len(lens)] = lens
    return camera


def moved(camera: Array, yaw: float, shift: Array) -> Array:
    """The camera after the ground is turned by `yaw` about its origin, and then shifted."""
    camera = camera.copy()
    place = (camera[..., X] + 1j * camera[..., Y]) * np.exp(1j * yaw) + complex(*shift)
    camera[..., X], camera[..., Y], camera[..., YAW] = place.real, place.imag, camera[..., YAW] + yaw
    return camera


def packed(cameras: Array) -> Array:
    """(..., 25) for the kernels: rotation, position, intrinsics, lens, and the squared radius where the lens folds."""
    k1, k2, _, _, k3, k4, k5, k6 = np.moveaxis(cameras[..., LENS, None], -2, 0)
    r2 = _RADII_SQUARED
    bent = np.sqrt(r2) * (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / np.maximum(1 + r2 * (k4 + r2 * (k5 + r2 * k6)), 0.01)
    slope = np.diff(bent) / np.diff(np.sqrt(r2))
    fold = r2[np.cumprod((slope > 0.3) & (slope < 4), axis=-1).sum(axis=-1)]
    turn = rotations(cameras).reshape(*cameras.shape[:-1], 9)
    return np.concatenate([turn, positions(cameras), intrinsics(cameras), cameras[..., LENS], fold[..., None]], axis=-1)


@step
def _pixel(c: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - c[9], y - c[10], z - c[11]
    depth = c[6] * x + c[7] * y + c[8] * z
    near = 1 / max(depth, _NEAREST_M)
    u, v = (c[0] * x + c[1] * y + c[2] * z) * near, (c[3] * x + c[4] * y + c[5] * z) * near
    r2 = min(u * u + v * v, c[24])
    radial = (1 + r2 * (c[16] + r2 * (c[17] + r2 * c[20]))) / (1 + r2 * (c[21] + r2 * (c[22] + r2 * c[23])))
    bent_u = u * radial + 2 * c[18] * u * v + c[19] * (r2 + 2 * u * u)
    bent_v = v * radial + 2 * c[19] * u * v + c[18] * (r2 + 2 * v * v)
    return c[14] + c[12] * bent_u, c[15] + c[13] * bent_v, depth


@kernel
def outline(c: Array, x: float, y: float, height: float, is_mark: bool) -> tuple[float, float, float, float]:
    """The middle column, bottom and top of a person's box, and their depth. A mark is the one point at that height."""
    if is_mark:
        u, v, depth = _pixel(c, x, y, height)
        return u, v, v, depth
    away = 1 / math.sqrt((x - c[9]) ** 2 + (y - c[10]) ** 2 + 0.01)
    dx, dy = (x - c[9]) * away, (y - c[10]) * away
    foot_u, foot_v, foot_depth = _pixel(c, x - _FOOT_REACH_M * dx, y - _FOOT_REACH_M * dy, 0.0)
    head_u, head_v, head_depth = _pixel(c, x + _HEAD_REACH_M * dx, y + _HEAD_REACH_M * dy, height)
    return (foot_u + head_u) / 2, foot_v, head_v, min(foot_depth, head_depth)


@kernel
def _outlines(c: Array, points: Array, are_marks: bool) -> Array:
    found = np.empty((len(points), 4))
    for n in range(len(points)):
        u, bottom, top, depth = outline(c, points[n, 0], points[n, 1], points[n, 2], are_marks)
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = u, bottom, top, depth
    return found


def project_people(camera: Array, people: Array) -> tuple[Array, Array]:
    """From x, y and height: the boxes' middle column, bottom and top, and whether they are in front of the camera."""
    found = _outlines(packed(camera), np.ascontiguousarray(people, float), False)
    return found[:, :3], found[:, 3] > 2 * _NEAREST_M


def project_points(camera: Array, points: Array) -> tuple[Array, Array]:
    """The pixels of points in space, and whether they are in front of the camera."""
    found = _outlines(packed(camera), np.ascontiguousarray(points, float), True)
    return found[:, :2], found[:, 3] > 2 * _NEAREST_M


def sees(camera: Array, people: Array) -> Array:
    """Whether some of each person's axis lies in the picture."""
    axis, in_front = project_people(camera, people)
    (u, bottom, top), margin = axis.T, 0.25 * (axis[:, 1] - axis[:, 2])
    return in_front & (u > 0) & (u < camera[WIDTH]) & (bottom > margin) & (top < camera[HEIGHT] - margin)
