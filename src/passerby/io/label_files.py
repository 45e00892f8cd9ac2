"""Tables of classes and their probabilities."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from passerby.errors import InputError
from passerby.io.atomic import whole_file
from passerby.io.track_files import _FORMULA
from passerby.tables import Array

TABLE_SUFFIXES = (".csv", ".parquet")


def label_table(about: Mapping[str, Any], classes: Sequence[str], chances: Array) -> pl.DataFrame:
    """The columns `about`, the likeliest `label`, its `probability`, and `p_<class>` for each class."""
    likeliest = pl.Series(classes).gather(chances.argmax(axis=1))
    each = {f"p_{name}": column for name, column in zip(classes, chances.T, strict=True)}
    return pl.DataFrame({**about, "label": likeliest, "probability": chances.max(axis=1), **each})


def as_csv(table: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1")
    return table.with_columns(safe, pl.col("probability", "^p_(?s).*$").round(4)).write_csv()


def check_free(path: Path, overwrite: bool, suffixes: Sequence[str] = ()) -> None:
    """Refuse a result's place before the work is done."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name does not say which format to write; end it in {' or '.join(suffixes)}")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; give --overwrite to replace it, or another -o")


def write_labels(table: pl.DataFrame, path: Path) -> None:
    with whole_file(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.write_parquet(draft)
        else:
            draft.write_bytes(as_csv(table).encode())
