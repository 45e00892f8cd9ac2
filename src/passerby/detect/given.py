"""Boxes handed over by a user's own code, checked at the door."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passerby import boxes
from passerby.errors import InputError
from passerby.limits import MAX_BOXES_PER_FRAME
from passerby.tables import Array, Detections, Table

Detector = Callable[[Array], Any]
"""Takes an 8-bit RGB picture, and gives (corners, scores) or (corners, scores, classes)."""


def run_detector(detector: Detector, frame: int, image: Array) -> Detections:
    answer = detector(image)
    if isinstance(answer, Table):
        answer = tuple(answer.columns().values())
    if not isinstance(answer, (tuple, list)) or len(answer) not in (2, 3):
        raise InputError(
            f"frame {frame}: the detector gave a {type(answer).__name__}; return (boxes, scores[, classes])"
        )
    return given_boxes(frame, *answer)


def given_boxes(
    frame: int,
    corners: ArrayLike,
    scores: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    embeddings: ArrayLike | None = None,
) -> Detections:
    """One frame's boxes as a table. Everything is copied, so the caller may reuse its arrays."""
    box = _numbers(frame, "boxes", corners)
    box = box.reshape(0, 4) if box.size == 0 else box
    _expect(frame, "boxes", box, (*box.shape[:1], 4), "(n, 4): left, top, right, bottom")
    if (count := len(box)) > MAX_BOXES_PER_FRAME:
        raise InputError(
            f"frame {frame}: {count:,} boxes is over the limit of {MAX_BOXES_PER_FRAME:,}; drop the weakest"
        )
    if fault := boxes.first_fault(box):
        raise InputError(f"frame {frame}: box {fault[0]} {fault[1]}; give left, top, right, bottom in pixels")
    if not count:
        return Detections.empty()
    score = np.ones(count) if scores is None else _numbers(frame, "scores", scores)
    _expect(frame, "scores", score, (count,), f"({count},)")
    label = None if classes is None else np.array(np.asarray(classes).tolist(), str)
    if label is not None:
        _expect(frame, "classes", label, (count,), f"({count},)")
    detections = Detections.of(np.full(count, frame), box, score, label)
    if embeddings is None:
        return detections
    vectors = _numbers(frame, "embeddings", embeddings).astype(np.float32)
    _expect(frame, "embeddings", vectors, (count, max((1, *vectors.shape[1:2]))), f"({count}, length)")
    return replace(detections, look=np.fromiter(vectors, object, count))


def _numbers(frame: int, name: str, values: ArrayLike) -> Array:
    try:
        numbers = np.asarray(values).astype(float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"frame {frame}: the {name} are not an array of numbers; give a NumPy array or a list"
        ) from error
    if not np.isfinite(numbers).all():
        raise InputError(f"frame {frame}: the {name} hold NaN or infinity; leave those boxes out")
    return numbers


def _expect(frame: int, name: str, values: Array, shape: tuple[int, ...], expected: str) -> None:
    if values.shape != shape:
        raise InputError(f"frame {frame}: the {name} have shape {values.shape}; expected {expected}")
