"""Two jobs at once. Compiled kernels release the interpreter's lock, so they run on two cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
WORTH_A_THREAD = 2000
"""Boxes. With fewer, starting a thread costs more than it saves."""


def both(one: Callable[[], Result], other: Callable[[], Result], boxes: int) -> tuple[Result, Result]:
    """The two results. The jobs must not write to the same memory."""
    if boxes < WORTH_A_THREAD:
        return one(), other()
    with ThreadPoolExecutor(1) as helper:
        second = helper.submit(other)
        return one(), second.result()
