"""Crossings of lines, visits to zones, and how many people are in a place at once."""

import numpy as np
import polars as pl

from passerby.analyze.steps import Steps
from passerby.polygons import inside
from passerby.tables import Array

_DEAD_BAND_HEIGHTS = 0.15
_SAME_VISIT_S, _LEAST_VISIT_S = 1.0, 0.3


def directions(line: Array, y_up: bool) -> tuple[str, str]:
    """Words for crossing toward the positive side, and away from it."""
    dx, dy = line[1] - line[0]
    words = ("right", "left") if abs(dy) >= abs(dx) else ("up", "down") if y_up else ("down", "up")
    return words if (-dy if abs(dy) >= abs(dx) else dx) > 0 else words[::-1]


def crossings(steps: Steps, line: Array, y_up: bool) -> pl.DataFrame:
    """A crossing goes from clearly on one side to clearly on the other, and passes between the line's ends."""
    along, offset = line[1] - line[0], steps.place - line[0]
    side = (along[0] * offset[:, 1] - along[1] * offset[:, 0]) / np.hypot(*along)
    clear = np.flatnonzero(np.abs(side) > _DEAD_BAND_HEIGHTS * steps.height)
    positive = side > 0
    arrivals = clear[1:][np.diff(positive[clear]) & (np.diff(steps.stay[clear]) == 0)]
    changes = np.flatnonzero(np.diff(positive))
    row = changes[np.searchsorted(changes, arrivals) - 1]
    share = side[row] / (side[row] - side[row + 1])
    reach = ((offset[row] + share[:, None] * (offset[row + 1] - offset[row])) * along).sum(axis=1) / (along @ along)
    time_s = steps.time_s[row] + share * (steps.time_s[row + 1] - steps.time_s[row])
    direction = pl.Series(directions(line, y_up)).gather((~positive[arrivals]).astype(int))
    table = pl.DataFrame({"id": steps.id[row], "time_s": time_s, "direction": direction})
    return table.filter((reach >= 0) & (reach <= 1)).sort("time_s", "id")


def visits(steps: Steps, zone: Array | None) -> pl.DataFrame:
    """With no zone, the stays in view."""
    chosen = np.ones(len(steps), bool) if zone is None else inside(steps.place, zone)
    table = pl.DataFrame(dict(zip(("id", "start_s", "end_s"), steps.spans(chosen, _SAME_VISIT_S), strict=True)))
    table = table.with_columns(dwell_s=pl.col("end_s") - pl.col("start_s"))
    return table.filter(pl.col("dwell_s") >= (0 if zone is None else _LEAST_VISIT_S)).sort("start_s", "id")


def occupancy(stays: pl.DataFrame) -> tuple[Array, Array]:
    """The times at which the number present changes, and that number from then on."""
    times_s, which = np.unique(np.concatenate([stays["start_s"], stays["end_s"]]).round(5), return_inverse=True)
    change = np.bincount(which, np.repeat([1, -1], len(stays)), len(times_s)).astype(np.int64)
    return times_s[change != 0], np.cumsum(change)[change != 0]


def occupancy_between(stays: pl.DataFrame, edges_s: Array) -> tuple[Array, Array]:
    """The mean and the greatest number present in each interval."""
    times_s, present = occupancy(stays)
    points_s = np.union1d(times_s[(times_s > edges_s[0]) & (times_s < edges_s[-1])], edges_s)
    count = np.append(0, present)[np.searchsorted(times_s, points_s[:-1] + 1e-5)]
    first = np.searchsorted(points_s, edges_s[:-1])
    return np.add.reduceat(count * np.diff(points_s), first) / np.diff(edges_s), np.maximum.reduceat(count, first)
