"""CVAT for video 1.1: a track for each id. A span in which it has no box is `outside`, and a guessed box `occluded`."""

import re
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import polars as pl

from passerby.io.atomic import whole_file

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GUESSED = ("filled", "projected")


def write_cvat(table: pl.LazyFrame, path: Path, name: str, frame_count: int, size: tuple[int, int] | None) -> None:
    """`table` has the columns of tracks.csv, for one view."""
    rows = table.sort("id", "frame").with_columns(
        right=pl.col("x") + pl.col("width"), bottom=pl.col("y") + pl.col("height")
    )
    last_seen = (pl.col("frame").shift(-1).over("id") != pl.col("frame") + 1).fill_null(True)
    gone = rows.filter(last_seen & (pl.col("frame") + 1 < frame_count)).with_columns(pl.col("frame") + 1, outside=1)
    line = pl.format(
        '    <box frame="{}" outside="{}" occluded="{}" keyframe="1" '
        'xtl="{}" ytl="{}" xbr="{}" ybr="{}" z_order="0"/>\n',
        "frame",
        "outside",
        pl.col("origin").is_in(_GUESSED).cast(pl.Int8),
        *(pl.col(side).round(2) for side in ("x", "y", "right", "bottom")),
    )
    both = pl.concat([rows.with_columns(outside=0), gone]).sort("id", "frame")
    tracks = (
        both.group_by("id", maintain_order=True).agg(pl.col("class").first(), line.str.join("").alias("xml")).collect()
    )
    labels = "".join(
        f"<label><name>{escape(_legal(label))}</name><attributes/></label>" for label in sorted(set(tracks["class"]))
    )
    # Readers need a size, so the boxes' reach stands in for one that is not known.
    width, height = size or rows.select(pl.max("right", "bottom").ceil().fill_null(1).cast(int)).collect().row(0)
    original = f"<original_size><width>{width}</width><height>{height}</height></original_size>"
    with whole_file(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
            f"  <meta><task><name>{escape(_legal(name))}</name><size>{frame_count}</size><mode>interpolation</mode>"
            f"<start_frame>0</start_frame><stop_frame>{frame_count - 1}</stop_frame>"
            f"<labels>{labels}</labels>{original}</task></meta>\n"
        )
        for identity, label, boxes in tracks.iter_rows():
            file.write(f'  <track id="{identity}" label={quoteattr(_legal(label))} source="auto">\n{boxes}  </track>\n')
        file.write("</annotations>\n")


def _legal(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
