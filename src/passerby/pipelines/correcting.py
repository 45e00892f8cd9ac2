"""A run's corrections: read at the door, and applied once all its rows are known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from passerby.review.constraints import Constraints
from passerby.review.corrections import Corrections
from passerby.review.doubts import Doubts
from passerby.review.relinking import Relinking
from passerby.tracks import Tracks


@dataclass
class Correcting:
    corrections: Corrections
    notes: list[str]
    """The run's, which this adds to."""
    _relinking: Relinking = field(init=False)
    _names: dict[int, str] = field(init=False)

    @classmethod
    def of(cls, path: str | PathLike[str], notes: list[str]) -> Self:
        return cls(Corrections.read(Path(path)), notes)

    def rows(self, tracks: Tracks, rivals: Sequence[Doubts] = ()) -> Tracks:
        constraints = Constraints.of(self.corrections, tracks)
        self._relinking = Relinking(tracks, constraints, Doubts.join([Doubts.empty(), *rivals]))
        self._names = self._relinking.names(self.corrections.place)
        self.notes += constraints.notes
        return self._relinking.rows()

    def ground(self, places: pl.DataFrame) -> pl.DataFrame:
        ids = self._relinking.ids(places["id"].to_numpy(), places["time_s"].to_numpy() + 1e-3)
        return (
            places.with_columns(id=ids)
            .filter(np.array(ids > 0))
            .unique(["time_s", "id"], keep="first")
            .sort("ground", "time_s", "id")
        )

    def record(self) -> dict[str, Any]:
        return {"corrections": self.corrections.to_json(), "names": self._names}
