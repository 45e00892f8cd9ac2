"""Small scenes and comparisons that several tests use."""

import numpy as np

import passerby
from passerby import Tracker, Tracks


def feed(tracker, scene, frames, pictures=True):
    """The final rows that these frames of a scene bring."""
    parts = [Tracks.empty()]
    for frame in frames:
        found, picture = scene.detections.between(frame, frame), scene.picture(frame) if pictures else None
        parts.append(tracker.update(found.corners, found.score, time_s=frame / scene.fps, frame=picture))
    return Tracks.join(parts)


def track_scene(scene, pictures=True, delay_s=120, **options):
    tracker = Tracker(delay_s, size=scene.size, **options)
    return Tracks.join([feed(tracker, scene, range(scene.frame_count), pictures), tracker.flush()])


def scores(scene, tracks):
    return passerby.eval(scene.truth, tracks)["ALL"]


def ids_of(walker, scene, tracks):
    """The ids that lie on one of the scene's walkers, counted from 0."""
    own = scene.truth[scene.truth.id == walker + 1]
    rows = tracks[np.isin(tracks.frame, own.frame)]
    true = own[np.searchsorted(own.frame, rows.frame)]
    ids, counts = np.unique(
        rows.id[np.abs(rows.corners - true.corners).max(axis=1) < 0.08 * true.height], return_counts=True
    )
    return set(ids[counts > 10].tolist())


def assert_same_rows(one, other):
    assert len(one) > 0
    for name, column in one.columns().items():
        np.testing.assert_array_equal(column, getattr(other, name), name)


def walking_boxes(frames=40, people=2):
    """Rows of frame, x, y, width, height, score, with frames from 0."""
    return [(t, 100.5 + 3 * t, 50.25 + 200 * k, 40.0, 100.0, 0.9) for t in range(frames) for k in range(people)]
