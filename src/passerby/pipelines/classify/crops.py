"""Crops on their way from files to features, a few at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from passerby.boosting.features import BandFeatures, sized
from passerby.boosting.model import Model
from passerby.errors import InputError
from passerby.io.band_folders import Sample
from passerby.io.images import read_image
from passerby.io.pictures import check_size
from passerby.tables import Array

Place = str | PathLike[str]
Progress = Callable[[str, float, float | None], None] | None
_SAMPLES_A_PARCEL = 128


def opened(model: Model | Place) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


def check_depth(path: Path, picture: Array, band: str, pixel_type: str) -> None:
    if picture.dtype != pixel_type:
        raise InputError(
            f"{path}: has {picture.dtype} pixels, but the model's {band} band has {pixel_type}; "
            "save all of a band's pictures at one depth"
        )


def read_crop(path: Path) -> Array:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # one line names a bad file
    picture = read_image(path)
    check_size(path, *picture.shape[1::-1])
    if not np.isfinite(picture).all():
        raise InputError(f"{path}: has pixels that are not numbers; fill them in, or move it out of the folder")
    return picture


def read_crops(samples: Sequence[Sample], bands: Mapping[str, str], side_px: int) -> Array:
    """(samples, bands, side, side, 3), with NaN for a picture that is missing."""
    crops = np.full((len(samples), len(bands), side_px, side_px, 3), np.nan, np.float32)
    for row, sample in zip(crops, samples, strict=True):
        for number, (band, pixel_type) in enumerate(bands.items()):
            if path := sample.files.get(band):
                check_depth(path, picture := read_crop(path), band, pixel_type)
                row[number] = sized(picture, side_px)
    return crops


def described(
    samples: Sequence[Sample], bands: Mapping[str, str], features: BandFeatures, progress: Progress = None
) -> Iterator[Array]:
    """The samples' features, in parcels."""
    for first in range(0, len(samples), _SAMPLES_A_PARCEL):
        if progress:
            progress("Describing", first, len(samples))
        yield features.transform(read_crops(samples[first : first + _SAMPLES_A_PARCEL], bands, features.side_px))
