"""The built-in detector: DETR in ONNX Runtime."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from passerby import boxes
from passerby.detect.classes import ClassChoice
from passerby.detect.detr_inputs import network_inputs
from passerby.detect.model_store import Precision, ensure_graph
from passerby.detect.runtime import open_session
from passerby.detect.tiling import Found, detect_in_tiles
from passerby.tables import DEFAULT_LABEL, Array

SCORE_SHIFT = 3.4
"""The logit at which one of this detector's boxes is as likely false as true."""
BOX_BONUS = 0.9
"""Its scores are so near 1 for clear people that the learned shift would pass over those who are half hidden."""
_LEAST_SCORE = 0.7
_SHORT_SIDE_PX, _MOST_LONG_SIDE_PX = 576, 1344
_ENOUGH_HEIGHT_PX = 100
_SMALLER_SCALES = (2 / 3, 5 / 6)


class Detr:
    """Call it with an 8-bit RGB picture. `folder` holds the weights; by default they come from the hub, once."""

    def __init__(
        self, classes: Sequence[str] = (DEFAULT_LABEL,), folder: Path | None = None, precision: Precision = "float32"
    ) -> None:
        self._session = open_session(ensure_graph(folder, precision), "delete it, and it is built again")
        self._classes = ClassChoice(json.loads(self._session.get_modelmeta().custom_metadata_map["labels"]), classes)

    def __call__(self, image: Array, region: Array | None = None, least_height_px: float = 0.0) -> Found:
        """Search only the corners `region`, if given. Where nobody is smaller than that height, less detail serves."""
        usual = _scale(image)
        fewer = (usual * share for share in _SMALLER_SCALES if usual * share * least_height_px >= _ENOUGH_HEIGHT_PX)
        scale = next(fewer, usual)
        left, top, right, bottom = (0, 0, *image.shape[1::-1]) if region is None else region.tolist()
        part = image[top:bottom, left:right]
        found = detect_in_tiles(part, lambda tile: self._detect(tile, scale * len(part) / len(tile)), 1 / scale)
        return replace(found, corners=found.corners + np.array([left, top] * 2))

    def queries(self, image: Array) -> tuple[Array, Array]:
        """The network's own answer for a picture as it is: each query's chances, and its box as fractions."""
        chances, fractions = self._session.run(["chances", "boxes"], network_inputs(image))
        return chances[0], fractions[0]

    def _detect(self, image: Array, scale: float) -> Found:
        size = np.array(image.shape[1::-1])
        width, height = np.maximum(np.round(size * scale), 1).astype(int).tolist()
        resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        chances, fractions = self.queries(resized)
        corners = boxes.from_centre_and_size(fractions[:, :2] * size, fractions[:, 2:] * size)
        return self._classes.pick(corners, chances, _LEAST_SCORE)


def _scale(image: Array) -> float:
    return min(_SHORT_SIDE_PX / min(image.shape[:2]), _MOST_LONG_SIDE_PX / max(image.shape[:2]))
