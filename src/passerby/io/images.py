"""Folders of images, in natural order."""

import math
import re
from collections.abc import Collection, Generator
from pathlib import Path

import cv2
import numpy as np

from passerby.errors import InputError
from passerby.io.pictures import Picture, check_size
from passerby.tables import Array

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def list_images(folder: Path) -> list[Path]:
    """The folder's images with 2.png before 10.png. Hidden files are left out."""
    files = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]
    # Names that are all plain decimals are timestamps, for which 1.25 comes before 1.5.
    if all(re.fullmatch(r"\d+(\.\d+)?", p.stem) for p in files):
        return sorted(files, key=lambda p: (int(p.stem.partition(".")[0]), p.stem.partition(".")[2], p.name))
    return sorted(files, key=lambda p: (re.sub(r"\d+", lambda m: m[0].zfill(32), p.stem.lower()), p.name))


def read_image(path: Path) -> Array:
    """An upright grey or RGB image at its own depth."""
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise InputError(f"{path}: is not a readable image; replace it, or move it out of the folder")
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


class ImageFolder:
    def __init__(self, files: list[Path], fps: float) -> None:
        # OpenCV's own warnings about a bad file would come on top of the one line that names it.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self.files, self.fps, self.frame_count = files, fps, len(files)
        height, width = read_image(files[0]).shape[:2]
        check_size(files[0], width, height)
        self.size = width, height

    def pictures(
        self, start_s: float = 0.0, end_s: float = math.inf, only: Collection[int] | None = None
    ) -> Generator[Picture]:
        for index, path in enumerate(self.files):
            if start_s <= (time_s := round(index / self.fps, 9)) < end_s and (only is None or index in only):
                image = read_image(path)
                if image.shape[1::-1] != self.size:
                    raise InputError(
                        f"{path}: is {image.shape[1]}×{image.shape[0]} pixels, but the first image is "
                        f"{self.size[0]}×{self.size[1]}; move it out of the folder"
                    )
                yield Picture(index, time_s, image)
