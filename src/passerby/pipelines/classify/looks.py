"""Looking at tracked boxes in several registered videos at once."""

import warnings
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing

import numpy as np

from passerby.appearance.patches import cut_patch
from passerby.boosting.features import sized
from passerby.boosting.model import Model
from passerby.errors import InputError
from passerby.io.pictures import Picture
from passerby.io.sources import Source
from passerby.pipelines.classify.crops import Progress, check_depth
from passerby.tables import Array
from passerby.tracks import Tracks

_GRACE_S = 1.0
"""How long a video's last picture may stand in for those after it."""


def crop_boxes(tracks: Tracks, square: bool, margin: float) -> Array:
    sides = np.column_stack([tracks.width, tracks.height])
    middles = tracks.corners[:, :2] + sides / 2
    reach = (1 + margin) / 2 * (sides.max(axis=1, keepdims=True) if square else sides)
    return np.hstack([middles - reach, middles + reach])


def look(
    model: Model, sources: Mapping[str, Source], times: Array, boxes: Array, size: Array, progress: Progress
) -> Iterator[Array]:
    """The boxes' probabilities, a frame at a time. The boxes lie in a picture of `size`, whatever each band's is."""
    moments, starts = np.unique(times, return_index=True)
    side = model.features.side_px
    with ExitStack() as stack:
        reels = [stack.enter_context(closing(_pictures_at(sources[band], moments))) for band in model.bands]
        for number, (own, *pictures) in enumerate(zip(np.split(boxes, starts[1:]), *reels, strict=True)):
            if progress:
                progress("Labelling", number, len(moments))
            if all(picture is None for picture in pictures):
                path = next(iter(sources.values())).path
                raise InputError(f"{path}: ends before the run's {moments[number]:g} s; give the videos of this run")
            crops = np.full((len(own), len(pictures), side, side, 3), np.nan, np.float32)
            for place, ((band, pixel_type), picture) in enumerate(zip(model.bands.items(), pictures, strict=True)):
                if picture is not None:
                    check_depth(sources[band].path, picture, band, pixel_type)
                    scaled = own * np.tile(np.divide(picture.shape[1::-1], size), 2)
                    crops[:, place] = [sized(cut_patch(picture, box, (side, side)), side) for box in scaled]
            yield model.classifier.predict_proba(model.features.transform(crops))


def _pictures_at(source: Source, moments: Array) -> Generator[Array | None]:
    """The picture nearest to each moment, or None once the footage has ended."""
    assert source.footage is not None
    held: Picture | None = None
    with closing(source.footage.pictures(max(moments[0] - 1 / source.fps, 0))) as pictures:
        coming = next(pictures, None)
        for moment in moments:
            while coming and (held is None or abs(coming.time_s - moment) <= abs(held.time_s - moment)):
                held, coming = coming, next(pictures, None)
            if held and (coming or moment - held.time_s <= _GRACE_S):
                yield np.ascontiguousarray(held.image)
            else:
                warnings.warn(f"{source.path}: ends before the run; later labels rest on the other bands", stacklevel=1)
                yield None
