"""The pictures of a simulated scene."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from passerby.tables import Array

Colour = tuple[int, int, int]
_SKIN, _HAIR = (214, 170, 140), (60, 45, 35)
_FRACTION_BITS = 4


def paint_ground(size: tuple[int, int], random: np.random.Generator) -> Array:
    """Mottled paving in perspective."""
    width, height = size
    mottle = cv2.resize(random.normal(0, 4, (height // 12 + 2, width // 12 + 2)), size, interpolation=cv2.INTER_CUBIC)
    shade = mottle + np.linspace(18, -8, height)[:, None]
    image = (shade[..., None] + (168, 164, 156)).clip(0, 255).astype(np.uint8)
    for k in range(-14, 15):
        top, bottom = (round(width / 2 + k * width * spread) for spread in (0.04, 0.125))
        cv2.line(image, (top, 0), (bottom, height), (140, 137, 130), 1, cv2.LINE_AA)
    for y in (height * (np.geomspace(1, 3.1, 12) - 1) / 2.1).astype(int).tolist():
        cv2.line(image, (0, y), (width, y), (140, 137, 130), 1)
    return image


def paint_occluder(image: Array, box: Sequence[float]) -> None:
    """A kiosk."""
    left, top, right, bottom = map(round, box)
    cv2.rectangle(image, (left, top), (right, bottom), (62, 92, 78), cv2.FILLED)
    cv2.rectangle(image, (left, top), (right, top + (bottom - top) // 9), (40, 60, 52), cv2.FILLED)
    inset = (right - left) // 6
    cv2.rectangle(
        image,
        (left + inset, (3 * top + bottom) // 4),
        (right - inset, (top + bottom) // 2),
        (222, 214, 190),
        cv2.FILLED,
    )


def paint_person(image: Array, feet: Array, height: float, joints: Array, shirt: Colour, trousers: Colour) -> None:
    """The stride follows from where the person is, so someone who stands keeps still."""
    (foot, knee, hip, shoulder, head), swing = joints, math.sin(feet.sum() / 9)
    spine = (shoulder - hip) / np.linalg.norm(shoulder - hip)
    across = np.array([spine[1], -spine[0]]) * max(spine[1], 0.3)

    def limb(start: Array, end: Array, thickness: float, colour: Colour) -> None:
        points = np.round((feet + np.array([start, end]) * (height, -height)) * 2**_FRACTION_BITS).astype(int).tolist()
        cv2.line(image, points[0], points[1], colour, max(round(thickness * height), 1), cv2.LINE_AA, _FRACTION_BITS)

    for side in (-across, across):
        bend = knee + (0.035 + 0.05 * swing) * side
        limb(hip + 0.04 * side, bend, 0.09, trousers)
        limb(bend, foot + (0.03 + 0.1 * swing) * side, 0.09, trousers)
        limb(shoulder + 0.1 * side, hip + 0.03 * spine + (0.13 - 0.03 * swing) * side, 0.06, shirt)
    limb(shoulder - 0.03 * spine, hip + 0.07 * spine, 0.2, shirt)
    limb(head, head + 0.005 * spine, 0.125, _HAIR)
    limb(head - 0.025 * spine, head - 0.04 * spine, 0.1, _SKIN)
