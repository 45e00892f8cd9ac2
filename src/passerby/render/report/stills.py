"""The report's pictures, all taken in one pass over each source."""

import base64
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import polars as pl

from passerby import boxes
from passerby.appearance.patches import cut_patch
from passerby.io.pictures import ToneMap
from passerby.io.sources import Source
from passerby.render.blur import Veil
from passerby.tables import Array

_THUMBNAIL, _CROP, _BACKDROP_PX = (36, 72), (132, 176), 1280
Take = Callable[[Array], Array]


def data_address(image: Array, quality: int = 72) -> str:
    """RGB as JPEG, or RGBA as PNG."""
    kind, order = ("png", [2, 1, 0, 3]) if image.shape[2] == 4 else ("jpeg", [2, 1, 0])
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1] if kind == "jpeg" else []
    encoded = cv2.imencode(f".{kind}", image[:, :, order], options)[1]
    return f"data:image/{kind};base64,{base64.b64encode(encoded.data).decode()}"


def thumbnail(corners: Array) -> Take:
    return lambda image: cut_patch(image, _around(corners, _THUMBNAIL, 1.05), _THUMBNAIL)


def marked_crop(corners: Array) -> Take:
    def take(image: Array) -> Array:
        wider = _around(corners, _CROP, 1.35)
        crop = cut_patch(image, wider, _CROP)
        box = ((corners - np.tile(wider[:2], 2)) * _CROP[1] / (wider[3] - wider[1])).round().astype(int).tolist()
        cv2.rectangle(crop, box[:2], box[2:], (255, 214, 0), 1)
        return crop

    return take


def backdrop(image: Array) -> Array:
    scale = min(_BACKDROP_PX / max(image.shape), 1)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _around(corners: Array, size: tuple[int, int], margin: float) -> Array:
    extent = margin * ((corners[2:] - corners[:2]) / size).max() * np.array([size])
    return boxes.from_centre_and_size(boxes.centres(corners[None]), np.maximum(extent, 1))[0]


@dataclass
class Stills:
    """Pictures are asked for first. `fill` then puts each into the `image` of the entry that was given with it."""

    source: Source
    rows: pl.DataFrame
    veil: Veil | None
    _asked: dict[int, list[tuple[Take, dict[str, Any]]]] = field(default_factory=lambda: defaultdict(list))

    def ask(self, frame: int, take: Take, entry: dict[str, Any]) -> None:
        self._asked[frame].append((take, entry))

    def fill(self, start_s: float) -> None:
        if self.source.footage is None or not self._asked:
            return
        tone, frames = ToneMap(), self.rows["frame"].to_numpy()
        with closing(self.source.footage.pictures(start_s, only=self._asked.keys())) as pictures:
            for frame, time_s, image in pictures:
                image = tone(image, time_s)
                if self.veil is not None:
                    tracked = self.rows[slice(*np.searchsorted(frames, (frame, frame + 1)).tolist())]
                    self.veil.hide(
                        image,
                        boxes.from_corner_and_size(tracked.select("x", "y", "width", "height").to_numpy()),
                        time_s,
                    )
                for take, entry in self._asked[frame]:
                    entry["image"] = data_address(take(image))
