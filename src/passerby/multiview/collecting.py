"""A view's sightings, put together from what its own tracker decides."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from passerby import boxes
from passerby.link.auto.looks import clarity
from passerby.link.linking import Linking
from passerby.multiview.views import Sightings, View
from passerby.tables import Array, Frames
from passerby.tracks import DETECTED, FILLED, Tracks

_LEAST_IOU_WITH_DRAWN = 0.7


@dataclass
class Collector:
    """Is a witness of a view's window."""

    detected: list[Sightings] = field(default_factory=list)

    def __call__(self, linking: Linking, ids: Array, final: Array, gallery: object) -> None:
        batch, clear = linking.batch, np.zeros(len(ids))
        if len(batch.with_looks):
            clear[batch.with_looks] = clarity(batch)
        rows = np.flatnonzero(final & batch.detected & ((ids > 0) | (batch.reward > 0)))
        found, origin = batch.detections[rows], np.full(len(rows), DETECTED)
        columns = found.frame, batch.time_s[rows], found.corners, found.corners, found.score, found.label, origin
        self.detected.append(Sightings(*columns, batch.reward[rows], ids[rows], found.look, clear[rows]))

    def since(self, time_s: float) -> Self:
        return type(self)([recent for part in self.detected if len(recent := part[part.time_s >= time_s])])

    def view(self, name: str, size: tuple[float, float], frames: Frames, tracks: Tracks, moves: bool) -> View:
        """`tracks` are the window's rows. Those that only fill a gap where a detector looked are no evidence."""
        searched = frames.searched[np.searchsorted(frames.frame, tracks.frame)]
        rows = tracks[(tracks.origin != DETECTED) & ~(searched & (tracks.origin == FILLED))]
        columns = rows.frame, rows.time_s, rows.corners, rows.corners, rows.score, rows.label, rows.origin
        carried = Sightings(*columns, np.zeros(len(rows)), rows.id, np.empty(len(rows), object), np.zeros(len(rows)))
        seen = Sightings.join([carried, *self.detected])
        seen = seen[np.argsort(seen.frame, kind="stable")]
        spare = int(tracks.id.max(initial=0)) + 1
        drawn, track, owned = seen.drawn.copy(), seen.track.copy(), np.flatnonzero(seen.track)
        smooth = tracks.corners[np.searchsorted(tracks.frame * spare + tracks.id, (seen.frame * spare + track)[owned])]
        close = boxes.iou(smooth, drawn[owned]) > _LEAST_IOU_WITH_DRAWN
        drawn[owned[close]], track[track == 0] = smooth[close], spare + np.arange(len(track) - len(owned))
        return View(name, size, frames, replace(seen, drawn=drawn, track=track), moves)
