"""Two jobs at once. Compiled kernels release the interpreter's lock, so they run on two cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
WORTH_A_THREAD = 2000
"""Boxes. With fewer, starting a thread costs more than it saves."""


def thread_limit() -> int:
    """How many threads a library may start, as `batch` and Dask tell their workers. 0 leaves it to the library."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() else 0


def both(one: Callable[[], Result], other: Callable[[], Result], boxes: int) -> tuple[Result, Result]:
    """The two results. The jobs must not write to the same memory."""
    if boxes < WORTH_A_THREAD or thread_limit() == 1:
        return one(), other()
    with ThreadPoolExecutor(1) as helper:
        second = helper.submit(other)
        return one(), second.result()
