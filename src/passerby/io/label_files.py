"""Tables of classes and their probabilities."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from passerby.io.atomic import whole_file
from passerby.io.track_files import as_spreadsheet_text, write_parquet
from passerby.tables import Array

TABLE_SUFFIXES = (".csv", ".parquet")


def label_table(about: Mapping[str, Any], classes: Sequence[str], chances: Array) -> pl.DataFrame:
    """The columns `about`, the likeliest `label`, its `probability`, and `p_<class>` for each class."""
    likeliest = pl.Series(classes).gather(chances.argmax(axis=1))
    each = {f"p_{name}": column for name, column in zip(classes, chances.T, strict=True)}
    return pl.DataFrame({**about, "label": likeliest, "probability": chances.max(axis=1), **each})


def as_csv(table: pl.DataFrame) -> str:
    return (
        as_spreadsheet_text(table.lazy())
        .with_columns(pl.col("probability", "^p_(?s).*$").round(4))
        .collect()
        .write_csv()
    )


def write_labels(table: pl.DataFrame, path: Path) -> None:
    with whole_file(path) as draft:
        if path.suffix.lower() == ".parquet":
            write_parquet(table.lazy(), draft)
        else:
            draft.write_bytes(as_csv(table).encode())
