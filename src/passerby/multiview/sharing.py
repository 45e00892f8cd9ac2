"""One table for a scene: shared identities on each ground, and their own for the views that stand alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from passerby.link.settings import Settings
from passerby.multiview import camera as cam
from passerby.multiview.ground.association import Association, Paths, associate
from passerby.multiview.ground.drawing_up import locate, view_rows
from passerby.multiview.rig import Mount, Rig
from passerby.multiview.settings import GroundSettings
from passerby.multiview.views import View
from passerby.tables import Array
from passerby.tracks import SceneTracks, Tracks

GROUND_COLUMNS = {"time_s": pl.Float64, "id": pl.Int64, "x": pl.Float64, "y": pl.Float64, "ground": pl.Int64}


@dataclass(frozen=True)
class Shared:
    tracks: list[SceneTracks]
    """For each view."""
    ground: pl.DataFrame
    """Each person's place in metres, on the scene's clock."""


def in_scene(rows: Tracks, name: str, time_s: Array, place: Array) -> SceneTracks:
    further = {
        "view": np.full(len(rows), name),
        "scene_time_s": time_s,
        "ground_x": place[:, 0],
        "ground_y": place[:, 1],
    }
    return SceneTracks(**rows.columns(), **further)


def placed_rows(
    views: Sequence[View], mounts: Sequence[Mount], found: Association, metres: float, settings: GroundSettings
) -> Iterator[SceneTracks]:
    for view, mount, dealt in zip(views, mounts, found.boxes, strict=True):
        rows = view_rows(view, mount.camera, dealt, found.paths, found.tick_s, settings)
        time_s = cam.scene_time(mount.camera, rows.time_s)
        place = locate(found.paths, rows.id, time_s, found.tick_s)[0] if len(rows) else np.empty((0, 2))
        yield in_scene(rows, mount.name, time_s, place * metres)


def placed_people(paths: Paths, mount: Mount, metres: float) -> pl.DataFrame:
    columns = [paths.time_s, paths.person, *(paths.place * metres).T, np.full(len(paths), mount.ground)]
    return pl.DataFrame(columns, GROUND_COLUMNS)


def share_identities(
    views: Sequence[View], own: Sequence[Tracks], label: str, rig: Rig, tracker: Settings, settings: GroundSettings
) -> Shared:
    """`own` are the views' own tracks, and `views` hold their boxes of the class `label`."""
    parts: list[list[SceneTracks]] = [[] for _ in views]
    paths, used = [pl.DataFrame(schema=GROUND_COLUMNS)], 0
    for members in rig.grounds():
        mounts = [rig.mounts[n] for n in members]
        found = associate([views[n] for n in members], mounts, tracker, settings)
        for n, placed in zip(
            members, placed_rows([views[n] for n in members], mounts, found, rig.metres, settings), strict=True
        ):
            parts[n].append(replace(placed, id=placed.id + used))
        paths.append(placed_people(replace(found.paths, person=found.paths.person + used), mounts[0], rig.metres))
        used += int(found.paths.person.max(initial=0))
    for n, (mount, tracks) in enumerate(zip(rig.mounts, own, strict=True)):
        rows = tracks if mount.ground is None else tracks[tracks.label != label]
        ids, nowhere = np.unique(rows.id, return_inverse=True)[1] + used + 1, np.full((len(rows), 2), np.nan)
        time_s = rows.time_s if mount.ground is None else cam.scene_time(mount.camera, rows.time_s)
        parts[n].append(in_scene(replace(rows, id=ids), mount.name, time_s, nowhere))
        used = int(ids.max(initial=used))
    joined = [SceneTracks.join(part) for part in parts]
    return Shared(
        [rows[np.lexsort((rows.id, rows.frame))] for rows in joined], pl.concat(paths).sort("ground", "time_s", "id")
    )
