"""One table for a scene: shared identities on each ground, and their own for the views that stand alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from passerby.link.settings import Settings
from passerby.multiview import camera as cam
from passerby.multiview.ground.association import associate
from passerby.multiview.ground.drawing_up import locate, view_rows
from passerby.multiview.rig import Rig
from passerby.multiview.settings import GroundSettings
from passerby.multiview.views import View
from passerby.tables import Array
from passerby.tracks import SceneTracks, Tracks

_GROUND_COLUMNS = {"time_s": pl.Float64, "id": pl.Int64, "x": pl.Float64, "y": pl.Float64, "ground": pl.Int64}


@dataclass(frozen=True)
class Shared:
    tracks: list[SceneTracks]
    """For each view."""
    ground: pl.DataFrame
    """Each person's place in metres, on the scene's clock."""


def _in_scene(rows: Tracks, name: str, time_s: Array, place: Array) -> SceneTracks:
    further = {
        "view": np.full(len(rows), name),
        "scene_time_s": time_s,
        "ground_x": place[:, 0],
        "ground_y": place[:, 1],
    }
    return SceneTracks(**rows.columns(), **further)


def share_identities(
    views: Sequence[View], own: Sequence[Tracks], label: str, rig: Rig, tracker: Settings, settings: GroundSettings
) -> Shared:
    """`own` are the views' own tracks, and `views` hold their boxes of the class `label`."""
    parts: list[list[SceneTracks]] = [[] for _ in views]
    paths, used = [pl.DataFrame(schema=_GROUND_COLUMNS)], 0
    for members in rig.grounds():
        mounts = [rig.mounts[n] for n in members]
        found = associate([views[n] for n in members], mounts, tracker, settings)
        for n, mount, dealt in zip(members, mounts, found.boxes, strict=True):
            rows = view_rows(views[n], mount.camera, dealt, found.paths, found.tick_s, settings)
            time_s = cam.scene_time(mount.camera, rows.time_s)
            place = locate(found.paths, rows.id, time_s, found.tick_s)[0] if len(rows) else np.empty((0, 2))
            parts[n].append(_in_scene(replace(rows, id=rows.id + used), mount.name, time_s, place * rig.metres))
        columns_of_paths = [found.paths.time_s, found.paths.person + used, *(found.paths.place * rig.metres).T]
        paths.append(pl.DataFrame([*columns_of_paths, np.full(len(found.paths), mounts[0].ground)], _GROUND_COLUMNS))
        used += int(found.paths.person.max(initial=0))
    for n, (mount, tracks) in enumerate(zip(rig.mounts, own, strict=True)):
        rows = tracks if mount.ground is None else tracks[tracks.label != label]
        ids, nowhere = np.unique(rows.id, return_inverse=True)[1] + used + 1, np.full((len(rows), 2), np.nan)
        time_s = rows.time_s if mount.ground is None else cam.scene_time(mount.camera, rows.time_s)
        parts[n].append(_in_scene(replace(rows, id=ids), mount.name, time_s, nowhere))
        used = int(ids.max(initial=used))
    joined = [SceneTracks.join(part) for part in parts]
    return Shared(
        [rows[np.lexsort((rows.id, rows.frame))] for rows in joined], pl.concat(paths).sort("ground", "time_s", "id")
    )
