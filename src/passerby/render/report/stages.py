"""The places that the report shows: each view and each ground, with the paths and a heat map over it."""

from typing import Any

import cv2
import numpy as np

from passerby.analyze.steps import Steps
from passerby.multiview.rig import Rig
from passerby.render.ground_map import GroundMap
from passerby.render.report.stills import data_address
from passerby.tables import Array

_MAP_SIZE, _HEAT_CELLS, _MOST_POINTS = (960, 720), 160, 100_000


def stage(title: str, size: tuple[float, float], steps: Steps, pixels: Array) -> dict[str, Any]:
    """`pixels` are the steps' places on it."""
    shown = Steps(steps.id, steps.time_s, pixels, steps.height)
    thin = shown.thinned(max(0.4, len(steps) * steps.frame_s / _MOST_POINTS))
    first = np.flatnonzero(np.diff(thin.stay, prepend=0))
    parts = np.split(thin.place.round().astype(int), first[1:])
    paths = [[identity, part.ravel().tolist()] for identity, part in zip(thin.id[first].tolist(), parts, strict=False)]
    return {"title": title, "size": list(size), "paths": paths, "heat": _heat(pixels, size)}


def ground_stage(rig: Rig, members: list[int], steps: Steps) -> dict[str, Any]:
    plan, number = GroundMap.around(rig, members, steps.place, _MAP_SIZE), rig.mounts[members[0]].ground
    title = "Map" if len(rig.grounds()) == 1 else f"Map {number}"
    metres = {"centre": plan.centre.tolist(), "pixelsPerMetre": plan.pixels_per_m}
    backdrop = data_address(plan.backdrop(rig, members), 85)
    return stage(title, _MAP_SIZE, steps, plan.pixels(steps.place)) | {
        "image": backdrop,
        "metres": metres,
        "ground": number,
    }


def _heat(pixels: Array, size: tuple[float, float]) -> str:
    cells = np.maximum(np.array(size) / max(size) * _HEAT_CELLS, 1).astype(int)
    counts = np.histogram2d(pixels[:, 1], pixels[:, 0], cells[::-1], [(0, size[1]), (0, size[0])])[0]
    heat = np.sqrt(cv2.GaussianBlur(counts, (0, 0), 1.8))
    level = (255 * heat / max(heat.max(), 1e-9)).astype(np.uint8)
    return data_address(
        np.dstack([cv2.applyColorMap(level, cv2.COLORMAP_INFERNO)[:, :, ::-1], np.minimum(level, 70) * 3])
    )
