"""A picture by which a person can judge a rig: one moment in every view, and the ground from above."""

from collections.abc import Sequence
from contextlib import closing

import cv2
import numpy as np

from passerby.io.pictures import ToneMap
from passerby.io.sources import Source
from passerby.multiview import camera as cam
from passerby.multiview.lifting import Sample, lift
from passerby.multiview.places import Places, group_across_views
from passerby.multiview.rig import Mount, Rig
from passerby.multiview.views import View
from passerby.render.ground_map import GroundMap
from passerby.render.mosaic import fitted, side_by_side, tile_size
from passerby.render.overlay import caption, colour_of
from passerby.tables import Array

_MOMENTS, _GRID_M, _GRID_LINES = 150, 2.0, 6


def draw_rig(rig: Rig, views: Sequence[View], sources: Sequence[Source]) -> bytes:
    """As PNG. A person has one colour in all views; their posts show where the other views put them."""
    size, tiles = tile_size(len(views) + len(rig.grounds())), []
    for members in rig.grounds():
        cameras, noise = rig.cameras(members), np.array([rig.mounts[n].noise for n in members])
        first_s, last_s = cam.scene_time(cameras[0], views[members[0]].frames.time_s[[0, -1]])
        ticks_s = np.linspace(first_s, last_s, _MOMENTS)
        sample = Sample.of([views[n] for n in members], cameras, noise, ticks_s)
        points, covariance = lift(cameras, sample)
        places = Places(sample.tick, points[:, :2].copy(), covariance).widened(0.1)
        group = group_across_views(places, sample.view, 2)
        matched = np.bincount(group)[group] > 1
        tick = int(np.argmax(np.bincount(sample.tick, matched, _MOMENTS)))
        now = np.flatnonzero(sample.tick == tick)
        people = np.unique(group[now], return_inverse=True)[1]
        middle = np.median(places.mean[matched], axis=0) if matched.any() else cam.positions(cameras).mean(axis=0)[:2]
        plan = GroundMap.around(rig, members, places.mean * rig.metres, size)
        above = plan.backdrop(rig, members)
        for number, n in enumerate(members):
            image = _picture(sources[n], views[n], float(cam.view_time(cameras[number], ticks_s[tick])))
            line, own = max(round(max(image.shape) / size[0]), 1), sample.view[now] == number
            _draw_grid(image, cameras[number], middle, line)
            for row, person in zip(sample.row[now[own]], people[own], strict=True):
                box = views[n].boxes.corners[row].round().astype(int).tolist()
                cv2.rectangle(image, box[:2], box[2:], colour_of(person + 1), line)
            others, whose = np.unique(people[~own], return_inverse=True)
            _draw_posts(image, cameras[number], places[now[~own]].fused(whose, len(others)).mean, others, 2 * line)
            caption(tile := fitted(image, size), _verdict(rig.mounts[n]))
            tiles.append(tile)
        for (x, y), view in zip(plan.pixels(places.mean * rig.metres).tolist(), sample.view.tolist(), strict=True):
            cv2.circle(above, (x, y), 1, colour_of(view + 1), cv2.FILLED)
        tiles.append(above)
    for mount, view, source in zip(rig.mounts, views, sources, strict=True):
        if mount.ground is None:
            caption(tile := fitted(_picture(source, view, view.frames.time_s[0]), size), f"{mount.name}: not placed")
            tiles.append(tile)
    return cv2.imencode(".png", side_by_side(tiles)[:, :, ::-1])[1].tobytes()


def _verdict(mount: Mount) -> str:
    quality, clock = mount.quality, f"clock {mount.camera[cam.OFFSET]:+.2f} s"
    if "matched_share" not in quality:
        return f"{mount.name}: too few people to check by"
    return f"{mount.name}: {quality['matched_share']:.0%} matched, within {quality['disagreement_m']:.2f} m, {clock}"


def _picture(source: Source, view: View, time_s: float) -> Array:
    if source.footage is not None:
        with closing(source.footage.pictures(max(time_s - view.frame_s / 2, 0))) as pictures:
            if picture := next(pictures, None):
                return ToneMap()(picture.image, time_s)
    return np.full((round(view.size[1]), round(view.size[0]), 3), 60, np.uint8)


def _draw_grid(image: Array, camera: Array, middle: Array, line: int) -> None:
    along = np.linspace(-1, 1, 49) * _GRID_M * _GRID_LINES
    for across in np.arange(-_GRID_LINES, _GRID_LINES + 1) * _GRID_M:
        for x, y in ((along, 0 * along + across), (0 * along + across, along)):
            pixels, in_front = cam.project_points(camera, np.column_stack([middle[0] + x, middle[1] + y, 0 * x]))
            path = pixels[in_front].clip(-2e4, 2e4).round().astype(np.int32)
            cv2.polylines(image, [path], False, (235, 235, 235), line, cv2.LINE_AA)


def _draw_posts(image: Array, camera: Array, places: Array, people: Array, line: int) -> None:
    points = np.column_stack([places, np.full(len(places), cam.MEAN_HEIGHT_M)])
    shown = cam.sees(camera, points)
    for (u, bottom, top), person in zip(
        cam.project_people(camera, points[shown])[0].round().astype(int).tolist(), people[shown], strict=True
    ):
        cv2.line(image, (u, bottom), (u, top), colour_of(person + 1), line, cv2.LINE_AA)
