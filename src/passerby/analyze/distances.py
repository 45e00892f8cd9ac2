"""How far people walk, in metres."""

from dataclasses import replace

import numpy as np
import polars as pl

from passerby.analyze.steps import Steps
from passerby.errors import InputError
from passerby.tables import Array

_STRIDE_S = 1.0
"""Measured over shorter steps, a box's jitter would add to the distance."""
_FASTEST_M_PER_S = 15.0


def on_ground(steps: Steps, ground_points: Array) -> Steps:
    """The steps in metres, without those beyond the horizon. `ground_points` are pixels and their places."""
    import cv2

    pixels, metres = np.hsplit(ground_points, 2)
    matrix = cv2.findHomography(pixels, metres)[0]
    depth = np.column_stack([pixels, np.ones(len(pixels))]) @ matrix[2] if matrix is not None else np.zeros(1)
    if depth.min() * depth.max() <= 0 or np.linalg.cond(matrix) > 1e12:
        raise InputError("the ground points fit no flat ground; check their order, and that no three are in a line")
    x, y, w = (steps.place[:, 0] * row[0] + steps.place[:, 1] * row[1] + row[2] for row in matrix)
    near = w / depth.mean() > 0.02
    return replace(steps[near], place=np.column_stack([x[near], y[near]]) / w[near, None])


def distances(steps: Steps) -> pl.DataFrame:
    steps = steps.thinned(_STRIDE_S)
    rows = np.flatnonzero(steps.goes_on)
    metres, seconds = (
        np.hypot(*(steps.place[rows + 1] - steps.place[rows]).T),
        steps.time_s[rows + 1] - steps.time_s[rows],
    )
    strides = pl.DataFrame({"id": steps.id[rows], "m": metres, "s": seconds}).filter(
        metres < _FASTEST_M_PER_S * seconds
    )
    return strides.group_by("id").agg(distance_m=pl.col("m").sum(), speed_m_per_s=pl.col("m").sum() / pl.col("s").sum())
