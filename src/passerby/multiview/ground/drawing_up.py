"""A view's rows under the shared identities. Where the view misses someone whom the scene has, they are projected."""

import numpy as np

from passerby import boxes
from passerby.multiview import camera as cam
from passerby.multiview.ground.association import Paths
from passerby.multiview.settings import GroundSettings
from passerby.multiview.views import View
from passerby.tables import Array, runs
from passerby.tracks import FILLED, PROJECTED, Tracks

_SURE_GAP_S = 3.0
_HABIT_S = 1.0
"""How long the gap between a person's box and their projection lasts."""


def locate(paths: Paths, person: Array, time_s: Array, tick_s: float) -> tuple[Array, Array]:
    """Where those people are at those times, and whether that is known."""
    origin_s = min(paths.time_s.min(), time_s.min(initial=np.inf))
    span_s = max(paths.time_s.max(), time_s.max(initial=-np.inf)) - origin_s + 4 * (_SURE_GAP_S + tick_s)
    clock, asked = paths.person * span_s + paths.time_s, person * span_s + time_s
    late = np.searchsorted(clock, asked).clip(max=len(clock) - 1)
    early = np.maximum(late - 1, 0)
    within = (clock[early] <= asked) & (asked <= clock[late]) & (clock[late] - clock[early] <= _SURE_GAP_S + tick_s)
    nearest = np.where(asked - clock[early] < clock[late] - asked, early, late)
    between = np.column_stack([np.interp(asked, clock, axis) for axis in paths.place.T])
    place = np.where(within[:, None], between, paths.place[nearest])
    return place, within | (np.abs(clock[nearest] - asked) <= 0.6 * tick_s)


def view_rows(
    view: View, camera: Array, dealt: tuple[Array, Array], paths: Paths, tick_s: float, settings: GroundSettings
) -> Tracks:
    """In order of frame and id. `dealt` has the rows of the boxes that were at a tick, and their people."""
    if not dealt[1].any():
        return Tracks.empty()
    nearest, away_s = view.nearest_in_track(dealt[0])
    person = dealt[1][nearest] * (away_s <= tick_s)
    rows = np.flatnonzero(person)
    rows = rows[np.argsort(away_s[rows], kind="stable")]
    frames = view.frames.frame[-1] + 1
    rows = rows[np.unique(person[rows] * frames + view.boxes.frame[rows], return_index=True)[1]]
    seen = view.boxes[rows]
    own = Tracks(seen.frame, seen.time_s, person[rows], seen.drawn, seen.score, seen.label, seen.origin)
    whole = view.cut_spread[rows].sum(axis=1) == 0
    tracks = Tracks.join([own, _projected(view, camera, own, whole, paths, tick_s, settings)]) if settings.fill else own
    return tracks[np.lexsort((tracks.id, tracks.frame))]


def _projected(
    view: View, camera: Array, own: Tracks, whole: Array, paths: Paths, tick_s: float, settings: GroundSettings
) -> Tracks:
    """`own` is in order of person and time."""
    clock_s, (people, first) = view.frames.time_s, np.unique(own.id, return_index=True)
    last = np.append(first[1:], len(own)) - 1
    # Only near the view's own sightings of them, and never through a long absence from the scene.
    begin = np.searchsorted(clock_s, np.append(own.time_s[first] - settings.reach_s, own.time_s + 1e-6))
    until_s = np.append(own.time_s[1:] - 1e-6, 0.0)
    until_s[last] = own.time_s[last] + settings.reach_s
    end = np.searchsorted(clock_s, np.append(own.time_s[first] - 1e-6, until_s))
    ticks, person = runs(begin, end - begin), np.repeat(np.append(people, own.id), end - begin)

    def axis_of(person: Array, time_s: Array) -> tuple[Array, Array]:
        place, known = locate(paths, person, cam.scene_time(camera, time_s), tick_s)
        points = np.column_stack([place, np.full(len(place), cam.MEAN_HEIGHT_M)])
        return cam.project_people(camera, points)[0], known & cam.sees(camera, points)

    axis, shown = axis_of(person, clock_s[ticks])
    axis, ticks, person = axis[shown], ticks[shown], person[shown]
    expected = axis_of(own.id, own.time_s)[0]
    habit = (own.corners - expected[:, [0, 2, 0, 1]]) / np.maximum(expected[:, 1] - expected[:, 2], 1)[:, None]
    whose, weight = np.searchsorted(people, own.id), whole + 1e-3
    usual = np.add.reduceat(habit * weight[:, None], first) / np.bincount(whose, weight)[:, None]
    span_s = 100 * _HABIT_S + 2 * np.ptp(clock_s)
    known, asked = own.id * span_s + own.time_s, person * span_s + clock_s[ticks]
    late = np.searchsorted(known, asked).clip(max=len(known) - 1)
    sides = np.column_stack([np.maximum(late - 1, 0), late])
    away_s = np.abs(known[sides] - asked[:, None])
    pull = (0.05 + 0.95 * whole[sides]) * np.exp(-away_s / _HABIT_S) / (away_s + 0.05)
    habit = (pull[..., None] * habit[sides]).sum(axis=1) + usual[np.searchsorted(people, person)]
    corners = axis[:, [0, 2, 0, 1]] + (axis[:, 1] - axis[:, 2])[:, None] * habit / (pull.sum(axis=1) + 1)[:, None]
    bounds = np.tile(view.size, 2)
    if np.mean((view.boxes.corners < -0.02 * bounds) | (view.boxes.corners > 1.02 * bounds)) < 1e-3:
        corners = corners.clip(0, bounds)  # as this detector does
    origin = np.where(away_s.max(axis=1) < 2 * tick_s, FILLED, PROJECTED)
    labels = np.full(len(ticks), own.label[0])
    rows = Tracks(view.frames.frame[ticks], clock_s[ticks], person, corners, np.zeros(len(ticks)), labels, origin)
    return rows[(boxes.widths(corners) > 1) & (boxes.heights(corners) > 1)]
