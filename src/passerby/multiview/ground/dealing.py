"""Dealing one view's boxes out again, to the people as all the other views have tracked them."""

import numpy as np

from passerby.link.chains import Chains
from passerby.matching import assign
from passerby.multiview.ground.spots import Footprints, Spots
from passerby.multiview.places import LEAST_GAIN, Places, near_pairs
from passerby.multiview.settings import GroundSettings
from passerby.tables import Array


def deal_again(prints: Footprints, places: Places, spots: Spots, after: Array, settings: GroundSettings) -> Array:
    """Each box's new group. A box that fits nobody is alone in one."""
    spot, chain, count = spots.of_box.copy(), Chains.of(after).of_row, len(spots)
    for view in np.unique(prints.view):
        own, others = np.flatnonzero(prints.view == view), np.flatnonzero((prints.view != view) & (spot < count))
        people = spots.smoothed(places[others].fused(spot[others], count), after, settings)
        # Where no other view has the person now, the box would only confirm itself.
        seen = np.flatnonzero(np.bincount(spot[others], minlength=count))
        rows, columns, gains = near_pairs(places[own], people[seen])
        gains = (gains + _along_track(prints[own], rows, chain[seen[columns]], gains, settings.steadiness_s)) / 2
        chosen = assign(rows, columns, gains)
        was = spot[own]
        spot[own] = count + own
        spot[own[rows[chosen]]] = seen[columns[chosen]]
        stays = (spot[own] >= count) & (was < count) & ~np.isin(was, seen)
        spot[own[stays]] = was[stays]
    return spot


def _along_track(prints: Footprints, rows: Array, person: Array, gains: Array, reach_s: float) -> Array:
    """Each pair's mean gain with that person over the nearby boxes of the same track in the view."""
    if not len(rows):
        return gains
    span_s = np.ptp(prints.time_s) + 4 * reach_s + 1

    def nearby(keys: Array, time_s: Array, values: Array) -> Array:
        clock = np.unique(keys, return_inverse=True)[1] * span_s + time_s
        order = np.argsort(clock, kind="stable")
        total, clocks = np.concatenate([[0], np.cumsum(values[order])]), clock[order]
        return (
            total[np.searchsorted(clocks, clock + reach_s + 1e-3)]
            - total[np.searchsorted(clocks, clock - reach_s - 1e-3)]
        )

    pair = prints.track[rows] * (person.max() + 1) + person
    boxes = nearby(prints.track, prints.time_s, np.ones(len(prints)))
    return nearby(pair, prints.time_s[rows], gains - LEAST_GAIN) / boxes[rows] + LEAST_GAIN
