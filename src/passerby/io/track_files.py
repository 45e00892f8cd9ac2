"""The files that tracks are written to: CSV, Parquet, JSON lines, MOT text and CVAT."""

import re
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from passerby.errors import InputError
from passerby.io.atomic import whole_file
from passerby.io.cvat import write_cvat
from passerby.tables import Array

SUFFIXES = {"csv": ".csv", "mot": ".txt", "parquet": ".parquet", "cvat": ".xml", "jsonl": ".jsonl"}
# A spreadsheet would run a cell that starts like this as a formula; an apostrophe in front keeps it text.
_FORMULA = r"[=+\-@\t\r]"
_BOX = ("x", "y", "width", "height")
_OWN_TYPES = (
    dict.fromkeys(("frame", "id", "ground"), pl.Int64())
    | dict.fromkeys((*_BOX, "time_s", "score", "scene_time_s", "ground_x", "ground_y"), pl.Float64())
    | dict.fromkeys(("class", "origin", "view", "clock"), pl.String())
    | {"lost": pl.Boolean()}
)


def write_tracks(
    table: pl.LazyFrame, path: Path, name: str = "", frame_count: int = 0, size: tuple[int, int] | None = None
) -> None:
    """Write a table with the columns of tracks.csv, in the format that the file's ending names.

    The other arguments describe the source, for CVAT.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES.values():
        endings = ".csv, .parquet, .jsonl, .txt (MOT) or .xml (CVAT)"
        raise InputError(f"{path}: the name does not say which format to write; end it in {endings}")
    if suffix in (".txt", ".xml") and table.select(pl.col("^view$").unique()).collect().height > 1:
        raise InputError(f"{path}: that format holds one view; save each view's rows apart, or use .csv")
    if suffix == ".xml":
        last = table.select(pl.col("frame").max()).collect().item() or 0
        write_cvat(table, path, name or path.stem, frame_count or last + 2, size)
        return
    with whole_file(path) as draft:
        if suffix == ".parquet":
            write_parquet(rounded(table), draft)
        else:
            with draft.open("wb") as file:
                write_text(table, suffix, file, header=True)


def write_parquet(table: pl.LazyFrame, path: Path) -> None:
    try:
        table.sink_parquet(path)
    except pl.exceptions.ComputeError as error:  # which is how Polars reports a full disk here
        raise OSError("the disk may be full") from error


def rounded(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.with_columns(
        pl.col(*_BOX).round(2),
        pl.col("score").round(4),
        pl.col("^.*time_s$").round(6).fill_nan(None),
        pl.col("^ground_.$").round(3).fill_nan(None),
    )


def write_text(table: pl.LazyFrame, suffix: str, file: IO[bytes], header: bool) -> None:
    """CSV, JSON lines or MOT text, to all of which more rows can be appended."""
    if suffix == ".csv":
        as_spreadsheet_text(rounded(table)).sink_csv(file, include_header=header)
    elif suffix == ".jsonl":
        rounded(table).sink_ndjson(file)
    else:
        unused = (pl.lit(-1).alias(f"world {axis}") for axis in "xyz")
        table = rounded(table.with_columns(pl.col("frame", "x", "y") + 1))
        table.select("frame", "id", *_BOX, "score", *unused).sink_csv(file, include_header=False)


def as_spreadsheet_text(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"))


def read_own_table(path: Path) -> pl.DataFrame | None:
    """A tracks.csv or ground.csv that is still as passerby wrote it, at full speed. None for any other file."""
    try:
        with path.open("rb") as file:
            names = file.readline(200).decode().strip().split(",")
        if not set(names) <= set(_OWN_TYPES) or tuple(names[:3]) not in (
            ("frame", "time_s", "id"),
            ("time_s", "id", "x"),
        ):
            return None
        table = pl.read_csv(path, schema={name: _OWN_TYPES[name] for name in names}, glob=False)
    except (OSError, ValueError, pl.exceptions.PolarsError):
        return None
    if table.select(pl.any_horizontal(pl.exclude("ground_x", "ground_y").is_null().any())).item():
        return None
    return table.with_columns(pl.col(pl.String).str.replace(f"^'({_FORMULA})", "$1"))


def as_text(labels: Array) -> Array:
    """Labels read from a CSV file, without the apostrophe that kept a spreadsheet from running them."""
    names, which = np.unique(labels, return_inverse=True)
    return np.array([re.sub(f"^'(?={_FORMULA})", "", name) for name in names], str)[which]
