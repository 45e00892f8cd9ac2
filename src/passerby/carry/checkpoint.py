"""A seer's state in a file, so that a run that was killed can go on from there to the very same result.

The frames that it holds are left out, and are decoded again. The rest is a web of objects, which is pickled; only
plain data and the few classes that make it up can be loaded.
"""

import io
import pickle
import zlib
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from passerby.carry.held import reduced
from passerby.carry.seer import Seer
from passerby.errors import InputError
from passerby.io.archive import read_archive, write_archive
from passerby.io.pictures import Picture, ToneMap
from passerby.link.settings import Settings
from passerby.tables import Array

_KIND, _FORMAT_VERSION = "checkpoint", 1
_ALLOWED = {
    "collections": "deque",
    "numpy": "dtype ndarray",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy.random._pcg64": "PCG64",
    "numpy.random._pickle": "__bit_generator_ctor __generator_ctor",
    "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
    "passerby.appearance.codebook": "Codebook Superpixels",
    "passerby.carry.carrier": "Carrier _Thread",
    "passerby.carry.course": "Course",
    "passerby.carry.held": "Carried Held",
    "passerby.carry.keyframes": "Keyframes",
    "passerby.carry.seer": "Seer",
    "passerby.detect.ferns": "Ferns",
    "passerby.detect.instance": "InstanceDetector _Sample",
    "passerby.detect.instance_settings": "InstanceSettings",
    "passerby.io.pictures": "ToneMap",
    "passerby.link.observer": "Observer",
    "passerby.link.scores": "ScoreScale",
    "passerby.link.settings": "KeyframeSettings",
    "passerby.tables": "Detections Frames Origin",
}
_VERSIONS = [version(name) for name in ("passerby", "numpy")]


def _fingerprint(image: Array) -> int:
    return zlib.crc32(image[::7, ::7].tobytes())


def write_checkpoint(path: Path, seer: Seer, settings: Settings, last: Picture, given_out: int) -> None:
    """`last` is the picture that it saw last, and `given_out` the last frame that it has completed."""
    # A deep picture's 8 bits depend on those before it, so it cannot be decoded again on its own.
    held = list(seer.carrier.held) if last.image.dtype == np.uint8 else []
    outside = {id(one.image): one.frame for one in held} | {id(settings): -1}

    class Writer(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return outside.get(id(value))

    Writer(state := io.BytesIO(), 4).dump(seer)
    header = {
        "versions": _VERSIONS,
        "last": last[:2],
        "given_out": given_out,
        "from_s": held[0].time_s if held else last.time_s,
    }
    header["held"] = [(one.frame, _fingerprint(one.image)) for one in held]
    write_archive(
        path,
        _KIND,
        _FORMAT_VERSION,
        header,
        {"state": np.frombuffer(state.getvalue(), np.uint8)},
        lasting=False,
        packed=False,
    )


def read_checkpoint(
    path: Path, settings: Settings, stored: int, pictures: Callable[[float, float], Iterable[Picture]]
) -> tuple[Seer, int, float] | None:
    """The seer, and the frame and time that it saw last. None if it is unfit, or ahead of the last `stored` frame."""
    try:
        header, arrays = read_archive(path, _KIND, _FORMAT_VERSION)
    except InputError:
        return None
    if header["versions"] != _VERSIONS or header["given_out"] > stored:
        return None
    (last, last_s), images = header["last"], {}
    for frame, _, image in pictures(header["from_s"], last_s + 1e-7):
        images[frame] = reduced(ToneMap()(image, None))[0] if header["held"] else image
    if last not in images or any(f not in images or _fingerprint(images[f]) != mark for f, mark in header["held"]):
        return None

    class Reader(pickle.Unpickler):
        def persistent_load(self, frame: int) -> object:
            return settings if frame < 0 else images[frame]

        def find_class(self, module: str, name: str) -> Any:
            if name not in _ALLOWED.get(module, "").split():
                raise pickle.UnpicklingError(name)
            return super().find_class(module, name)

    try:
        return Reader(io.BytesIO(arrays["state"].tobytes())).load(), last, last_s
    except pickle.UnpicklingError:
        return None
