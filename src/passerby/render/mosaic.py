"""A scene's video: its views side by side on one clock, and a map of each ground."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from passerby.io.sources import Source
from passerby.io.video_writer import write_video
from passerby.multiview import camera as cam
from passerby.multiview.rig import Rig
from passerby.render.blur import Veil
from passerby.render.ground_map import GroundMap
from passerby.render.overlay import FONT, caption, colour_of
from passerby.render.video import annotated
from passerby.tables import Array
from passerby.tracks import Tracks

_WIDEST_PX, _TRAIL_S, _MOST_FPS = 1920, 3.0, 30.0


def tile_size(count: int) -> tuple[int, int]:
    width = min(_WIDEST_PX // math.ceil(math.sqrt(count)), 640) // 8 * 8
    return width, width * 3 // 4


def fitted(image: Array, size: tuple[int, int]) -> Array:
    """Scaled to fit, and centred on black."""
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    width, height = (max(round(side * scale), 1) for side in image.shape[1::-1])
    tile, left, top = np.zeros((size[1], size[0], 3), np.uint8), (size[0] - width) // 2, (size[1] - height) // 2
    tile[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return tile


def side_by_side(tiles: Sequence[Array]) -> Array:
    across = math.ceil(math.sqrt(len(tiles)))
    tiles = [*tiles, *[np.zeros_like(tiles[0])] * (-len(tiles) % across)]
    return np.vstack([np.hstack(tiles[first : first + across]) for first in range(0, len(tiles), across)])


def write_mosaic(
    sources: Sequence[Source],
    span_s: tuple[float, float],
    tracks: Sequence[Tracks],
    rig: Rig,
    veils: Mapping[str, Veil],
    ground: pl.DataFrame | None,
    path: Path,
    on_frame: Callable[[float], None],
) -> None:
    """`ground` has the columns of ground.csv; without it there are no maps."""
    grounds = [] if ground is None else rig.grounds()
    size, fps = tile_size(len(sources) + len(grounds)), min(max(source.fps for source in sources), _MOST_FPS)
    maps = [_map_painter(rig, members, ground, size) for members in grounds if ground is not None]

    def frames() -> Iterator[tuple[float, Array]]:
        with ExitStack() as stack:
            views = [
                stack.enter_context(closing(_tiles(source, span_s, rows, mount.name, veils.get(mount.name), size)))
                for source, rows, mount in zip(sources, tracks, rig.mounts, strict=True)
            ]
            cameras, blank = rig.cameras(list(range(len(views)))), np.zeros((size[1], size[0], 3), np.uint8)
            coming, shown = [next(view, None) for view in views], [blank] * len(views)
            first_s = min(
                (cam.scene_time(c, np.array(n[0])) for c, n in zip(cameras, coming, strict=True) if n), default=0
            )
            for number in range(2**62):
                now_s = float(first_s) + number / fps
                for n, view in enumerate(views):
                    shown[n] = shown[n] if coming[n] else blank
                    while (tile := coming[n]) and cam.scene_time(cameras[n], np.array(tile[0])) <= now_s + 0.5 / fps:
                        shown[n], coming[n] = tile[1], next(view, None)
                on_frame(now_s)
                yield now_s, side_by_side([*shown, *(paint(now_s) for paint in maps)])
                if not any(coming):
                    return

    whole = side_by_side([np.zeros((size[1], size[0], 1))] * (len(sources) + len(maps))).shape
    write_video(path, frames(), (whole[1], whole[0]), fps)


def _tiles(
    source: Source, span_s: tuple[float, float], rows: Tracks, name: str, veil: Veil | None, size: tuple[int, int]
) -> Generator[tuple[float, Array]]:
    with closing(annotated(source, span_s, iter([rows]), veil)) as pictures:
        for time_s, image in pictures:
            caption(tile := fitted(image, size), name)
            yield time_s, tile


def _map_painter(rig: Rig, members: list[int], ground: pl.DataFrame, size: tuple[int, int]) -> Callable[[float], Array]:
    own = ground.filter(pl.col("ground") == rig.mounts[members[0]].ground)
    times_s, ids, places = own["time_s"].to_numpy(), own["id"].to_numpy(), own.select("x", "y").to_numpy()
    plan = GroundMap.around(rig, members, places, size)
    backdrop, pixels = plan.backdrop(rig, members), plan.pixels(places)

    def paint(now_s: float) -> Array:
        image, (first, recent, end) = (
            backdrop.copy(),
            np.searchsorted(times_s, now_s + np.array([-_TRAIL_S, -0.6, 0.05])),
        )
        for person in np.unique(ids[recent:end]).tolist():
            trail, colour = pixels[first:end][ids[first:end] == person], colour_of(person)
            cv2.polylines(image, [trail], False, colour, 1, cv2.LINE_AA)
            cv2.circle(image, trail[-1].tolist(), 4, colour, cv2.FILLED, cv2.LINE_AA)
            cv2.putText(image, str(person), (trail[-1] + (6, -4)).tolist(), FONT, 0.42, colour, 1, cv2.LINE_AA)
        return image

    return paint
