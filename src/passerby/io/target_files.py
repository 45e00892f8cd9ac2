"""OTB's text files: one target's x, y, width and height on each line, with pixels from 1."""

from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.io.box_files import BoxFile
from passerby.tables import Array

TRUTH_NAME = "groundtruth_rect.txt"
_COLUMNS = ("left", "top", "width", "height")


def is_target_file(path: Path) -> bool:
    sheet = BoxFile.read(path).sheet
    return sheet.names is None and sheet.width == len(_COLUMNS)


def read_target_file(path: Path) -> Array:
    """The corners in each frame, with pixels from 0. A box of no area stands for a target that is out of view."""
    sheet = BoxFile.read(path).sheet
    sized = np.column_stack([sheet.numbers(column, name) for column, name in enumerate(_COLUMNS)])
    corners = boxes.from_corner_and_size(sized) - 1
    if fault := boxes.first_fault(corners):
        raise sheet.fault(fault[0], f"the box {fault[1]}; give x, y, width, height")
    return corners
