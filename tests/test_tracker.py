from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby import InputError, Tracker, Tracks
from passerby.simulate import crowd

from helpers import assert_same_rows, feed, scores, track_scene

METHODS = ["auto", "gcast", "bqpt"]
BOX = [[10, 10, 50, 110]]


@pytest.mark.parametrize("pictures", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_each_method_keeps_everyone_on_the_plaza(scene, method, pictures):
    result = scores(scene, track_scene(scene, pictures, method=method))
    assert result["IDF1"] > (97 if method == "auto" else 90)
    assert result["IDSW"] <= (0 if method == "auto" else 2)


@pytest.mark.parametrize("delay_s", [0, 0.5, 2])
def test_rows_come_once_in_order_and_within_the_delay(scene, delay_s):
    tracker, parts = Tracker(delay_s, size=scene.size), []
    for frame in range(scene.frame_count):
        parts.append(feed(tracker, scene, [frame], pictures=False))
        assert (frame / scene.fps - parts[-1].time_s <= delay_s + 1e-6).all()
    tracks = Tracks.join([*parts, tracker.flush()])
    assert (np.diff(tracks.frame * 1000 + tracks.id) > 0).all()
    assert scores(scene, tracks)["IDF1"] > 80


@pytest.mark.parametrize("method", METHODS)
def test_saved_and_restored_it_gives_the_same_rows(scene, method, tmp_path):
    tracker = Tracker(2.0, method=method)
    first = feed(tracker, scene, range(131))
    tracker.provisional()
    tracker.save(tmp_path / "state")
    restored = Tracker.load(tmp_path / "state")
    rest = feed(restored, scene, range(131, scene.frame_count))
    assert_same_rows(Tracks.join([first, rest, restored.flush()]), track_scene(scene, delay_s=2.0, method=method))


def test_a_state_of_format_1_opens(scene):
    tracker = Tracker.load(Path(__file__).parent / "fixtures/tracker-format-1.npz")
    tracks = Tracks.join([feed(tracker, scene, range(60, 90)), tracker.flush()])
    assert {1, 2, 3, 4} <= set(tracks.id[tracks.frame == 80])


def test_provisional_boxes_are_those_of_the_newest_frame(scene):
    tracker = Tracker(5.0)
    assert len(tracker.provisional()) == len(feed(tracker, scene, range(15))) == 0
    assert set(tracker.provisional().frame) == {14}
    assert 3 <= len(tracker.provisional()) <= 4


def test_the_window_does_not_grow_with_the_video():
    scene, tracker, sizes = crowd(4, 200), Tracker(10.0), []
    for first in range(0, scene.frame_count, 1000):
        feed(tracker, scene, range(first, first + 1000), pictures=False)
        sizes.append(len(tracker._window.detections))
    assert max(sizes[1:]) < 1.2 * sizes[0]


def test_frames_without_a_detector_are_filled_in():
    tracker = Tracker(10)
    for frame in range(41):
        tracker.update(None if frame % 4 else np.add(BOX, [2 * frame, 0] * 2), [0.9], time_s=frame / 20)
    tracks = tracker.flush()
    assert tracks.origin.tolist() == ["filled" if frame % 4 else "detected" for frame in range(41)]
    assert tracks.x == pytest.approx(10 + 2 * tracks.frame, abs=1)


@pytest.mark.parametrize("method", METHODS)
def test_classes_never_link(method):
    tracker = Tracker(10, method=method)
    for frame in range(60):
        tracker.update(BOX, [0.9], time_s=frame / 20, classes=["person" if frame < 30 else "dog"])
    tracks = tracker.flush()
    assert set(zip(tracks.id.tolist(), tracks.label.tolist(), strict=True)) == {(1, "person"), (2, "dog")}


def test_embeddings_tell_apart_two_who_swap_places_unseen():
    random, tracker = np.random.default_rng(0), Tracker(60, size=(640, 480))
    people, places = random.normal(size=(4, 16)), np.array([[x, 100, x + 40, 200] for x in (200, 245, 400, 500)])
    for frame in range(300):
        who = [2, 3] if 120 <= frame < 170 else [0, 1, 2, 3] if frame < 120 else [1, 0, 2, 3]
        looks = people[who] + random.normal(0, 0.2, (len(who), 16))
        tracker.update(places[-len(who) :] + random.normal(0, 1, (len(who), 4)), time_s=frame / 20, embeddings=looks)
    tracks = tracker.flush()
    assert tracks.x[tracks.id == 1][[0, -1]] == pytest.approx([200, 245], abs=4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"boxes": [1, 2, 3, 4]}, r"shape \(4,\); expected \(n, 4\)"),
        ({"boxes": [[1, 2, np.nan, 4]]}, "NaN"),
        ({"boxes": [[50, 10, 10, 110]]}, "negative width"),
        ({"boxes": BOX, "scores": [1, 1]}, r"expected \(1,\)"),
        ({"boxes": BOX, "time_s": 0}, "seconds that rise"),
        ({"boxes": BOX, "time_s": np.nan}, "seconds that rise"),
        ({"boxes": BOX, "frame": np.zeros((3, 48, 64))}, "picture has shape"),
        ({"boxes": BOX, "embeddings": [[1, 2]]}, "earlier frames had embeddings of length 3"),
        ({"boxes": BOX * 5001}, "over the limit"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(arguments, message):
    tracker = Tracker()
    tracker.update(BOX, time_s=0, embeddings=[[1, 2, 3]])
    with pytest.raises(InputError, match=message):
        tracker.update(**{"time_s": 0.1} | arguments)
    tracker.update(BOX, time_s=0.1, embeddings=[[1, 2, 3]])
    assert tracker.flush().frame.tolist() == [0, 1]


@settings(max_examples=45)
@given(st.integers(0, 10_000), st.sampled_from(METHODS), st.sampled_from([0, 0.3, 100]), st.booleans())
def test_any_boxes_give_a_well_formed_table(seed, method, delay_s, pictures):
    random, tracker, parts, time_s = np.random.default_rng(seed), Tracker(delay_s, method=method), [], 0.0
    places, scale = random.uniform(-20, 60, (5, 2)), random.choice([1, 100])
    sizes, picture = random.choice([0, 0.5, 20, 40, 900], (5, 2)), random.integers(0, 9000, (48, 64), np.uint16)
    for _ in range(random.integers(1, 30)):
        places += random.normal(0, 2, places.shape)
        time_s += random.choice([1e-3, 0.04, 0.04, 0.04, 0.5, 30], p=[0.05, 0.3, 0.3, 0.28, 0.05, 0.02])
        corners = np.hstack([places, places + sizes])[random.random(5) < 0.8] if random.random() < 0.9 else None
        score = None if corners is None else scale * random.random(len(corners)) ** 0.2
        parts.append(tracker.update(corners, score, time_s=time_s, frame=picture if pictures else None))
    tracks = Tracks.join([*parts, tracker.flush()])
    assert np.isfinite(tracks.corners).all() and (tracks.width > 0).all() and (tracks.height > 0).all()
    assert (np.diff(tracks.frame * 1000 + tracks.id) > 0).all()
    assert set(tracks.id) == set(range(1, len(set(tracks.id)) + 1))
