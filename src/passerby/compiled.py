"""The one way in which hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Arithmetic may be reordered, but NaN and infinity keep their meaning.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}


class _FirstUse(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("passerby."):
            self.said = True
            logging.getLogger("passerby").warning("compiling for this machine, which happens once and takes a while")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _FirstUse())


def kernel(function: Function) -> Function:
    """Compile with Numba at first use, and keep the machine code on disk."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def step(function: Function) -> Function:
    """Compile a part of a kernel. It gets no entry point from Python, which shortens the first run.

    It is always inlined. Left as a call, it would round differently in the first run than when loaded from disk.
    """
    options = _OPTIONS | {"cache": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))
