"""The built-in detector: DETR in ONNX Runtime."""

import difflib
import json
import math
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from passerby import boxes
from passerby.detect.model_store import ensure_graph
from passerby.detect.tiling import Found, detect_in_tiles
from passerby.errors import InputError
from passerby.tables import DEFAULT_LABEL, Array

SCORE_SHIFT = 3.4
"""The logit at which one of this detector's boxes is as likely false as true."""
_LEAST_SCORE = 0.7
_SHORT_SIDE_PX, _MOST_LONG_SIDE_PX = 576, 1344
_CELL_PX = 32
_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")


class Detr:
    """Call it with an 8-bit RGB picture. `folder` holds the weights; by default they come from the hub, once."""

    def __init__(self, classes: Sequence[str] = (DEFAULT_LABEL,), folder: Path | None = None) -> None:
        self._session = _open_session(ensure_graph(folder))
        self._labels = np.array(json.loads(self._session.get_modelmeta().custom_metadata_map["labels"]))
        self._wanted = np.array([self._class_number(name) for name in classes])

    def __call__(self, image: Array) -> Found:
        return detect_in_tiles(image, self._detect, 1 / _scale(image))

    def queries(self, image: Array) -> tuple[Array, Array]:
        """The network's own answer for a picture as it is: each query's chances, and its box as fractions."""
        positions = _positions(*(math.ceil(side / _CELL_PX) for side in image.shape[:2]))
        chances, fractions = self._session.run(None, {"images": image[None], "positions": positions})
        return chances[0], fractions[0]

    def _detect(self, image: Array) -> Found:
        scale, size = _scale(image), np.array(image.shape[1::-1])
        width, height = np.maximum(np.round(size * scale), 1).astype(int).tolist()
        resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        chances, fractions = self.queries(resized)
        number, score = self._wanted[chances[:, self._wanted].argmax(axis=1)], chances[:, self._wanted].max(axis=1)
        corners = boxes.from_centre_and_size(fractions[:, :2] * size, fractions[:, 2:] * size)
        return Found(corners, score.astype(float), self._labels[number])[score >= _LEAST_SCORE]

    def _class_number(self, name: str) -> int:
        known = [label.lower() for label in self._labels.tolist()]
        if (wanted := name.strip().lower().replace("_", " ")) not in known:
            like = difflib.get_close_matches(wanted, known, 1)
            remedy = f"did you mean '{like[0]}'?" if like else "give a COCO class, such as person, car or dog"
            raise InputError(f"--classes: the detector knows no '{name}'; {remedy}")
        return known.index(wanted)


def _scale(image: Array) -> float:
    return min(_SHORT_SIDE_PX / min(image.shape[:2]), _MOST_LONG_SIDE_PX / max(image.shape[:2]))


def _open_session(graph: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the runtime loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would starve the decoder
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(str(graph), options, providers=providers)
    except Exception as error:  # the runtime's errors have no base class of their own
        raise InputError(
            f"{graph}: cannot be loaded ({type(error).__name__}); delete it, and it is built again"
        ) from error


@lru_cache(8)
def _positions(rows: int, columns: int) -> Array:
    """DETR's sine code of each cell's y and then x, which run to 2π."""
    places = np.stack(
        np.meshgrid(np.arange(1, rows + 1) / rows, np.arange(1, columns + 1) / columns, indexing="ij"), -1
    )
    angles = 2 * np.pi * places[..., None] / 10_000 ** (np.arange(64) / 64)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(rows * columns, -1).astype(np.float32)
