"""The measures. Each is made from counts that add up over sequences."""

from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from passerby.compiled import kernel
from passerby.evaluate.pairing import EPSILON, Pairing
from passerby.matching import NONE, assign
from passerby.tables import Array

_HOTA_THRESHOLDS = np.arange(0.05, 0.99, 0.05)


@dataclass(frozen=True)
class Counts:
    frames: int
    true_boxes: int
    found_boxes: int
    true_ids: int
    found_ids: int
    hota_matches: Array
    hota_association: Array
    id_matches: int
    matches: int
    overlap: float
    switches: int
    fragments: int
    mostly_tracked: int
    mostly_lost: int

    @classmethod
    def of(cls, pairing: Pairing, frames: int) -> Self:
        true_ids, found_ids = (int(ids.max(initial=-1)) + 1 for ids in (pairing.true_id, pairing.found_id))
        sizes = frames, len(pairing.true_id), len(pairing.found_id), true_ids, found_ids
        values: list[Any] = [*sizes, *_hota_and_identity(pairing), *_clear(pairing)]
        return cls(*values)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def scores(self) -> dict[str, float]:
        """Percentages, but for FAF (false boxes a frame) and the counts from IDSW on."""
        true, found = max(self.true_boxes, 1), max(self.found_boxes, 1)
        detection = self.hota_matches / np.maximum(self.true_boxes + self.found_boxes - self.hota_matches, 1)
        association = self.hota_association / np.maximum(self.hota_matches, 1)
        false = self.found_boxes - self.matches
        return {
            "HOTA": 100 * float(np.sqrt(detection * association).mean()),
            "DetA": 100 * float(detection.mean()),
            "AssA": 100 * float(association.mean()),
            "IDF1": 200 * self.id_matches / max(self.true_boxes + self.found_boxes, 1),
            "MOTA": 100 * (self.matches - false - self.switches) / true,
            "MOTP": 100 * self.overlap / max(self.matches, 1),
            "Recall": 100 * self.matches / true,
            "Precision": 100 * self.matches / found,
            "FAF": false / max(self.frames, 1),
            "IDSW": self.switches,
            "Frag": self.fragments,
            "MT": self.mostly_tracked,
            "PT": self.true_ids - self.mostly_tracked - self.mostly_lost,
            "ML": self.mostly_lost,
            "GT": self.true_ids,
            "IDs": self.found_ids,
        }


def _hota_and_identity(p: Pairing) -> tuple[Array, Array, int]:
    """HOTA's matches and summed association at each threshold (Luiten et al.), and IDF1's matches (Ristani et al.)."""
    true_id, found_id, pair = p.id_pairs()
    lengths = np.bincount(p.true_id)[true_id] + np.bincount(p.found_id)[found_id]
    rivalry = np.bincount(p.true_row, p.iou)[p.true_row] + np.bincount(p.found_row, p.iou)[p.found_row] - p.iou
    likely = np.bincount(pair, p.iou / rivalry)
    chosen = assign(p.true_row, p.found_row, (likely / (lengths - likely))[pair] * p.iou)
    hits = np.array([np.bincount(pair[chosen], p.iou[chosen] >= t - EPSILON, len(lengths)) for t in _HOTA_THRESHOLDS])
    together = np.bincount(pair, p.iou >= 0.5).astype(float)
    id_matches = int(together[assign(true_id, found_id, together)].sum())
    return hits.sum(axis=1), (hits * hits / (lengths - hits)).sum(axis=1), id_matches


def _clear(p: Pairing) -> tuple[int, float, int, int, int, int]:
    """CLEAR MOT (Bernardin and Stiefelhagen). As in TrackEval, a frame with one side empty interrupts nothing."""
    near = p.iou >= 0.5 - EPSILON
    true_row, iou = p.true_row[near], p.iou[near]
    true_id, found_id = p.true_id[true_row], p.found_id[p.found_row[near]]
    tick = np.searchsorted(np.intersect1d(p.true_frame, p.found_frame), p.true_frame[true_row])
    length = np.bincount(p.true_id)
    matched, switches, starts = _follow_matches(tick, true_row, p.found_row[near], true_id, found_id, iou, len(length))
    share = np.bincount(true_id[matched], minlength=len(length)) / length
    fragments = starts - int((share > 0).sum())
    return (
        int(matched.sum()),
        float(iou[matched].sum()),
        switches,
        fragments,
        int((share > 0.8).sum()),
        int((share < 0.2).sum()),
    )


@kernel
def _follow_matches(
    tick: Array, true_row: Array, found_row: Array, true_id: Array, found_id: Array, iou: Array, true_ids: int
) -> tuple[Array, int, int]:
    matched = np.zeros(len(tick), np.bool_)
    partner, last_tick = np.full(true_ids, NONE), np.full(true_ids, -2)
    switches = starts = first = 0
    while first < len(tick):
        end, least_found = first, found_row[first]
        while end < len(tick) and tick[end] == tick[first]:
            least_found = min(least_found, found_row[end])
            end += 1
        rows, columns, gains = true_row[first:end].copy(), found_row[first:end].copy(), iou[first:end].copy()
        for k in range(first, end):
            rows[k - first] -= true_row[first]
            columns[k - first] -= least_found
            if last_tick[true_id[k]] == tick[k] - 1 and partner[true_id[k]] == found_id[k]:
                gains[k - first] += 1000  # a standing match outranks any better overlap
        for edge in assign(rows, columns, gains):
            k = first + edge
            person = true_id[k]
            switches += partner[person] != NONE and partner[person] != found_id[k]
            starts += last_tick[person] != tick[k] - 1
            matched[k], partner[person], last_tick[person] = True, found_id[k], tick[k]
        first = end
    return matched, switches, starts
