"""Consecutive files of one camera, read as one recording."""

import math
from collections.abc import Collection, Generator, Sequence
from contextlib import closing

from passerby.errors import InputError
from passerby.io.pictures import Picture
from passerby.io.video import VideoFile


class Recording:
    """Frames and times run on from one part to the next."""

    def __init__(self, parts: Sequence[VideoFile]) -> None:
        self._parts, self.files, self.size, self.fps = parts, [part.path for part in parts], parts[0].size, parts[0].fps
        for part in parts:
            if part.size != self.size:
                sizes = f"{part.size[0]}×{part.size[1]}, but {parts[0].path} is {self.size[0]}×{self.size[1]}"
                raise InputError(f"{part.path}: is {sizes}; give parts of one camera, or use scene or batch")
        self._extents = [part.extent() for part in parts]
        self.frame_count = sum(frames for frames, _ in self._extents)

    def pictures(
        self, start_s: float = 0.0, end_s: float = math.inf, only: Collection[int] | None = None
    ) -> Generator[Picture]:
        first, begins_s = 0, 0.0
        for part, (frames, seconds) in zip(self._parts, self._extents, strict=True):
            wanted = None if only is None else {frame - first for frame in only if 0 <= frame - first < frames}
            if begins_s < end_s and begins_s + seconds > start_s and wanted != set():
                with closing(
                    part.pictures(max(start_s - begins_s - 1e-6, 0), end_s - begins_s - 1e-6, wanted)
                ) as pictures:
                    for frame, time_s, image in pictures:
                        yield Picture(first + frame, round(begins_s + time_s, 9), image)
            first, begins_s = first + frames, begins_s + seconds
