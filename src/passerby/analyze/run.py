"""A finished run, as the report and the counts read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

import numpy as np
import polars as pl

from passerby.analyze.passages import visits
from passerby.analyze.steps import Steps
from passerby.io.clock import as_clock
from passerby.tables import Array


@dataclass(frozen=True)
class Run:
    record: Mapping[str, Any]
    """run.json."""
    rows: pl.DataFrame
    """With at least the frame, time, id and box of tracks.csv."""
    ground: pl.DataFrame | None = None
    """A scene's ground.csv."""
    rig: Mapping[str, Any] = field(default_factory=dict)
    """Its rig.json."""

    @property
    def sources(self) -> list[Mapping[str, Any]]:
        return self.record["sources"] if "sources" in self.record else [self.record["source"]]

    @property
    def names(self) -> dict[int, str]:
        return {int(identity): name for identity, name in self.record.get("names", {}).items()}

    @property
    def start(self) -> datetime | None:
        return as_clock(self.record.get("start_time"))

    @property
    def clock(self) -> str:
        """The column with the time that all views share."""
        return "scene_time_s" if "scene_time_s" in self.rows.columns else "time_s"

    def rows_of(self, view: str | None) -> pl.DataFrame:
        return self.rows.filter(view=view or "") if "view" in self.rows.columns else self.rows

    def in_picture(self, view: str | None) -> Steps:
        rows = self.rows_of(view)
        feet = rows.select(pl.col("x") + pl.col("width") / 2, pl.col("y") + pl.col("height")).to_numpy()
        return Steps.of(rows["id"].to_numpy(), rows[self.clock].to_numpy(), feet, rows["height"].to_numpy())

    def on_ground(self, number: int | None = None) -> Steps:
        """In metres, on one ground or on all."""
        assert self.ground is not None
        rows = self.ground if number is None else self.ground.filter(ground=number)
        height: Array = np.full(len(rows), self.rig.get("height_m", 1.75))
        return Steps.of(rows["id"].to_numpy(), rows["time_s"].to_numpy(), rows.select("x", "y").to_numpy(), height)

    def only(self, people: pl.Expr) -> Self:
        return replace(
            self, rows=self.rows.filter(people), ground=None if self.ground is None else self.ground.filter(people)
        )

    def stays(self, steps: Steps | None = None) -> pl.DataFrame:
        """Each person's spans in view, in any view. For one camera, `steps` saves working them out again."""
        views = self.rows["view"].unique().to_list() if "view" in self.rows.columns else []
        each = [self.in_picture(view) for view in views] or [steps or self.in_picture(None)]
        spans = pl.concat(visits(seen, None) for seen in each).sort("id", "start_s")
        begins = (pl.col("start_s") > pl.col("end_s").cum_max().shift().over("id")).fill_null(True)
        merged = spans.group_by(begins.cum_sum().alias("stay")).agg(pl.first("id"), pl.min("start_s"), pl.max("end_s"))
        return merged.drop("stay").with_columns(dwell_s=pl.col("end_s") - pl.col("start_s")).sort("id", "start_s")
