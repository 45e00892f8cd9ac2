"""Final rows on their way to a run folder's files. They wait on disk, so that memory does not grow with the video."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from passerby.io.atomic import whole_file
from passerby.io.track_files import write_parquet
from passerby.tracks import Tracks

_ROWS_A_PART = 10_000


@dataclass
class Results:
    folder: Path
    row_count: int = 0
    _parts: list[Path] = field(default_factory=list)
    _waiting: list[Tracks] = field(default_factory=list)
    _stored_rows: int = 0

    def add(self, tracks: Tracks) -> None:
        self._waiting += [tracks] if len(tracks) or not (self._waiting or self._parts) else []
        self.row_count += len(tracks)
        if self.row_count - self._stored_rows >= _ROWS_A_PART:
            self._store()

    def table(self) -> pl.LazyFrame:
        self._store()
        return pl.scan_parquet(self._parts, glob=False)

    def parts(self) -> Iterator[Tracks]:
        self._store()
        return (Tracks.from_polars(pl.read_parquet(part, glob=False)) for part in self._parts)

    def _store(self) -> None:
        if self._waiting:
            self._parts.append(self.folder / f"rows {len(self._parts)}")
            with whole_file(self._parts[-1]) as draft:
                write_parquet(type(self._waiting[0]).join(self._waiting).to_polars().lazy(), draft)
            self._waiting, self._stored_rows = [], self.row_count
