"""Labelling the tracks of a finished run from its registered videos."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from passerby.boosting.model import Model
from passerby.boosting.smoothing import along_tracks, rows_to_look_at
from passerby.errors import InputError
from passerby.io.atomic import check_free
from passerby.io.label_files import TABLE_SUFFIXES, label_table, write_labels
from passerby.io.sources import Source, open_footage
from passerby.pipelines.classify.crops import Place, Progress, opened
from passerby.pipelines.classify.looks import crop_boxes, look
from passerby.pipelines.run_folder import RECORD, TABLE
from passerby.tracks import Tracks

_VISIBLE_NAMES = {"visible", "visual", "vis", "vi", "rgb", "colour", "color"}


def label(
    model: Model | Place,
    run: Place,
    videos: Place | Mapping[str, Place],
    out: Place | None = None,
    *,
    every: float = 0.5,
    smooth: float = 2.0,
    square: bool = True,
    margin: float = 0.1,
    overwrite: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """A label, and each class's probability, for every row of the run's tracks.

    `videos` maps bands to videos that start with the tracked one and show the same view; the tracked one is the band
    that is left. A bare path is the second band of a model whose other band is visible light. A track is looked at
    `every` so many seconds, in a crop that is `margin` larger than its box, and averaged over ± `smooth` seconds.
    """
    for name, value, most in (("every", every, 3600), ("smooth", smooth, 1e6), ("margin", margin, 10)):
        if not 0 <= value <= most:
            raise InputError(f"--{name} {value:g}: give a number from 0 to {most:,.0f}")
    if out is not None:
        check_free(Path(out), overwrite, TABLE_SUFFIXES)
    model = opened(model)
    tracked, fps, size = _read_record(Path(run) / RECORD)
    sources = {band: _open(path, fps) for band, path in _assign(model, tracked, videos).items()}
    tracks = Tracks.load(Path(run) / TABLE)
    chances = np.empty((0, len(model.classes)))
    if len(tracks):
        looked = rows_to_look_at(tracks, every)
        # A run with --fps keeps its own time, which runs faster or slower than the videos'.
        pace = next((fps / source.fps for source in sources.values() if source.path == tracked), 1.0)
        shown = tracks[looked]
        boxes, view = crop_boxes(shown, square, margin), np.array(size or next(iter(sources.values())).size)
        chances = np.vstack(list(look(model, sources, shown.time_s * pace, boxes, view, progress)))
        chances = along_tracks(tracks, looked, chances, smooth)
    table = label_table({"frame": tracks.frame, "time_s": tracks.time_s, "id": tracks.id}, model.classes, chances)
    if out is not None:
        write_labels(table, Path(out))
    return table


def _read_record(path: Path) -> tuple[Path, float, tuple[int, int] | None]:
    try:
        about = json.loads(path.read_bytes())["source"]
        return Path(about["path"]), float(about["fps"]), about["size"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is missing or damaged; give the folder of a finished passerby run") from error


def _assign(model: Model, tracked: Path, videos: Place | Mapping[str, Place]) -> dict[str, Path]:
    names = ", ".join(model.bands)
    if not isinstance(videos, Mapping):
        others = [band for band in model.bands if band.lower() not in _VISIBLE_NAMES]
        if len(others) != 1 or len(model.bands) > 2:
            raise InputError(f"{videos}: could be any of the model's bands ({names}); give it as BAND={videos}")
        videos = {others[0]: videos}
    if unknown := [band for band in videos if band not in model.bands]:
        raise InputError(f"{videos[unknown[0]]}: is given as {unknown[0]}, but the model was made for {names}")
    paths = {band: Path(path) for band, path in videos.items()}
    left = [band for band in model.bands if band not in paths]
    if len(left) > 1:
        raise InputError(f"the model was made for {names}; give BAND=VIDEO for each but the tracked one")
    if left and not tracked.exists():
        raise InputError(f"{tracked}: the tracked video is not there any more; give its place as {left[0]}=VIDEO")
    return paths | dict.fromkeys(left, tracked)


def _open(path: Path, run_fps: float) -> Source:
    """Footage with no rate of its own has the run's."""
    source = open_footage(path)
    return open_footage(path, run_fps) if source.notes else source
