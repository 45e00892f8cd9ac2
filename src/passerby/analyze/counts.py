"""The answers about a run, as tables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from passerby.analyze import passages
from passerby.analyze.companions import companions
from passerby.analyze.distances import distances
from passerby.analyze.regions import Regions
from passerby.analyze.steps import Steps
from passerby.errors import InputError
from passerby.io.clock import clock_text
from passerby.limits import MAX_INTERVALS
from passerby.tables import Array

TABLES = ("people", "lines", "zones", "intervals", "crossings", "visits", "occupancy", "groups")


@dataclass(frozen=True, repr=False)
class Counts:
    """Polars tables; docs/counting.md lists their columns."""

    people: pl.DataFrame
    lines: pl.DataFrame
    zones: pl.DataFrame
    intervals: pl.DataFrame
    crossings: pl.DataFrame
    visits: pl.DataFrame
    occupancy: pl.DataFrame
    groups: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name).with_columns(pl.col(pl.Float64).round(3)) for name in TABLES}

    def to_json(self) -> dict[str, Any]:
        totals = {
            "total": len(self.people),
            "mean_in_view_s": round(float(np.mean(self.people["in_view_s"].to_list() or 0)), 3),
        }
        return totals | {name: table.to_dicts() for name, table in self.tables().items()}

    def __repr__(self) -> str:
        shown = {name: table for name, table in self.tables().items() if len(table) and name not in TABLES[4:7]}
        with pl.Config(
            tbl_formatting="NOTHING",
            tbl_hide_column_data_types=True,
            tbl_hide_dataframe_shape=True,
            tbl_rows=40,
            tbl_cols=-1,
            float_precision=1,
            tbl_width_chars=200,
            fmt_str_lengths=40,
            tbl_cell_numeric_alignment="RIGHT",
        ):
            tables = "".join(f"\n\n{name}\n{table}" for name, table in shown.items())
        return f"{len(self.people)} {'person' if len(self.people) == 1 else 'people'}{tables}"


@dataclass(frozen=True)
class Timing:
    span_s: tuple[float, float]
    start: datetime | None
    """The clock's reading at time 0."""
    every_s: float | None

    def clocked(self, table: pl.DataFrame, column: str) -> pl.DataFrame:
        """With a column of clock times, if the start is known."""
        if (start := self.start) is None:
            return table
        texts = [clock_text(start + timedelta(seconds=round(seconds, 3))) for seconds in table[column]]
        return table.with_columns(pl.Series("clock", texts, pl.String))

    def edges_s(self, every_s: float) -> Array:
        """Intervals begin at round clock times."""
        lead_s = (
            (self.start - self.start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
            if self.start
            else 0
        )
        first, last = (
            math.floor((self.span_s[0] + lead_s) / every_s),
            math.ceil((self.span_s[1] + lead_s) / every_s - 1e-9),
        )
        if last - first > MAX_INTERVALS:
            raise InputError(f"--every {every_s:g}s: makes over {MAX_INTERVALS:,} intervals; give a longer one")
        return np.arange(first, max(last, first + 1) + 1) * every_s - lead_s


def tally(
    stays: pl.DataFrame,
    steps: Steps,
    metres: Steps | None,
    regions: Regions,
    timing: Timing,
    names: Mapping[int, str],
    y_up: bool,
) -> Counts:
    """`stays` are everyone's times in view. `steps` are in the units of `regions`."""
    people = stays.group_by("id").agg(
        first_s=pl.min("start_s"), last_s=pl.max("end_s"), in_view_s=pl.sum("dwell_s"), stays=pl.len()
    )
    people = people if metres is None else people.join(distances(metres), "id", "left")
    if names:
        people = people.with_columns(name=pl.col("id").replace_strict(names, default="", return_dtype=pl.String))
    crossed = {name: passages.crossings(steps, line, y_up) for name, line in regions.lines.items()}
    visited = {name: passages.visits(steps, zone) for name, zone in regions.zones.items()}
    ways = {name: sorted(passages.directions(line, y_up)) for name, line in regions.lines.items()}
    lines = [(name, way, int((crossed[name]["direction"] == way).sum())) for name in ways for way in ways[name]]
    present = {name: passages.occupancy(table) for name, table in visited.items()}
    zones = [
        (
            name,
            count := table["id"].n_unique(),
            len(table),
            table["dwell_s"].sum() / max(count, 1),
            int(present[name][1].max(initial=0)),
        )
        for name, table in visited.items()
    ]
    changes = {
        name: pl.DataFrame({"time_s": times_s, "present": counts}) for name, (times_s, counts) in present.items()
    }
    nobody = steps[:0]
    return Counts(
        timing.clocked(people.sort("id"), "first_s"),
        pl.DataFrame(lines, ["line", "direction", "crossings"], orient="row"),
        pl.DataFrame(zones, ["zone", "people", "visits", "mean_dwell_s", "most_at_once"], orient="row"),
        _intervals(stays, crossed, ways, visited, timing),
        timing.clocked(_stacked("line", crossed, passages.crossings(nobody, np.eye(2), y_up)), "time_s"),
        timing.clocked(_stacked("zone", visited, passages.visits(nobody, None)), "start_s"),
        timing.clocked(
            _stacked("zone", changes, pl.DataFrame(schema={"time_s": pl.Float64, "present": pl.Int64})), "time_s"
        ),
        companions(steps),
    )


def _stacked(kind: str, tables: Mapping[str, pl.DataFrame], empty: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(
        table.select(pl.lit(name).alias(kind), pl.all()) for name, table in (tables or {"": empty}).items()
    )


def _intervals(
    stays: pl.DataFrame,
    crossed: Mapping[str, pl.DataFrame],
    ways: Mapping[str, list[str]],
    visited: Mapping[str, pl.DataFrame],
    timing: Timing,
) -> pl.DataFrame:
    if timing.every_s is None:
        return pl.DataFrame(schema={"start_s": pl.Float64})
    edges_s = timing.edges_s(timing.every_s)
    slots = (pl.col("start_s", "end_s") - edges_s[0]) / timing.every_s
    each = stays.with_columns(slots).select(
        "id",
        slot=pl.int_ranges((pl.col("start_s") + 1e-9).floor().cast(int), (pl.col("end_s") - 1e-9).ceil().cast(int)),
    )
    slot = each.explode("slot").drop_nulls().unique()["slot"].to_numpy().clip(0, len(edges_s) - 2)
    columns = {"start_s": edges_s[:-1], "people": np.bincount(slot, minlength=len(edges_s) - 1)}
    for name, table in crossed.items():
        for way in ways[name]:
            columns[f"line {name}: {way}"] = np.histogram(table.filter(direction=way)["time_s"], edges_s)[0]
    # The first and the last interval may be only partly recorded.
    recorded_s = np.maximum(np.diff(edges_s.clip(*timing.span_s)), 1e-9)
    for name, table in visited.items():
        mean, most = passages.occupancy_between(table, edges_s)
        columns[f"zone {name}: visits"] = np.histogram(table["start_s"], edges_s)[0]
        columns[f"zone {name}: mean present"], columns[f"zone {name}: most present"] = (
            mean * timing.every_s / recorded_s,
            most,
        )
    return timing.clocked(pl.DataFrame(columns), "start_s")
