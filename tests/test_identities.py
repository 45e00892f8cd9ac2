"""What the default method promises about who is who."""

from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby import Tracker, Tracks
from passerby.simulate import Scene, Walker, crowd

from helpers import feed, ids_of, scores, track_scene

RED, STRANGER = (
    {"shirt": (205, 55, 50), "trousers": (45, 50, 80)},
    {"shirt": (60, 170, 170), "trousers": (210, 200, 170)},
)


def with_bystanders(walkers, seconds, **options):
    colours = [((240, 200, 60), (50, 50, 55)), ((50, 110, 200), (120, 90, 60)), ((40, 40, 45), (160, 160, 170))]
    others = [
        Walker([(t, 100 + 180 * k + 60 * np.sin(t / 3 + k), 110) for t in range(int(seconds) + 2)], *colour)
        for k, colour in enumerate(colours)
    ]
    return Scene([*walkers, *others], seconds, fps=10, **options)


@pytest.mark.parametrize("reentry", [True, False])
@pytest.mark.parametrize("hidden_s", [2, 10, 60])
def test_someone_hidden_keeps_their_id(hidden_s, reentry):
    path = [(0, 60, 280), (5, 320, 280), (3.5 + hidden_s, 320, 280), (8.5 + hidden_s, 580, 280)]
    scene = with_bystanders([Walker(path, **RED)], 8 + hidden_s, occluders=[(275, 150, 365, 300)])
    assert len(ids_of(0, scene, track_scene(scene, delay_s=8, reentry=reentry))) == 1


@pytest.mark.parametrize("away_s", [3, 30])
@pytest.mark.parametrize(
    ("looks", "reentry", "same"), [(RED, True, True), (RED, False, False), (STRANGER, True, False)]
)
def test_who_enters_where_someone_left(looks, reentry, same, away_s):
    leaving, entering = [(0, 330, 300), (5, 645, 300)], [(5 + away_s, 645, 300), (10 + away_s, 330, 300)]
    scene = with_bystanders([Walker(leaving, **RED), Walker(entering, **looks)], 10 + away_s)
    tracks = track_scene(scene, reentry=reentry)
    before, after = ids_of(0, scene, tracks), ids_of(1, scene, tracks)
    assert len(before) == len(after) == 1 and (before == after) == same


def test_the_gallery_is_bounded():
    random = np.random.default_rng(0)
    walkers = [
        Walker([(2 * k, 50, 300), (2 * k + 3, 590, 300)], tuple(random.integers(256, size=3).tolist()))
        for k in range(12)
    ]
    scene, tracker = Scene(walkers, 26, fps=10), Tracker(2, reentry=False, settings={"gallery.size": 3})
    assert len(set(feed(tracker, scene, range(scene.frame_count)).id)) > 8
    assert len(tracker._window.gallery) == 3


@pytest.mark.parametrize("method", ["auto", "gcast"])
def test_no_link_across_a_cut_rests_on_motion(method):
    first = Scene([Walker([(0, 100, 300), (6, 500, 300)], **RED)], 6)
    second = replace(first, walkers=[Walker([(0, 100, 300), (6, 500, 300)], **STRANGER)])
    backdrop = np.random.default_rng(0).integers(0, 120, (9, 16, 1), np.uint8).repeat(40, 0).repeat(40, 1)
    tracker = Tracker(60, method=method)
    feed(tracker, first, range(60))
    for frame in range(60, 120):
        found = second.detections.between(frame, frame)
        tracker.update(found.corners, found.score, time_s=frame / 20, frame=second.picture(frame) // 2 + backdrop)
    tracks = tracker.flush()
    assert set(tracks.id[tracks.frame < 60]) == {1} and set(tracks.id[tracks.frame >= 60]) == {2}


@pytest.mark.parametrize(
    "kept", [np.arange(500), np.arange(0, 500, 5), np.unique(np.random.default_rng(0).integers(500, size=200))]
)
def test_the_same_settings_serve_at_any_frame_rate(kept):
    scene, tracker = crowd(12, 20), Tracker(60)
    feed(tracker, scene, kept.tolist(), pictures=False)
    tracks, truth = tracker.flush(), scene.truth[np.isin(scene.truth.frame, kept)]
    assert passerby.eval(truth, replace(tracks, frame=kept[tracks.frame]))["ALL"]["IDF1"] > 90


@pytest.mark.parametrize(
    "restate", [lambda p: 100 * p, lambda p: 1 / (1 + (1 / p - 1) / 50), lambda p: np.log(p / (1 - p))]
)
def test_scores_may_be_on_any_scale(scene, restate):
    tracker = Tracker(60, size=scene.size)
    for frame in range(scene.frame_count):
        found = scene.detections.between(frame, frame)
        tracker.update(found.corners, restate(found.score), time_s=frame / scene.fps)
    result = scores(scene, tracker.flush())
    assert result["IDF1"] > 97 and result["IDs"] == 8


def test_weak_boxes_continue_a_track_but_start_none():
    tracker, parts = Tracker(60), []
    for frame in range(100):
        corners = [[100 + frame, 100, 140 + frame, 200], [400, 100, 440, 200], [400, 300, 440, 400]]
        parts.append(tracker.update(corners, [0.3 if 40 <= frame < 70 else 0.9, 0.3, 0.9], time_s=frame / 20))
    tracks = Tracks.join([*parts, tracker.flush()])
    assert set(tracks.id) == {1, 2} and len(tracks) == 200 and set(tracks.origin) == {"detected"}
