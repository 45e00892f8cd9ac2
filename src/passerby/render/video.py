"""The annotated video: a second pass over the pictures, once the ids are final."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from passerby.io.pictures import Picture, ToneMap, read_ahead
from passerby.io.sources import Source
from passerby.io.video_writer import write_video
from passerby.render.blur import Veil
from passerby.render.overlay import Overlay
from passerby.tables import Array
from passerby.tracks import Tracks

_BLANK_SIZE = (1280, 720)


def annotated(
    source: Source, span_s: tuple[float, float], parts: Iterator[Tracks], veil: Veil | None
) -> Generator[tuple[float, Array]]:
    """Each frame's time and picture. `parts` are the rows in order, each part with whole frames."""
    tone, overlay, rows = ToneMap(), Overlay(), Tracks.empty()
    with closing(
        read_ahead(source.footage.pictures(*span_s)) if source.footage else _blanks(source, span_s)
    ) as pictures:
        for frame, time_s, image in pictures:
            if not len(rows):
                rows = next(parts, rows)
            image, count = tone(image, time_s), np.searchsorted(rows.frame, frame, side="right")
            if veil is not None:
                veil.hide(image, rows.corners[:count], time_s)
            overlay.draw(image, rows[:count], time_s)
            rows = rows[count:]
            yield time_s, image


def _blanks(source: Source, span_s: tuple[float, float]) -> Generator[Picture]:
    width, height = source.size or _BLANK_SIZE
    for frame, time_s in enumerate(source.times(np.arange(source.frame_count or 0)).tolist()):
        if span_s[0] <= time_s < span_s[1]:
            yield Picture(frame, time_s, np.full((height, width), 60, np.uint8))


def write_annotated(
    source: Source,
    span_s: tuple[float, float],
    parts: Iterator[Tracks],
    veil: Veil | None,
    path: Path,
    on_frame: Callable[[float], None],
) -> None:
    assert source.footage is not None

    def reported() -> Iterator[tuple[float, Array]]:
        for time_s, image in annotated(source, span_s, parts, veil):
            on_frame(time_s)
            yield time_s, image

    write_video(path, reported(), source.footage.size, source.fps, source.pixel_shape)
