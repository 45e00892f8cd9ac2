"""Opening a finished run's folder, or another tracker's file, for counting and reporting."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from passerby.analyze.run import Run
from passerby.errors import InputError
from passerby.io.box_files import BoxFile
from passerby.io.json_files import check_version, read_json
from passerby.io.sources import check_fps, read_sequence_info, sequence_number, source_name
from passerby.io.track_files import read_own_table
from passerby.limits import MAX_FPS, MIN_FPS
from passerby.pipelines.run_folder import FORMAT_VERSION, GROUND, RECORD, RIG, TABLE
from passerby.tables import DEFAULT_LABEL
from passerby.tracks import SceneTracks, Tracks


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder}: is not a finished run; give the folder that track or scene wrote")
    record = read_json(folder / RECORD)
    if not isinstance(record, dict) or not {"source", "sources"} & set(record):
        raise InputError(f"{folder / RECORD}: is not the record of a run; give the folder that track or scene wrote")
    check_version(folder / RECORD, record, FORMAT_VERSION)
    return record


def _hours(folder: Path, record: dict[str, Any], name: str, latest: bool) -> list[Path]:
    """A live run has such a file for each hour, of which old ones may have been moved away."""
    if "closed" not in record:
        return [folder / name]
    return [
        file
        for file in (*([] if latest else sorted(folder.glob(f"{name[:-4]}-*Z*.csv"))), folder / name)
        if file.exists()
    ]


def open_run(folder: Path, latest: bool = False) -> Run:
    record = read_record(folder)
    kind, tables = SceneTracks if "sources" in record else Tracks, []
    for file in _hours(folder, record, TABLE, latest):
        # A table that a spreadsheet has saved since needs the forgiving reader.
        tables.append(own if (own := read_own_table(file)) is not None else kind.load(file).to_polars())
    rows = pl.concat(tables, how="diagonal") if tables else Tracks.empty().to_polars()
    if GROUND not in record["files"]:
        return Run(record, rows)
    files = _hours(folder, record, GROUND, latest)
    grounds = [table for file in files if (table := read_own_table(file)) is not None]
    if len(grounds) < max(len(files), 1):
        raise InputError(f"{folder / GROUND}: is missing or has been changed; run scene again with --overwrite")
    return Run(record, rows, pl.concat(grounds), read_json(folder / RIG))


def open_tracks(given: Path | Tracks, fps: float | None) -> Run:
    """A run folder, a table or a file. One without times needs `fps`, unless it lies in a MOTChallenge folder."""
    check_fps(fps)
    if isinstance(given, Tracks):
        return _bare_run("tracks", given.to_polars(), fps)
    if not given.exists():
        raise InputError(f"{given}: no such file or folder; check the name")
    if given.is_dir() or (given.name == TABLE and given.with_name(RECORD).is_file()):
        run = open_run(given if given.is_dir() else given.parent)
        return run if fps is None or run.ground is not None else Run(run.record, _timed(run.rows, fps))
    if (rows := read_own_table(given)) is None or "frame" not in rows.columns:
        rows = _any_table(BoxFile.read(given))
    name, sequence = source_name(given), given.absolute().parent.parent
    with suppress(InputError):
        if info := read_sequence_info(sequence):
            name, fps = source_name(sequence), fps or sequence_number(sequence, info, "frameRate", MIN_FPS, MAX_FPS)
    return _bare_run(name, rows, fps, given)


def _any_table(file: BoxFile) -> pl.DataFrame:
    if file.sheet.find("view") is not None:
        return SceneTracks.load(file.sheet.path).to_polars()
    left, top, right, bottom = file.corners.T
    columns = {"frame": file.frame, "time_s": file.numbers("time", np.nan), "id": file.ids(), "x": left, "y": top}
    rows = pl.DataFrame(columns | {"width": right - left, "height": bottom - top})
    if file.sheet.names:
        return rows.with_columns(pl.Series("class", file.texts("class", DEFAULT_LABEL)))
    # Ground truth marks with a 0 the boxes that are not to be counted.
    return rows.filter(file.numbers("score", 1.0) != 0) if file.sheet.path.name == "gt.txt" else rows


def _timed(rows: pl.DataFrame, fps: float) -> pl.DataFrame:
    return rows.with_columns(time_s=pl.col("frame") / fps)


def _bare_run(name: str, rows: pl.DataFrame, fps: float | None, place: object = "the table") -> Run:
    if fps is None and rows["time_s"].fill_nan(None).has_nulls():
        raise InputError(f"{place}: has no times; give its frame rate with --fps")
    return Run({"source": {"name": name}, "start_s": 0.0}, rows if fps is None else _timed(rows, fps))
