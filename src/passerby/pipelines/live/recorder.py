"""A live camera's video. Pictures wait, compressed, until their rows are final, so they show the final ids."""

from collections import deque
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from passerby.io.atomic import writing
from passerby.io.pictures import Picture, ToneMap
from passerby.io.video_writer import Encode, encoding
from passerby.render.blur import Veil
from passerby.render.overlay import Overlay
from passerby.tables import Array
from passerby.tracks import Tracks

_STILL_EVERY_S = 60.0


class Recorder:
    """With no `path` it keeps only a recent still, for the report."""

    def __init__(self, path: Path | None, fps: float) -> None:
        self._path, self._fps, self._tone, self._overlay = path, fps, ToneMap(), Overlay()
        self._waiting: deque[tuple[int, float, Array]] = deque()
        self._rows, self._file, self._kept_s = Tracks.empty(), ExitStack(), -np.inf
        self._encode: Encode | None = None
        self.still: Array | None = None

    def keep(self, picture: Picture) -> None:
        if self._path or picture.time_s > self._kept_s + _STILL_EVERY_S:
            packed = cv2.imencode(".jpg", self._tone(picture.image, picture.time_s), [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
            self._waiting.append((picture.frame, picture.time_s, packed))
            self._kept_s = picture.time_s

    def draw(self, rows: Tracks, until_s: float, veil: Veil | None) -> None:
        """`rows` are new, and with those before they are all the rows before `until_s`."""
        self._rows = Tracks.join([self._rows, rows])
        while self._waiting and self._waiting[0][1] < until_s:
            frame, time_s, packed = self._waiting.popleft()
            image, own = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR)), self._rows[self._rows.frame == frame]
            if veil is not None:
                veil.hide(image, own.corners, time_s)
            self.still = image.copy()
            if self._path:
                self._overlay.draw(image, own, time_s)
                with writing(self._path):
                    size = image.shape[1], image.shape[0]
                    self._encode = self._encode or self._file.enter_context(
                        encoding(self._path, size, self._fps, live=True)
                    )
                    self._encode(time_s, image)
        self._rows = self._rows[self._rows.time_s >= until_s]

    def close(self) -> None:
        """More pictures may follow, for a new file."""
        with writing(self._path or Path()):
            self._file.close()
        self._encode = None
