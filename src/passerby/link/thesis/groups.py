"""Who walks with whom: start and end groups (Wang, 3.7), and dependent trajectories (§4.6)."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from passerby import boxes
from passerby.compiled import kernel
from passerby.link.settings import ThesisSettings
from passerby.link.thesis.tracklets import Tracklets
from passerby.tables import Array, Table

Companions = dict[int, set[int]]
"""For each tracklet that has any, the others that move with it."""

# The least time together (20, 10 and 5 frames at 25 a second), and the widest angle between headings.
_DEPENDENCY_MODELS = {"A": (0.8, math.pi / 6), "B": (0.4, math.pi / 5), "C": (0.2, math.pi / 4)}
_LEAST_TOGETHER_S = 0.3


@dataclass(frozen=True, eq=False)
class _Together(Table):
    """Two tracklets over the frames that they share. Distances are between the feet, in the taller one's heights."""

    one: Array
    other: Array
    seconds: Array
    mean_distance: Array
    most_distance: Array
    own_move: Array
    other_move: Array

    def companions(self, which: Array) -> Companions:
        found = defaultdict(set)
        for one, other in zip(self.one[which].tolist(), self.other[which].tolist(), strict=True):
            found[one].add(other)
        return dict(found)


def moving_groups(tracklets: Tracklets, settings: ThesisSettings) -> tuple[Companions, Companions]:
    """Each tracklet's start group and end group, without itself."""
    pairs, groups = _neighbours(tracklets), []
    for ends in (tracklets.starts, tracklets.ends):
        met = _together(tracklets, pairs, ends.time_s - settings.end_part_s, ends.time_s + settings.end_part_s)
        alike = np.linalg.norm(met.own_move - met.other_move, axis=1) < settings.group_heights_per_s * met.seconds
        close = met.most_distance < settings.group_reach_heights
        groups.append(met.companions((met.seconds > _LEAST_TOGETHER_S) & close & alike))
    return groups[0], groups[1]


def dependent_trajectories(tracklets: Tracklets, settings: ThesisSettings) -> Companions:
    least_s, widest_angle = _DEPENDENCY_MODELS[settings.dependency_model]
    met = _together(tracklets, _neighbours(tracklets), tracklets.starts.time_s, tracklets.ends.time_s)
    alike = cosines(met.own_move, met.other_move) >= math.cos(widest_angle)
    return met.companions((met.seconds > least_s) & (met.mean_distance < 1) & alike)


def cosines(one: Array, other: Array) -> Array:
    return (one * other).sum(axis=1) / (np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1) + 1e-9)


def _feet(corners: Array) -> Array:
    return np.column_stack([boxes.centres(corners)[:, 0], corners[:, 3]])


def _neighbours(tracklets: Tracklets) -> Array:
    """(n, 2): the tracklets that ever come within about a height of each other, both ways round."""
    batch, chains = tracklets.batch, tracklets.chains
    rows = np.sort(chains.linked_rows())
    around = boxes.from_centre_and_size(_feet(batch.corners[rows]), 1.2 * boxes.heights(batch.corners[rows])[:, None])
    one, other, _ = boxes.overlaps(batch.tick[rows], around, batch.tick[rows], around, 0.0)
    codes = np.unique((chains.of_row[rows[one]] * len(chains) + chains.of_row[rows[other]])[one != other])
    return np.column_stack(np.divmod(codes, len(chains)))


def _together(tracklets: Tracklets, pairs: Array, from_s: Array, to_s: Array) -> _Together:
    """Each pair, within the span of time that is given for its first tracklet."""
    batch, chains = tracklets.batch, tracklets.chains
    boxes_of_chains = (
        column[chains.order] for column in (batch.time_s, _feet(batch.steady), boxes.heights(batch.corners))
    )
    found = _compare(pairs, from_s, to_s, chains.bounds, *boxes_of_chains)
    return _Together(pairs[:, 0], pairs[:, 1], found[:, 0], found[:, 1], found[:, 2], found[:, 3:5], found[:, 5:])


@kernel
def _compare(
    pairs: Array, from_s: Array, to_s: Array, bounds: Array, time_s: Array, feet: Array, height: Array
) -> Array:
    found = np.zeros((len(pairs), 7))
    for n in range(len(pairs)):
        one, other = pairs[n, 0], pairs[n, 1]
        b, shared, first_a, first_b = bounds[other], 0, 0, 0
        for a in range(bounds[one], bounds[one + 1]):
            while b < bounds[other + 1] - 1 and time_s[b] < time_s[a]:
                b += 1
            if time_s[b] == time_s[a] and from_s[one] <= time_s[a] <= to_s[one]:
                if shared == 0:
                    first_a, first_b = a, b
                shared += 1
                taller = max(height[a], height[b])
                distance = math.hypot(feet[a, 0] - feet[b, 0], feet[a, 1] - feet[b, 1]) / taller
                found[n, 0], found[n, 2] = time_s[a] - time_s[first_a], max(found[n, 2], distance)
                found[n, 1] += (distance - found[n, 1]) / shared
                for axis in range(2):
                    found[n, 3 + axis] = (feet[a, axis] - feet[first_a, axis]) / taller
                    found[n, 5 + axis] = (feet[b, axis] - feet[first_b, axis]) / taller
    return found
