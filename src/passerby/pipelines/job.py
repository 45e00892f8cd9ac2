"""A span of a source to be worked through."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from passerby.errors import InputError
from passerby.io.sources import Source
from passerby.pipelines.stopwatch import Stopwatch

Progress = Callable[[str, float, float | None], None]
"""Is told the stage, the seconds of footage done, and the seconds in all if those are known."""


@dataclass(frozen=True)
class Job:
    source: Source
    start_s: float
    given_end_s: float | None
    progress: Progress | None
    stopwatch: Stopwatch

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.end_s:
            raise InputError(f"--start {self.start_s:g} and --end {self.end_s:g} leave nothing; give 0 ≤ start < end")

    @property
    def end_s(self) -> float:
        return math.inf if self.given_end_s is None else self.given_end_s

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
