"""`passerby.correct`: corrections by id, written down as the boxes that those ids have now."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from passerby.errors import InputError
from passerby.io.json_files import write_json
from passerby.pipelines.saved_run import open_run
from passerby.review.constraints import Constraints
from passerby.review.corrections import Anchor, Corrections
from passerby.tables import Array
from passerby.tracks import FILLED, PROJECTED, SceneTracks, Tracks


def correct(
    run: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    join: Sequence[tuple[int, int]] = (),
    cut: Sequence[tuple[int, float]] = (),
    names: Mapping[int, str] | None = None,
) -> Path:
    """Add to RUN/corrections.json, or to `out`: ids that are one person, an id and the time to cut it at, and names."""
    opened, path = open_run(Path(run)), Path(run) / "corrections.json" if out is None else Path(out)
    tracks = (Tracks if opened.ground is None else SceneTracks).from_polars(opened.rows)
    times_s = opened.rows[opened.clock].to_numpy()

    def rows_of(identity: int) -> Array:
        rows = np.flatnonzero(tracks.id == identity)
        if not len(rows):
            raise InputError(f"{run}: has no id {identity}; see the ids with passerby count")
        seen = rows[~np.isin(tracks.origin[rows], (FILLED, PROJECTED))]
        return (own := seen if len(seen) else rows)[np.argsort(times_s[own], kind="stable")]

    same, different = [], []
    for ids in join:
        early, late = sorted(map(rows_of, ids), key=lambda rows: times_s[rows[0]])
        last = early[max(np.searchsorted(times_s[early], times_s[late[0]]) - 1, 0)]
        first = late[min(np.searchsorted(times_s[late], times_s[last], "right"), len(late) - 1)]
        same.append((Anchor.at(tracks, last), Anchor.at(tracks, first)))
    for identity, at_s in cut:
        place = np.searchsorted(times_s[rows := rows_of(identity)], at_s)
        if not 0 < place < len(rows) or math.isnan(at_s):
            span = f"{times_s[rows[0]]:g} to {times_s[rows[-1]]:g} s"
            raise InputError(f"--cut {identity}@{at_s:g}: that id is in view from {span}; cut between those")
        different.append((Anchor.at(tracks, rows[place - 1]), Anchor.at(tracks, rows[place])))
    named = [
        (Anchor.at(tracks, (rows := rows_of(identity))[len(rows) // 2]), name)
        for identity, name in (names or {}).items()
    ]
    earlier = (
        Corrections.read(path) if path.exists() else Corrections.from_json(opened.record.get("corrections", {}), path)
    )
    corrections = earlier + Corrections(tuple(same), tuple(different), tuple(named))
    Constraints.of(corrections, tracks)
    write_json(path, corrections.to_json())
    return path
