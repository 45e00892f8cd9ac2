"""Ground truth and tracks side by side, after a benchmark's rules on what counts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from passerby import boxes
from passerby.io.box_files import BoxFile
from passerby.matching import assign
from passerby.tables import Array, Table
from passerby.tracks import Tracks

Rules = Literal["plain", "mot17", "mot20"]
EPSILON = float(np.finfo(float).eps)
PEDESTRIAN = 1
# Person on a vehicle, static person, distractor and reflection; MOT20 adds vehicles without a motor.
_DISTRACTORS = {"mot17": (2, 7, 8, 12), "mot20": (2, 6, 7, 8, 12)}


@dataclass(frozen=True, eq=False)
class Truth(Table):
    frame: Array
    id: Array
    corners: Array
    counts: Array
    """False for a box that the annotators marked to be left out."""
    kind: Array
    """MOTChallenge's class number."""

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        return cls(
            tracks.frame, tracks.id, tracks.corners, np.ones(len(tracks), bool), np.full(len(tracks), PEDESTRIAN)
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        file = BoxFile.read(path)
        counts = file.numbers("score", 1.0) != 0 if file.counts_from_one else np.ones(len(file.frame), bool)
        # MOT15's ten columns end in world coordinates; only the later nine-column files have classes.
        kind = file.numbers("truth class", PEDESTRIAN) if file.sheet.width < 10 else np.full(len(counts), PEDESTRIAN)
        return cls(file.frame, file.ids(), file.corners, counts, kind)

    def likely_rules(self, name: str) -> Rules:
        """The rules of the benchmark that this truth comes from, by its name or else by its classes."""
        if name.upper().startswith("MOT20"):
            return "mot20"
        has_classes = np.isin(self.kind, np.arange(1, 14)).all() and (self.kind == PEDESTRIAN).any()
        return "mot17" if has_classes and not self.counts[self.kind != PEDESTRIAN].any() else "plain"


@dataclass(frozen=True)
class Pairing:
    """The rows that count, in frame order and with ids renumbered from 0, and the pairs of them that overlap."""

    true_frame: Array
    true_id: Array
    found_frame: Array
    found_id: Array
    true_row: Array
    found_row: Array
    iou: Array

    @classmethod
    def of(cls, truth: Truth, tracks: Tracks, rules: Rules) -> Self:
        truth = truth[boxes.reading_order(truth.frame, truth.corners)]
        tracks = tracks[boxes.reading_order(tracks.frame, tracks.corners)]
        true_row, found_row, iou = boxes.overlaps(truth.frame, truth.corners, tracks.frame, tracks.corners, 0.0)
        true_counts, found_counts = truth.counts, np.ones(len(tracks), bool)
        if rules != "plain":
            matched = assign(true_row, found_row, np.where(iou >= 0.5 - EPSILON, iou, 0.0))
            found_counts[found_row[matched]] = ~np.isin(truth.kind[true_row[matched]], _DISTRACTORS[rules])
            true_counts = true_counts & (truth.kind == PEDESTRIAN)
        both = true_counts[true_row] & found_counts[found_row]
        return cls(
            truth.frame[true_counts],
            np.unique(truth.id[true_counts], return_inverse=True)[1],
            tracks.frame[found_counts],
            np.unique(tracks.id[found_counts], return_inverse=True)[1],
            (np.cumsum(true_counts) - 1)[true_row[both]],
            (np.cumsum(found_counts) - 1)[found_row[both]],
            iou[both],
        )

    def id_pairs(self) -> tuple[Array, Array, Array]:
        """The true and the found id of each distinct pair of ids, and which of them each overlap belongs to."""
        span = self.found_id.max(initial=0) + 1
        codes, which = np.unique(
            self.true_id[self.true_row] * span + self.found_id[self.found_row], return_inverse=True
        )
        return codes // span, codes % span, which
