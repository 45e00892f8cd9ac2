"""A live run's files. Rows are appended as they come, and at each full hour the files are closed and renamed."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from passerby.errors import InputError
from passerby.io.atomic import writing
from passerby.io.json_files import write_json
from passerby.io.track_files import read_own_table, write_text, write_tracks
from passerby.pipelines.run_folder import (
    FORMAT_VERSION,
    RECORD,
    TABLE,
    check_nothing_is_lost,
    library_versions,
    recorded_files,
)
from passerby.pipelines.saved_run import read_record

_APPENDED = (".csv", ".jsonl", ".txt")


class LiveFolder:
    """`files` maps each file's name to the view whose rows it holds, or to None for all."""

    def __init__(self, path: Path, files: Mapping[str, str | None], cameras: list[str], overwrite: bool) -> None:
        self.path, self._files, self._hour = path, files, None
        self._opened: datetime | None = None
        self.earlier: dict[str, Any] = {}
        """The record of the run that this one goes on with, brought up to date from its last rows."""
        record = read_record(path) if (path / RECORD).exists() and not overwrite else {}
        if record.get("cameras") == cameras:
            self.earlier = record
        else:
            check_nothing_is_lost(path, list(files), [], overwrite)
        self.closed: list[str] = [name for name in self.earlier.get("closed", []) if (path / name).exists()]

    def begin(self) -> None:
        """Only once the cameras have answered is anything in the folder changed."""
        if self.earlier:
            self._mend()
            return
        with writing(self.path):
            for name in (*recorded_files(self.path), *self._files):
                (self.path / name).unlink(missing_ok=True)

    def turn(self, now: datetime, close_videos: Callable[[], None]) -> None:
        """Begin new files if `now` is in another hour than the last rows."""
        hour = now.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        if self._hour is not None and hour > self._hour:
            close_videos()
            self.finish()
            self._rename(list(self._files))
        if self._hour is None or hour > self._hour:
            self._hour, self._opened = hour, now  # type: ignore[assignment]

    def append(self, rows: pl.DataFrame, ground: pl.DataFrame | None) -> None:
        for name, view in self._files.items():
            if (path := self.path / name).suffix in _APPENDED and (len(rows) or not path.exists()):
                with writing(path), path.open("ab") as file:
                    if name == "ground.csv" and ground is not None:
                        ground.with_columns(pl.col(pl.Float64).round(3)).write_csv(file, include_header=not file.tell())
                    else:
                        write_text(
                            (rows if view is None else rows.filter(view=view)).lazy(),
                            path.suffix,
                            file,
                            not file.tell(),
                        )

    def finish(self) -> None:
        """Write the formats that cannot be appended to."""
        whole = {name: view for name, view in self._files.items() if name.endswith((".parquet", ".xml"))}
        if whole and (rows := read_own_table(self.path / TABLE)) is not None:
            for name, view in whole.items():
                write_tracks((rows if view is None else rows.filter(view=view)).lazy(), self.path / name)

    def write_record(self, record: Mapping[str, Any]) -> None:
        files = {
            "closed": self.closed,
            "files": [*self.closed, *self._files],
            "opened": self._opened and self._opened.isoformat(),
        }
        write_json(
            self.path / RECORD, {"format_version": FORMAT_VERSION, **record, **files, "versions": library_versions()}
        )

    def _rename(self, names: list[str]) -> None:
        stamp = (self._opened or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H-%M-%SZ")
        for path in (self.path / name for name in names):
            if path.suffix not in (".html", ".json") and path.exists():
                closed = path.with_stem(f"{path.stem}-{stamp}")
                while closed.exists():
                    closed = closed.with_stem(f"{closed.stem}+")
                with writing(path):
                    path.rename(closed)
                self.closed.append(closed.name)

    def _mend(self) -> None:
        """After a kill, the last line may be torn, and the record a few seconds old."""
        earlier = self.earlier
        left = [Path(name).name for name in earlier["files"] if name not in earlier["closed"]]
        for path in (self.path / name for name in left if name.endswith(_APPENDED)):
            with writing(path), suppress(FileNotFoundError), path.open("rb+") as file:
                start = file.seek(max(file.seek(0, os.SEEK_END) - 2**16, 0))
                file.truncate(start + file.read().rfind(b"\n") + 1)
        if (rows := read_own_table(self.path / TABLE)) is not None and len(rows):
            last_id, last_frame = rows.select(pl.max("id", "frame")).row(0)
            earlier["identities"], earlier["next_frame"] = (
                max(earlier["identities"], last_id),
                max(earlier["next_frame"], last_frame + 1),
            )
        if taken := [name for name in self._files if name not in left and (self.path / name).exists()]:
            raise InputError(
                f"{self.path / taken[0]}: already exists, and is not this run's; move it, or give another -o"
            )
        self._opened = datetime.fromisoformat(earlier["opened"]) if earlier["opened"] else None
        self._rename(left)
