"""Boxes on the ground, and spots: the boxes of one tick that are taken for one person."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.link.chains import reverse
from passerby.multiview import camera as cam
from passerby.multiview.ground.walking import expectations, walk_of
from passerby.multiview.places import Places
from passerby.multiview.settings import GroundSettings
from passerby.tables import Array, Table, sums_by


@dataclass(frozen=True, eq=False)
class Footprints(Table):
    """A row for each box at each tick; a view's rows are together, in time order."""

    view: Array
    row: Array
    """Among the view's sightings."""
    time_s: Array
    track: Array
    worth: Array
    """The evidence, in nats, that the box is a person."""
    look: Array
    """(n, length): less the view's mean look, and times the clarity."""
    clarity: Array


@dataclass(frozen=True)
class Spots:
    """In order of tick."""

    of_box: Array
    places: Places
    time_s: Array
    tracks: Array
    """(n, views): each view's own identity here, or 0."""
    worth: Array

    @classmethod
    def of(cls, prints: Footprints, places: Places, group: Array, cameras: Array, miss_cost: float) -> Self:
        _, first, spot = np.unique(places.tick * (group.max() + 1) + group, return_index=True, return_inverse=True)
        tracks = np.zeros((len(first), len(cameras)), np.int64)
        tracks[spot, prints.view] = prints.track
        fused = places.fused(spot, len(first))
        people = np.column_stack([fused.mean, np.full(len(first), cam.MEAN_HEIGHT_M)])
        misses = sum(cam.sees(camera, people) & (own == 0) for camera, own in zip(cameras, tracks.T, strict=True))
        return cls(spot, fused, prints.time_s[first], tracks, np.bincount(spot, prints.worth) - miss_cost * misses)

    def __len__(self) -> int:
        return len(self.time_s)

    def sums(self, values: Array) -> Array:
        return sums_by(self.of_box, values, len(self))

    def smoothed(self, places: Places, after: Array, settings: GroundSettings) -> Places:
        """`places`, one for each spot, improved by the past and the future of its chain."""
        rows, walk = np.arange(len(self)), walk_of(settings)
        sides = [
            Places(places.tick, *expectations(order, before, self.time_s, places.mean, places.covariance, walk))
            for order, before in ((rows, reverse(after)), (rows[::-1].copy(), after))
        ]
        # Neighbouring ticks share much of their error, so they cannot narrow a place without limit.
        together = Places.join([places, *(side.widened(settings.slack_m) for side in sides)]).fused(
            np.tile(rows, 3), len(self)
        )
        return Places(self.places.tick, together.mean, together.covariance)
