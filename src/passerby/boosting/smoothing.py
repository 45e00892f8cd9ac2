"""When to look at a track, and how its looks become a label for each of its rows."""

import numpy as np

from passerby.tables import Array
from passerby.tracks import FILLED, Tracks


def rows_to_look_at(tracks: Tracks, every_s: float) -> Array:
    """In frame order, a row of each track in each stretch of time. A filled row's person is hidden, so is left out."""
    seen = tracks.origin != FILLED
    rows = np.flatnonzero(seen | ~np.isin(tracks.id, tracks.id[seen]))
    stretch = tracks.time_s[rows] // every_s if every_s else tracks.frame[rows]
    return rows[np.sort(np.unique(np.column_stack([tracks.id[rows], stretch]), axis=0, return_index=True)[1])]


def along_tracks(tracks: Tracks, looked: Array, chances: Array, reach_s: float) -> Array:
    """Each row's probabilities: the mean of its track's looks within `reach_s`, interpolated between the looks."""
    look_of = np.full(len(tracks), -1)
    look_of[looked] = np.arange(len(looked))
    smooth, order = np.empty((len(tracks), chances.shape[1])), np.argsort(tracks.id, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(tracks.id[order])) + 1):
        looks = look_of[rows][look_of[rows] >= 0]
        times = tracks.time_s[looked[looks]]
        first, last = np.searchsorted(times, times - reach_s), np.searchsorted(times, times + reach_s, "right")
        sums = np.pad(chances[looks].cumsum(axis=0), [(1, 0), (0, 0)])
        means = (sums[last] - sums[first]) / (last - first)[:, None]
        smooth[rows] = np.column_stack([np.interp(tracks.time_s[rows], times, column) for column in means.T])
    return smooth
