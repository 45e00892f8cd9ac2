"""The tracker for a user's own loop and detector."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from passerby.detect.given import given_boxes
from passerby.errors import InputError
from passerby.io.archive import read_archive, write_archive
from passerby.io.pictures import ToneMap, check_picture
from passerby.link.observer import Observer
from passerby.link.settings import Method, Settings
from passerby.link.window import Window
from passerby.link.window_state import restore_window, window_state
from passerby.tables import Array, Detections
from passerby.tracks import Tracks

_KIND, _FORMAT_VERSION = "saved tracker", 1


class Tracker:
    """Give it each frame's boxes, and it gives back rows that are final, at most `delay_s` later.

    `size` is the picture's width and height, needed only when no pictures are given. `settings` takes the names that
    `--set` does.
    """

    def __init__(
        self,
        delay_s: float = 2.0,
        *,
        method: Method = "auto",
        reentry: bool = True,
        size: tuple[int, int] | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        chosen = Settings().changed({"delay_s": delay_s, "method": method, "reentry": reentry, **(settings or {})})
        if chosen.method == "hybrid":
            raise InputError("method 'hybrid' goes back and forth through the pictures; use passerby.track for it")
        if size is not None and not (np.shape(size) == (2,) and min(size) >= 1):
            raise InputError(f"size is {size}; give the picture's (width, height) in pixels")
        self._window = Window(chosen, None if size is None else (float(size[0]), float(size[1])))
        self._observer, self._tone = Observer(chosen), ToneMap()
        self._frame, self._time_s = 0, -math.inf
        self._embedding_length: int | None = None
        """0 once looks come from pictures; None while there have been none."""

    def update(
        self,
        boxes: ArrayLike | None,
        scores: ArrayLike | None = None,
        *,
        time_s: float,
        frame: Array | None = None,
        classes: ArrayLike | None = None,
        embeddings: ArrayLike | None = None,
    ) -> Tracks:
        """Take the next frame, and give the rows that have become final. A refused frame changes nothing.

        `boxes` is (n, 4): left, top, right, bottom; or None if no detector ran. `frame` is the picture: grey, RGB or
        BGR, of any depth. `embeddings` (n, length) describe the boxes' appearance, in place of the picture.
        """
        if not self._time_s < time_s < math.inf:
            raise InputError(f"frame {self._frame}: time_s is {time_s}, after {self._time_s}; give seconds that rise")
        found = None if boxes is None else given_boxes(self._frame, boxes, scores, classes, embeddings)
        if frame is not None:
            check_picture(f"frame {self._frame}", frame)
        if found:
            self._check_looks(found, frame is not None)
        image = None if frame is None else self._tone(frame, time_s)
        if image is not None:
            self._window.size = image.shape[1], image.shape[0]
        seen = self._observer.see(self._frame, float(time_s), image, found)
        self._frame, self._time_s = self._frame + 1, float(time_s)
        return self._window.push(*seen)

    def provisional(self) -> Tracks:
        """The newest frame's boxes with the ids that they have for now. Asking changes no final row."""
        return self._window.provisional()

    def flush(self) -> Tracks:
        """Make the remaining rows final. More frames may follow."""
        return self._window.flush()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole state, so that a tracker from `load` gives the rows that this one would."""
        window, arrays = window_state(self._window)
        if self._observer.previous is not None:
            arrays["previous picture"] = self._observer.previous
        own = [self._frame, self._time_s, self._embedding_length, self._observer.looked_at_s]
        header = {
            "settings": dict(self._window.settings.named()),
            "window": window,
            "tone": asdict(self._tone),
            "own": own,
        }
        write_archive(Path(path), _KIND, _FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        header, arrays = read_archive(Path(path), _KIND, _FORMAT_VERSION)
        tracker = cls(settings=header["settings"])
        tracker._window = restore_window(tracker._window.settings, header["window"], arrays)
        tracker._frame, tracker._time_s, tracker._embedding_length, tracker._observer.looked_at_s = header["own"]
        tracker._observer.previous, tracker._tone = arrays.get("previous picture"), ToneMap(**header["tone"])
        return tracker

    def _check_looks(self, found: Detections, has_picture: bool) -> None:
        """Looks are compared with one another, so all must be of one kind."""
        length = len(found.look[0]) if found.look[0] is not None else 0 if has_picture else None
        if length and self._window.settings.method != "auto":
            raise InputError("embeddings work with method 'auto' only; the others describe the pictures themselves")
        if length is not None and self._embedding_length not in (None, length):
            now, before = (
                f"embeddings of length {n}" if n else "no embeddings" for n in (length, self._embedding_length)
            )
            raise InputError(
                f"frame {self._frame}: has {now}, but earlier frames had {before}; give the same with every box"
            )
        self._embedding_length = self._embedding_length if length is None else length
