"""The annotated video: a second pass over the pictures, once the ids are final."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from passerby.io.pictures import ToneMap, read_ahead
from passerby.io.sources import Source
from passerby.io.video_writer import write_video
from passerby.render.overlay import Overlay
from passerby.tables import Array
from passerby.tracks import Tracks


def write_annotated(
    source: Source, span_s: tuple[float, float], parts: Iterator[Tracks], path: Path, on_frame: Callable[[float], None]
) -> None:
    """`parts` are the rows in order, each part with whole frames."""
    footage = source.footage
    assert footage is not None

    def drawn() -> Iterator[tuple[float, Array]]:
        tone, overlay, rows = ToneMap(), Overlay(), Tracks.empty()
        with closing(read_ahead(footage.pictures(*span_s))) as pictures:
            for frame, time_s, image in pictures:
                if not len(rows):
                    rows = next(parts, rows)
                image, count = tone(image, time_s), np.searchsorted(rows.frame, frame, side="right")
                overlay.draw(image, rows[:count], time_s)
                rows = rows[count:]
                on_frame(time_s)
                yield time_s, image

    write_video(path, drawn(), footage.size, source.fps)
