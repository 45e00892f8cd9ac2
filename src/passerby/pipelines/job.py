"""A span of a source to be worked through."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from passerby.errors import InputError
from passerby.io.sources import Source
from passerby.pipelines.stopwatch import Stopwatch
from passerby.tables import Frames

Progress = Callable[[str, float, float | None], None]
"""Is told the stage, the seconds of footage done, and the seconds in all if those are known."""


_MOVED_SIDES, _MOVED_WITHIN_S, _MOVING_SHARE = 0.04, 5.0, 0.03


@dataclass
class Passed:
    """What is known of the frames that have been worked through."""

    count: int = 0
    searched: int = 0
    first_frame: int = 0
    last_frame: int = -1
    last_s: float | None = None
    cuts: list[int] = field(default_factory=list)
    moving: int = 0
    recent: list[list[float]] = field(default_factory=list)
    """The last seconds' times, and where the scenery then was."""

    @property
    def camera_moves(self) -> bool:
        """A lorry that fills the picture for a moment does not count."""
        return self.moving > _MOVING_SHARE * self.count

    def add(self, frames: Frames, size: tuple[int, int] | None = None) -> None:
        self.first_frame = self.first_frame if self.count else int(frames.frame[0])
        self.count, self.searched = self.count + len(frames), self.searched + int(frames.searched.sum())
        self.last_frame, self.last_s = int(frames.frame[-1]), float(frames.time_s[-1])
        self.cuts += frames.frame[frames.cut].tolist()
        if size and not np.isnan(frames.shift).all():
            place = np.cumsum(np.nan_to_num(frames.shift), axis=0) + (self.recent[-1][1:] if self.recent else 0)
            path = np.vstack([*self.recent, np.column_stack([frames.time_s, place])])
            earlier = np.searchsorted(path[:, 0], frames.time_s - _MOVED_WITHIN_S)
            self.moving += int((np.abs(place - path[earlier, 1:]).max(axis=1) > _MOVED_SIDES * max(size)).sum())
            self.recent = path[earlier[-1] :].tolist()

    def add_one(self, frame: int, time_s: float) -> None:
        self.add(Frames.without_pictures(np.array([frame]), np.array([time_s])))


@dataclass(frozen=True)
class Job:
    source: Source
    start_s: float
    given_end_s: float | None
    progress: Progress | None
    stopwatch: Stopwatch
    passed: Passed = field(default_factory=Passed)

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.end_s:
            raise InputError(f"--start {self.start_s:g} and --end {self.end_s:g} leave nothing; give 0 ≤ start < end")

    @property
    def end_s(self) -> float:
        return math.inf if self.given_end_s is None else self.given_end_s

    def about(self, name: str) -> dict[str, Any]:
        """For run.json."""
        source, passed = self.source, self.passed
        about = {"path": str(source.path), "name": name, "fps": source.fps, "size": source.size}
        about |= {"files": [str(path.absolute()) for path in source.paths], "stamp": source.stamp}
        about |= {"has_pictures": source.footage is not None, "camera_moves": passed.camera_moves}
        return about | {"first_frame": passed.first_frame, "last_s": passed.last_s}

    def nothing_in_span(self) -> InputError:
        return InputError(
            f"{self.source.path}: has no frame from {self.start_s:g} s to {self.end_s:g} s; check --start"
        )

    def reporter(self, stage: str) -> Callable[[float], None]:
        """Takes the time of the frame that was just done."""
        count, progress = self.source.frame_count, self.progress
        end_s = min(self.end_s, count / self.source.fps if count else math.inf)
        total_s = end_s - self.start_s if end_s < math.inf else None
        return lambda time_s: progress(stage, time_s - self.start_s, total_s) if progress else None
