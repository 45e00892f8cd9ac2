"""Who walks with whom: start and end groups (Wang, 3.7), and dependent trajectories (§4.6)."""

import math
from collections import defaultdict

import numpy as np

from passerby import boxes
from passerby.link.settings import ThesisSettings
from passerby.link.thesis.tracklets import Tracklets
from passerby.link.together import Together, Walks

Companions = dict[int, set[int]]
"""For each tracklet that has any, the others that move with it."""

# The least time together (20, 10 and 5 frames at 25 a second), and the widest angle between headings.
_DEPENDENCY_MODELS = {"A": (0.8, math.pi / 6), "B": (0.4, math.pi / 5), "C": (0.2, math.pi / 4)}
_LEAST_TOGETHER_S = 0.3


def moving_groups(tracklets: Tracklets, settings: ThesisSettings) -> tuple[Companions, Companions]:
    """Each tracklet's start group and end group, without itself."""
    walks, groups = _walks(tracklets), []
    pairs = walks.neighbours()
    for ends in (tracklets.starts, tracklets.ends):
        met = walks.together(pairs, ends.time_s - settings.end_part_s, ends.time_s + settings.end_part_s)
        alike = np.linalg.norm(met.own_move - met.other_move, axis=1) < settings.group_heights_per_s * met.seconds
        close = met.most_distance < settings.group_reach_heights
        groups.append(_companions(met[(met.seconds > _LEAST_TOGETHER_S) & close & alike]))
    return groups[0], groups[1]


def dependent_trajectories(tracklets: Tracklets, settings: ThesisSettings) -> Companions:
    walks = _walks(tracklets)
    met = walks.together(walks.neighbours(), tracklets.starts.time_s, tracklets.ends.time_s)
    return _companions(met[met.move_alike(*_DEPENDENCY_MODELS[settings.dependency_model])])


def _walks(tracklets: Tracklets) -> Walks:
    batch = tracklets.batch
    feet, steady_feet = boxes.feet(batch.corners), boxes.feet(batch.steady)
    return Walks(tracklets.chains, batch.tick, batch.time_s, feet, steady_feet, boxes.heights(batch.corners))


def _companions(met: Together) -> Companions:
    found = defaultdict(set)
    for one, other in zip(met.one.tolist(), met.other.tolist(), strict=True):
        found[one].add(other)
    return dict(found)
