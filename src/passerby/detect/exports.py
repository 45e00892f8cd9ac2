"""A user's own detector, exported to ONNX in one of the layouts of docs/inputs.md."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from passerby import boxes
from passerby.detect.classes import ClassChoice
from passerby.detect.detr_inputs import IMAGENET_MEAN, IMAGENET_SPREAD
from passerby.detect.runtime import open_session
from passerby.detect.tiling import Found
from passerby.errors import InputError
from passerby.tables import DEFAULT_LABEL, Array

Layout = Literal["yolov5", "yolov8", "final boxes", "detr"]
_USUAL_SIDE_PX = 640
_YOLO_STRIDES, _YOLO_ANCHORS, _YOLO_PADDING = (8, 16, 32), 3, 114
_MOST_FINAL_BOXES = 1000
_COCO_CLASSES, _DETR_COCO_CLASSES = 80, 91
_LEAST_SCORE = 0.1
_LAYOUTS = "docs/inputs.md lists the layouts that work"


class ExportedDetector:
    def __init__(self, path: Path, classes: Sequence[str]) -> None:
        self._path, self._session = path, open_session(path, "export it again")
        picture, *rest = self._session.get_inputs()
        if (
            len(picture.shape) != 4
            or picture.type != "tensor(float)"
            or [i.name for i in rest] not in ([], ["pixel_mask"])
        ):
            raise InputError(f"{path}: does not take one float32 picture (1, 3, height, width); {_LAYOUTS}")
        self._size = np.array([side if isinstance(side, int) else _USUAL_SIDE_PX for side in picture.shape[:1:-1]])
        self._layout, count = self._recognise(self._run(np.zeros((*self._size[::-1], 3), np.float32)))
        self._labels = self._class_names(count)
        self._classes = ClassChoice(self._labels, classes or (DEFAULT_LABEL,))

    def __call__(self, image: Array) -> Found:
        size = np.array(image.shape[1::-1])
        if self._layout == "detr":
            stretched = cv2.resize(image, self._size.tolist(), interpolation=cv2.INTER_AREA)
            logits, fractions = self._run((stretched / 255 - IMAGENET_MEAN) / IMAGENET_SPREAD)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            corners = boxes.from_centre_and_size(fractions[:, :2] * size, fractions[:, 2:] * size)
            chances = odds / odds.sum(axis=1, keepdims=True)
        else:
            fitted = np.maximum(np.round(size * (self._size / size).min()), 1).astype(int)
            canvas, margin = np.full((*self._size[::-1], 3), _YOLO_PADDING, np.uint8), (self._size - fitted) // 2
            canvas[margin[1] :, margin[0] :][: fitted[1], : fitted[0]] = cv2.resize(image, fitted.tolist())
            corners, chances = self._decode_yolo(self._run(canvas / 255)[0])
            corners = (corners - np.tile(margin, 2)) * np.tile(size / fitted, 2)
        return self._classes.pick(corners, chances, _LEAST_SCORE).without_duplicates()

    def _run(self, picture: Array) -> list[Array]:
        first, *masks = self._session.get_inputs()
        inputs = {first.name: picture.transpose(2, 0, 1)[None].astype(np.float32)}
        for mask in masks:
            sides = [
                own if isinstance(own, int) else side
                for own, side in zip(mask.shape, (1, *picture.shape), strict=False)
            ]
            inputs[mask.name] = np.ones(sides, np.int64)
        try:
            return [output[0] for output in self._session.run(None, inputs)]
        except Exception as error:  # the runtime's errors have no base class of their own
            raise InputError(f"{self._path}: fails on a picture (1, 3, height, width); {_LAYOUTS}") from error

    def _recognise(self, outputs: list[Array]) -> tuple[Layout, int]:
        """The layout, and the number of classes."""
        shapes, cells = (
            [np.shape(output) for output in outputs],
            sum(int(np.prod(self._size // s)) for s in _YOLO_STRIDES),
        )
        match shapes:
            case [(values, count)] if count == cells and values > 4:
                return "yolov8", values - 4
            case [(count, values)] if count == _YOLO_ANCHORS * cells and values > 5:
                return "yolov5", values - 5
            case [(count, 6)] if count <= _MOST_FINAL_BOXES and count != cells:
                return "final boxes", len(self._listed_names()) or _COCO_CLASSES
            case [(queries, values), (count, 4)] if count == queries and values - 1 == (
                len(self._listed_names()) or _DETR_COCO_CLASSES
            ):
                return "detr", values - 1
        raise InputError(f"{self._path}: gives outputs of shapes {[(1, *shape) for shape in shapes]}; {_LAYOUTS}")

    def _listed_names(self) -> list[str]:
        try:
            names = ast.literal_eval(self._session.get_modelmeta().custom_metadata_map.get("names", "[]"))
            return [str(names[number]) for number in range(len(names))]
        except (ValueError, SyntaxError, TypeError, KeyError) as error:
            raise InputError(f"{self._path}: its 'names' entry is not a list of classes; export it again") from error

    def _class_names(self, count: int) -> list[str]:
        """Without names in the file, classes go by number, and people have COCO's place."""
        if not (names := self._listed_names()):
            return [DEFAULT_LABEL if number == (self._layout == "detr") else str(number) for number in range(count)]
        if len(names) != count:
            raise InputError(f"{self._path}: names {len(names)} classes, but has {count} values for them; {_LAYOUTS}")
        return names

    def _decode_yolo(self, output: Array) -> tuple[Array, Array]:
        if self._layout == "final boxes":
            return output[:, :4], output[:, 4:5] * (output[:, 5:] == np.arange(len(self._labels)))
        rows = output.T if self._layout == "yolov8" else output
        chances = rows[:, 4:] if self._layout == "yolov8" else rows[:, 4:5] * rows[:, 5:]
        return boxes.from_centre_and_size(rows[:, :2], rows[:, 2:4]), chances
