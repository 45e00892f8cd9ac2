"""A long video in overlapping pieces, whose pictures can be worked through at the same time on different machines.

Only the linking sees the whole, so identities run across the seams as they do anywhere else.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby.link.settings import Settings
from passerby.pipelines.finder import Finder
from passerby.pipelines.job import Job
from passerby.pipelines.watch import Watch
from passerby.tables import Parcel

_RUN_UP_S = 6.0
"""Seen before a piece begins, so that people are already being carried when it does."""
_THREADS_A_PIECE = 10**8


def seams(job: Job, piece_s: float) -> list[float]:
    """The times between pieces of about that length."""
    length_s = min(job.end_s, (job.source.frame_count or 0) / job.source.fps) - job.start_s
    count = max(round(length_s / piece_s), 1)
    return [job.start_s + length_s * number / count for number in range(1, count)]


@dataclass(frozen=True)
class Pieces:
    job: Job
    finder: Finder
    settings: Settings
    cache: Path
    seams_s: list[float]

    def piece(self, number: int) -> Generator[Parcel]:
        job, (from_s, to_s) = self.job, [-math.inf, *self.seams_s, math.inf][number : number + 2]
        end_s = job.given_end_s if to_s == math.inf else min(to_s + self.settings.carry.reach_s, job.end_s)
        own = replace(job, start_s=max(from_s - _RUN_UP_S, job.start_s), given_end_s=end_s, progress=None)
        watch = Watch(own, self.finder, self.settings, self.cache / f"piece {number}")
        for frames, found in watch.parcels():
            if len(frames := frames[slice(*np.searchsorted(frames.time_s, (from_s, to_s)))]):
                found = found.between(frames.frame[0], frames.frame[-1])
                yield frames, replace(found, thread=found.thread + (found.thread > 0) * number * _THREADS_A_PIECE)
        watch.tidy()

    def parcels(self) -> Generator[Parcel]:
        for number in range(len(self.seams_s) + 1):
            yield from self.piece(number)

    def tidy(self) -> None:
        """Each piece has tidied its own."""
