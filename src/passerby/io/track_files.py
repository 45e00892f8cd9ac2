"""Writing tracks as CSV, Parquet or MOT text, a part at a time."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from passerby.errors import InputError
from passerby.io.atomic import whole_file
from passerby.tables import Array

SUFFIXES = {"csv": ".csv", "mot": ".txt", "parquet": ".parquet"}
# A spreadsheet would run a cell that starts like this as a formula; an apostrophe in front keeps it text.
_FORMULA = r"[=+\-@\t\r]"
_BOX = ("x", "y", "width", "height")


def write_tracks(table: pl.LazyFrame, path: Path) -> None:
    """Write a table with the columns of tracks.csv, in the format that the file's ending names."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES.values():
        raise InputError(f"{path}: the name does not say which format to write; end it in .csv, .parquet or .txt (MOT)")
    if suffix == ".txt":
        if "view" in table.collect_schema():
            raise InputError(f"{path}: MOT text holds one view; use --format mot, or save as .csv or .parquet")
        table = table.with_columns(pl.col("frame", "x", "y") + 1)
    table = table.with_columns(
        pl.col(*_BOX).round(2),
        pl.col("score").round(4),
        pl.col("^.*time_s$").round(6).fill_nan(None),
        pl.col("^ground_.$").round(3).fill_nan(None),
    )
    with whole_file(path) as draft:
        if suffix == ".parquet":
            table.sink_parquet(draft)
        elif suffix == ".csv":
            as_spreadsheet_text(table).sink_csv(draft)
        else:
            unused = (pl.lit(-1).alias(f"world {axis}") for axis in "xyz")
            table.select("frame", "id", *_BOX, "score", *unused).sink_csv(draft, include_header=False)


def as_spreadsheet_text(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"))


def as_text(labels: Array) -> Array:
    """Labels read from a CSV file, without the apostrophe that kept a spreadsheet from running them."""
    names, which = np.unique(labels, return_inverse=True)
    return np.array([re.sub(f"^'(?={_FORMULA})", "", name) for name in names], str)[which]
