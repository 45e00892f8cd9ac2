"""Cameras from points that were marked by hand in several views, as Paper A has them (§6.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from passerby.errors import InputError
from passerby.io.sheets import read_sheet
from passerby.multiview import camera as cam
from passerby.multiview.calibration.adjust import PLACE, STANCE, adjust
from passerby.multiview.calibration.joining import GEOMETRY, rigid_motion
from passerby.multiview.calibration.stance import find_stance, own_sample
from passerby.multiview.lifting import Sample, lift
from passerby.multiview.rig import Mount, Rig
from passerby.multiview.views import View
from passerby.tables import Array, Table

_COLUMNS = ("point", "view", "x", "y")
_YES, _NO = ("yes", "y", "true", "1", ""), ("no", "n", "false", "0")
_ON_GROUND_M, _ANYWHERE_M = 0.01, 10.0
_LEAST_SHARED = 4
_SPREADS_SIDES = (0.05, 0.015, 0.004, 0.002)
_WORST_FIT_SIDES = 0.01


@dataclass(frozen=True, eq=False)
class Marks(Table):
    point: Array
    view: Array
    pixel: Array
    on_ground: Array

    @classmethod
    def read(cls, path: Path, names: Sequence[str]) -> Self:
        """A table of point, view, x, y and optionally ground (yes or no; yes if left out)."""
        sheet = read_sheet(path, lambda cells: set(_COLUMNS) <= set(cells), "the columns point, view, x, y")
        point, view, x, y = (sheet.find(name) for name in _COLUMNS)
        if point is None or view is None or x is None or y is None:
            raise InputError(f"{path}: has no header; begin it with point, view, x, y, ground")
        points, views, known = sheet.texts(point), np.char.lower(sheet.texts(view)), [name.lower() for name in names]
        column = sheet.find("ground", "onground")
        answers = np.full(len(points), "") if column is None else np.char.lower(sheet.texts(column))
        seen: set[tuple[str, str]] = set()
        for row, (name, place, answer) in enumerate(zip(np.char.lower(points), views, answers, strict=True)):
            if place not in known:
                raise sheet.fault(row, f"there is no view '{place}'; give one of {', '.join(names)}")
            if answer not in _YES + _NO:
                raise sheet.fault(row, f"ground is '{answer}'; give yes or no")
            if (name, place) in seen:
                raise sheet.fault(row, f"point {name} is marked twice in {place}; keep one")
            seen.add((name, place))
        number = np.unique(np.char.lower(points), return_inverse=True)[1]
        pixel = np.column_stack([sheet.numbers(x, "x"), sheet.numbers(y, "y")])
        on_ground = np.bincount(number, np.isin(answers, _NO))[number] == 0
        return cls(number, np.array([known.index(place) for place in views], np.int64), pixel, on_ground)

    def sample(self, spread_px: Array) -> Sample:
        zero, axis = np.zeros(len(self), np.int64), self.pixel[:, [0, 1, 1]]
        spread, reach_m = (
            spread_px[self.view, None] * (1, 1.4, 1.4),
            np.where(self.on_ground, _ON_GROUND_M, _ANYWHERE_M),
        )
        return Sample(self.view, zero, zero, zero * 0.0, axis, spread, 0 * axis, reach_m)


def rig_from_marks(path: Path, marks: Marks, views: Sequence[View], height_m: float) -> Rig:
    """The people, where there are any, give each camera's start and the scale."""
    cameras, sides = (
        np.array([find_stance(view) for view in views]),
        np.array([max(view.size) for view in views], float),
    )
    on_ground = marks[marks.on_ground]
    places, placed = lift(cameras, on_ground.sample(sides * _SPREADS_SIDES[0]))[0], [0]
    while waiting := [n for n in range(len(views)) if n not in placed]:
        known = np.flatnonzero(np.isin(on_ground.view, placed))
        owns = [np.flatnonzero(on_ground.view == n) for n in waiting]
        shared = [np.intersect1d(on_ground.point[own], on_ground.point[known], return_indices=True) for own in owns]
        best = int(np.argmax([len(common[0]) for common in shared]))
        new, own, (common, mine, theirs) = waiting[best], owns[best], shared[best]
        if len(common) < _LEAST_SHARED:
            raise InputError(
                f"{path}: {views[new].name} shares {len(common)} ground points with the others; mark at least 4"
            )
        cameras[new] = cam.moved(cameras[new], *rigid_motion(places[own[mine]], places[known[theirs]]))
        places, placed = lift(cameras, on_ground.sample(sides * _SPREADS_SIDES[0]))[0], [*placed, new]
    people = [own_sample(view, camera, 60) for view, camera in zip(views, cameras, strict=True)]
    everyone = Sample.join([replace(own, view=own.view + n) for n, own in enumerate(people)])
    group = np.append(marks.point, len(marks) + np.arange(len(everyone)))
    for spread in _SPREADS_SIDES:
        free = [*STANCE, *PLACE] if spread == _SPREADS_SIDES[0] else GEOMETRY
        fit = adjust(cameras, Sample.join([marks.sample(sides * spread), everyone]), group, free, 12)
        cameras = fit.cameras
    mounts = []
    for number, view in enumerate(views):
        errors = fit.errors[(fit.sample.view == number) & (fit.sample.mark_spread_m > 0), :2]
        if (error_px := float(np.median(np.linalg.norm(errors, axis=1)))) > _WORST_FIT_SIDES * sides[number]:
            raise InputError(
                f"{path}: the points of {view.name} miss by {error_px:.0f} pixels; check their names and places"
            )
        mounts.append(Mount(view.name, cameras[number], 0, quality={"points_residual_px": round(error_px, 2)}))
    return Rig(tuple(mounts), height_m, "points" if len(everyone) else "points, without people")
