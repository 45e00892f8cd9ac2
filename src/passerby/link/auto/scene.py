"""What the tracks say about the scene: how long gaps last, where people come and go, and how tall they are where."""

import numpy as np

from passerby import boxes
from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.learned import USUAL_STAY_S
from passerby.link.settings import AutoSettings
from passerby.matching import NONE
from passerby.tables import Array

_GAP_BINS = 10
_GRID_ROWS, _GRID_COLUMNS = 6, 12
_PRIOR_GAPS = 3.0
_PRIOR_DOORS = 1.0
_PRIOR_STAYS = 3.0
_BORDER_S = 0.5
_HEIGHT_SAMPLES = 500
_LEAST_PEOPLE = 5


def usual_gap_cost(missed: Array, settings: AutoSettings) -> Array:
    return np.where(missed > 0, settings.gap_cost + settings.gap_cost_slope * np.log(np.maximum(missed, 1)), 0.0)


def learn_gaps(batch: Batch, after: Array) -> list[float]:
    """For gaps of each doubling of length, the log ratio of how many there are to how many are usual."""
    rows = np.flatnonzero(after != NONE)
    missed = batch.search[after[rows]] - batch.search[rows] - 1
    counts = np.bincount(np.log2(missed[missed > 0]).astype(np.int64), minlength=_GAP_BINS)[:_GAP_BINS]
    lengths = np.arange(1, 2**_GAP_BINS)
    usual = np.bincount(np.log2(lengths).astype(np.int64), lengths**-1.5) * 0.01 * len(rows)
    return np.log((counts + _PRIOR_GAPS) / (usual + _PRIOR_GAPS)).tolist()


def gap_costs(missed: Array, surprise: list[float], settings: AutoSettings) -> Array:
    cost = usual_gap_cost(missed, settings)
    if surprise:
        learned = np.interp(np.log2(missed + 0.5), np.arange(len(surprise)) + 0.5, surprise)
        cost -= np.where(missed > 0, settings.gap_weight * learned, 0.0)
    return cost


def learn_stay(batch: Batch, chains: Chains, real: Array) -> float:
    """Where people seldom come and go, as on a stage, a track that begins is most likely one that ended."""
    heads, tails = chains.heads[real], chains.tails[real]
    births = (batch.time_s[heads] > batch.frames.time_s[0] + _BORDER_S) & ~batch.at_edge[heads]
    deaths = (batch.time_s[tails] < batch.frames.time_s[-1] - _BORDER_S) & ~batch.at_edge[tails]
    in_view_s = (batch.time_s[tails] - batch.time_s[heads]).sum()
    return float((in_view_s + _PRIOR_STAYS * USUAL_STAY_S) / ((births.sum() + deaths.sum()) / 2 + _PRIOR_STAYS))


def door_cells(batch: Batch) -> Array:
    """The grid cell of each box's centre."""
    left, top, right, bottom = batch.corners.T
    column = np.clip((left + right) * (_GRID_COLUMNS / 2 / batch.size[0]), 0, _GRID_COLUMNS - 1).astype(np.int64)
    row = np.clip((top + bottom) * (_GRID_ROWS / 2 / batch.size[1]), 0, _GRID_ROWS - 1).astype(np.int64)
    return row * _GRID_COLUMNS + column


def learn_doors(batch: Batch, chains: Chains, real: Array) -> tuple[list[list[float]], list[list[float]]]:
    """Where the `real` chains begin, and where they end, more often than the time spent there explains."""
    cells, cell_count = door_cells(batch), _GRID_ROWS * _GRID_COLUMNS
    presence = np.bincount(cells[real[chains.of_row]], minlength=cell_count)
    maps = []
    for rows, border_s in ((chains.heads[real], batch.frames.time_s[0]), (chains.tails[real], batch.frames.time_s[-1])):
        counts = np.bincount(cells[rows[np.abs(batch.time_s[rows] - border_s) > _BORDER_S]], minlength=cell_count)
        usual = presence * counts.sum() / max(presence.sum(), 1)
        # One is left out, so that a break in a track cannot vouch for itself.
        ratio = (np.maximum(counts - 1, 0) + _PRIOR_DOORS) / (usual + _PRIOR_DOORS)
        maps.append(np.log(ratio).reshape(_GRID_ROWS, _GRID_COLUMNS).round(3).tolist())
    return maps[0], maps[1]


def learn_heights(batch: Batch, chains: Chains, real: Array) -> list[float]:
    """A robust line of height against the y of the feet, and its spread; nothing where there are too few people."""
    rows = np.flatnonzero(real[chains.of_row] & batch.detected & (batch.corners[:, 3] < batch.size[1] - 2))
    if real.sum() < _LEAST_PEOPLE or len(rows) < 50 or batch.group.min() != batch.group.max():
        return []
    corners = batch.corners[rows[:: len(rows) // _HEIGHT_SAMPLES + 1]]
    feet, height = corners[:, 3], boxes.heights(corners)
    weight = 1 / height**2
    for _ in range(4):
        mean_feet, mean_height = weight @ feet / weight.sum(), weight @ height / weight.sum()
        slope = weight @ ((feet - mean_feet) * height) / (weight @ (feet - mean_feet) ** 2 + 1e-9)
        misfit = np.log(height / np.maximum(mean_height + slope * (feet - mean_feet), 1))
        spread = 1.25 * np.abs(misfit).mean() + 0.02
        weight = 1 / (height**2 * (4 + (misfit / spread) ** 2))
    return [float(mean_height - slope * mean_feet), float(slope), float(spread)]


def height_costs(batch: Batch, heights: list[float]) -> Array:
    """Nothing for a box of about the height that people have where it stands, and up to 3 nats for one far from it."""
    feet = batch.corners[:, 3]
    misfit = np.log(boxes.heights(batch.corners) / np.maximum(heights[0] + heights[1] * feet, 1)) / heights[2]
    return np.where(feet < batch.size[1] - 2, np.clip(np.abs(misfit) - 2.5, 0, 3), 0.0)
