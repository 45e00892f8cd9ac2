"""A ground seen from above, with its cameras and a grid of metres."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.rig import Rig
from passerby.render.overlay import FONT, caption
from passerby.tables import Array

_PAPER, _GRID, _INK = (32, 35, 40), (58, 62, 70), (215, 218, 224)


@dataclass(frozen=True)
class GroundMap:
    centre: Array
    pixels_per_m: float
    size: tuple[int, int]

    @classmethod
    def around(cls, rig: Rig, members: list[int], places: Array, size: tuple[int, int]) -> Self:
        """Holds the cameras and nearly all the places, which are in metres."""
        corners = cam.positions(rig.cameras(members))[:, :2] * rig.metres
        corners = np.vstack([corners, np.percentile(places, (3, 97), axis=0)]) if len(places) else corners
        low, high = corners.min(axis=0), corners.max(axis=0)
        return cls((low + high) / 2, float((0.8 * np.array(size) / np.maximum(high - low, 4)).min()), size)

    def pixels(self, places: Array) -> Array:
        """Whole pixels, with y up."""
        pixels = (places - self.centre) * self.pixels_per_m * (1, -1) + np.divide(self.size, 2)
        return pixels.clip(-1e5, 1e5).round().astype(np.int32)

    def backdrop(self, rig: Rig, members: list[int]) -> Array:
        image = np.full((self.size[1], self.size[0], 3), _PAPER, np.uint8)
        step_m = next((step for step in (1, 2, 5, 10, 20, 50) if step * self.pixels_per_m >= 24), 100)
        reach = np.arange(-80, 81)[:, None] * step_m
        for x, y in self.pixels(np.round(self.centre / step_m) * step_m + reach).tolist():
            cv2.line(image, (x, 0), (x, self.size[1]), _GRID)
            cv2.line(image, (0, y), (self.size[0], y), _GRID)
        for mount in (rig.mounts[n] for n in members):
            half = np.arctan(mount.camera[cam.WIDTH] / 2 / cam.intrinsics(mount.camera)[0])
            at, turns = self.pixels(cam.positions(mount.camera)[:2] * rig.metres), mount.camera[cam.YAW] + (-half, half)
            edges = at + (26 * np.column_stack([-np.sin(turns), -np.cos(turns)])).astype(np.int32)
            cv2.polylines(image, [np.vstack([at, edges])], True, _INK, 1, cv2.LINE_AA)
            cv2.putText(image, mount.name[:16], (at + np.array([-20, 16])).tolist(), FONT, 0.42, _INK, 1, cv2.LINE_AA)
        caption(image, f"from above; a square is {step_m} m")
        return image
