"""Several cameras on one ground, with known geometry and clocks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from passerby.io.json_files import write_json
from passerby.multiview import camera as cam
from passerby.multiview.rig_file import opencv_entry
from passerby.simulate.presets import wanderer
from passerby.simulate.scene import Scene, Walker
from passerby.tables import Array

_STEP_S = 0.1


@dataclass(frozen=True)
class Camera:
    position: tuple[float, float, float]
    """In metres; the ground is z = 0."""
    looks_at: tuple[float, float] = (0.0, 0.0)
    size: tuple[int, int] = (640, 360)
    fps: float = 10.0
    focal_widths: float = 0.95
    barrel: float = 0.0
    offset_s: float = 0.0
    """What its clock reads at the site's time 0."""
    drift: float = 0.0
    """The seconds that its clock gains in a second."""

    @property
    def parameters(self) -> Array:
        (x, y, z), camera = self.position, cam.usual_camera(self.size, self.focal_widths)
        dx, dy = self.looks_at[0] - x, self.looks_at[1] - y
        camera[[cam.TILT, cam.YAW]] = math.atan2(z - 0.9, math.hypot(dx, dy)), math.atan2(-dx, dy)
        camera[[cam.X, cam.Y, cam.LOG_HEIGHT, cam.BARREL]] = x, y, math.log(z), self.barrel
        camera[[cam.OFFSET, cam.RATE]] = self.offset_s, self.drift
        return camera


@dataclass(frozen=True)
class Site:
    walkers: Sequence[Walker]
    """Their paths are in metres and on the site's clock."""
    cameras: Sequence[Camera]
    seconds: float
    seed: int = 0

    @cached_property
    def views(self) -> list[Scene]:
        """What each camera sees. A walker has the same id in all."""
        return [self._view(camera, self.seed + number) for number, camera in enumerate(self.cameras)]

    def place(self, walker: int, times_s: Array) -> Array:
        """Where a walker, counted from 0, is at those times."""
        at_s, *axes = np.transpose(self.walkers[walker].path)
        return np.column_stack([np.interp(times_s, at_s, axis) for axis in axes])

    def write(self, folder: str | PathLike[str], pictures: bool = True) -> list[Path]:
        """Write a sequence for each view, and cameras.json. Gives the sequences."""
        paths = [Path(folder) / f"view{number:02}" for number in range(1, len(self.cameras) + 1)]
        for view, path in zip(self.views, paths, strict=True):
            view.write(path, pictures)
        entries = {path.name: opencv_entry(camera.parameters) for path, camera in zip(paths, self.cameras, strict=True)}
        write_json(Path(folder) / "cameras.json", entries)
        return paths

    def _view(self, camera: Camera, seed: int) -> Scene:
        parameters, walkers = camera.parameters, []
        for number, walker in enumerate(self.walkers):
            times_s = np.arange(walker.path[0][0], walker.path[-1][0], _STEP_S)
            people = np.column_stack(
                [self.place(number, times_s), np.full(len(times_s), cam.MEAN_HEIGHT_M * walker.stature)]
            )
            axis, in_front = cam.project_people(parameters, people)
            # Those behind the camera wait far to the side on which they left.
            column = np.where(in_front, axis[:, 0], np.sign(axis[:, 0] - camera.size[0] / 2) * 1e5)
            path = cam.view_time(parameters, times_s), column, axis[:, 1], np.maximum(axis[:, 1] - axis[:, 2], 1)
            walkers.append(replace(walker, path=np.column_stack(path).tolist(), stature=1.0))
        return Scene(walkers, self.seconds, camera.size, camera.fps, seed=seed)


def courtyard(cameras: int | Sequence[Camera] = 3, people: int = 6, seconds: float = 40, seed: int = 0) -> Site:
    """People who wander a square of 12 m. A number of `cameras` stand around it, with unlike lenses and clocks."""
    random = np.random.default_rng(seed)
    if isinstance(cameras, int):
        turns = 2 * np.pi * (np.arange(cameras) + random.uniform(0, 0.4, cameras)) / max(cameras, 3)
        cameras = [
            Camera(
                (12 * math.sin(turn), -12 * math.cos(turn), random.uniform(2.5, 6)),
                (random.uniform(-2, 2), random.uniform(-2, 2)),
                *[((640, 360), 10.0), ((480, 360), 12.5), ((640, 480), 8.0)][number % 3],
                focal_widths=random.uniform(0.8, 1.3),
                barrel=random.uniform(0, 0.15),
                offset_s=random.uniform(-4, 4) * (number > 0),
            )
            for number, turn in enumerate(turns)
        ]
    times_s, corner = np.arange(-15, seconds + 15, 0.5), np.full(2, -6.0)
    walkers = [wanderer(random, times_s, corner, -2 * corner, np.full(2, cam.MEAN_HEIGHT_M)) for _ in range(people)]
    return Site(walkers, cameras, seconds, seed)
