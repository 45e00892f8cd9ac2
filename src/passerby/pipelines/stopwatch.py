"""Where a run's time went."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._spent_s: dict[str, float] = {}

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._spent_s[stage] = self._spent_s.get(stage, 0.0) + time.perf_counter() - began

    def seconds(self) -> dict[str, float]:
        spent_s = self._spent_s | {"total": time.perf_counter() - self._began}
        return {stage: round(seconds, 3) for stage, seconds in spent_s.items()}
