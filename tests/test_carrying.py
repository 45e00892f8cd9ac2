"""People whom the detector loses, and the frames between keyframes."""

import json
from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby.simulate import Scene, Walker

from helpers import scores

POSTURES = ["sitting", "bending", "lying"]


@pytest.fixture(scope="module")
def resting(tmp_path_factory):
    """For each posture, someone who takes it for 10 s, which is longer than motion alone can bridge."""
    scenes = {}
    for posture in POSTURES:
        postures = [(3, "standing"), (4, posture), (13, posture), (14, "standing")]
        walker = Walker([(0, 100, 300), (3, 300, 300), (14, 300, 300), (17, 500, 300)], postures=postures)
        scenes[posture] = Scene([walker], 17, fps=10), tmp_path_factory.mktemp(posture)
        scenes[posture][0].write(scenes[posture][1])
    return scenes


@pytest.mark.parametrize("method", ["auto", "hybrid"])
@pytest.mark.parametrize("posture", POSTURES)
def test_someone_who_is_not_upright_keeps_one_id(resting, posture, method):
    scene, folder = resting[posture]
    assert scene.detections.between(45, 125).score.max() < 0.71
    tracks = passerby.track(folder, detections="det", method=method, settings={"gallery.size": 0})
    down = tracks[(tracks.time_s > 4) & (tracks.time_s < 13)]
    assert set(tracks.id) == {1} and set(down.origin) <= {"carried", "extended"} and len(down) == 89
    assert np.abs(down.x + down.width / 2 - 300).max() < 40
    assert posture != "lying" or np.median(down.width / down.height) > 1.2


def test_without_carrying_they_are_lost(resting):
    tracks = passerby.track(
        resting["sitting"][1], detections="det", settings={"gallery.size": 0, "carry.enabled": False}
    )
    assert set(tracks.id) == {1, 2}


@pytest.mark.parametrize("method", ["auto", "hybrid"])
def test_a_newcomer_is_traced_back(tmp_path, method):
    scene = Scene([Walker([(0, 100, 300), (4, 400, 300)])], 4, miss_rate=0, false_boxes_per_frame=0)
    scene.write(tmp_path)
    lines = (tmp_path / "det/det.txt").read_text().splitlines()
    (tmp_path / "det/late.txt").write_text("\n".join(lines[20:35] + lines[60:]))
    first = [
        passerby.track(tmp_path, detections="late", method=method, settings={"carry.backward": backward})[:1]
        for backward in (True, False)
    ]
    assert first[0].frame[0] < 5 and first[1].frame[0] == 20
    assert first[0].corners[0] == pytest.approx(scene.truth.corners[first[0].frame[0]], abs=10)


def searched_frames(scene, folder, **options):
    """Tracks the scene with a detector that knows the truth, and gives the frames that it was asked about."""
    scene.write(folder)
    pictures, asked = [scene.picture(frame)[::8, ::8].astype(int) for frame in range(scene.frame_count)], []

    def detect(image):
        later = asked[-1] + 1 if asked else 0
        asked.append(later + int(np.argmin([np.abs(picture - image[::8, ::8]).sum() for picture in pictures[later:]])))
        rows = scene.truth[scene.truth.frame == asked[-1]]
        return rows.corners, np.full(len(rows), 0.9)

    return passerby.track(folder / "video.mp4", folder / "run", detector=detect, **options), asked


def test_flow_follows_a_zigzag_between_keyframes(tmp_path):
    scene = Scene([Walker([(t / 2, 300 + 25 * (t % 2), 300) for t in range(13)])], 6)
    scene = replace(scene, walkers=[*scene.walkers, Walker([(0, 50, 120), (6, 600, 120)])])
    errors = []
    for enabled in (True, False):
        tracks, _ = searched_frames(scene, tmp_path / str(enabled), detect_every=1, settings={"carry.enabled": enabled})
        own = tracks[tracks.y > 150]
        errors.append(np.abs(own.x - scene.truth[scene.truth.id == 1].x[own.frame]).mean())
    assert errors[0] < 4 < 10 < errors[1]


def test_the_detector_rests_until_someone_comes(tmp_path):
    scene = Scene([Walker([(8, -20, 300), (12, 300, 300)])], 12)
    tracks, _ = searched_frames(scene, tmp_path)
    keyframes = json.loads((tmp_path / "run/run.json").read_text())["keyframes"]
    assert 14 <= keyframes <= 26
    assert scores(scene, tracks)["Recall"] > 90
