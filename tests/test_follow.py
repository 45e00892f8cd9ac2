import json

import cv2
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import eigh

import passerby
from passerby import Follower, InputError
from passerby.appearance import manifold
from passerby.appearance.covariance import patch_covariance, pixel_features
from passerby.io.video_writer import write_video
from passerby.simulate import Scene, Walker
from passerby.single.particles import Particles

from helpers import assert_same_rows

METHODS = ["auto", "constellation", "covariance"]


def box_of(scene, walker, frame):
    row = scene.truth[(scene.truth.id == walker) & (scene.truth.frame == frame)]
    return row.x[0], row.y[0], row.width[0], row.height[0]


def centre(box):
    return np.add(box[:2], np.divide(box[2:], 2))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_follows_two_targets_repeatably(scene, sequence, method):
    targets = [box_of(scene, walker, 20) for walker in (1, 6)]
    tracks = passerby.follow(sequence, targets, start=1, end=3, method=method)
    assert tracks.frame.tolist() == np.repeat(np.arange(20, 60), 2).tolist() and not tracks.lost.any()
    assert (tracks.corners[-2:, :2] + tracks.corners[-2:, 2:]) / 2 == pytest.approx(
        np.array([centre(box_of(scene, walker, 59)) for walker in (1, 6)]), abs=12
    )
    alone = passerby.follow(sequence, targets[0], start=1, end=3, method=method)
    assert_same_rows(alone, tracks[tracks.id == 1])


@pytest.mark.parametrize("thermal", [False, True])
def test_a_hidden_target_is_lost_and_found_again(thermal):
    scene = Scene([Walker([(0, 100, 280), (6, 560, 280)], (250, 220, 60))], 6, occluders=[(260, 120, 400, 300)])

    def picture(frame):
        image = scene.picture(frame)
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.uint16) + 29_000 if thermal else image

    follower = Follower()
    follower.init(picture(0), box_of(scene, 1, 0))
    in_sight = [follower.update(picture(frame))[0] for frame in range(1, 120)]
    assert all(in_sight[:30]) and not any(in_sight[52:68]) and all(in_sight[95:])
    assert centre(follower.box) == pytest.approx(centre(box_of(scene, 1, 119)), abs=6)


@settings(max_examples=36)
@given(st.integers(0, 1000), st.sampled_from(METHODS), st.sampled_from([0.1, 1, 9, 300]), st.sampled_from([0.1, 2, 30]))
def test_odd_targets_never_give_nan(seed, method, width, height):
    random, follower = np.random.default_rng(seed), Follower(method)
    pictures = [
        np.full((40, 50, 3), random.choice([0, 128, 255]), np.uint8),
        random.integers(0, 256, (40, 50, 3), np.uint8),
    ]
    follower.init(pictures[seed % 2], (*random.uniform(0, (49.9, 39.9)), width, height))
    for _ in range(7):
        seen, box = follower.update(np.roll(pictures[random.integers(2)], random.integers(30), axis=1))
        assert isinstance(seen, bool) and min(box[2:]) > 0 and 0 <= follower.confidence <= 1


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ("700,10,20,20", "outside the picture"),
        ("10,10,0,20", "no area"),
        ("1,2,3", "not a box"),
        ("a,b,c,nan", "not a box"),
    ],
)
def test_a_bad_box_is_one_line(command, sequence, box, message):
    assert message in command("follow", sequence, "--box", box)[0]


def test_update_needs_init():
    with pytest.raises(InputError, match="call init"):
        Follower().update(np.zeros((9, 9), np.uint8))


def test_follow_and_then_eval(command, scene, tmp_path):
    (tmp_path / "walk").mkdir()
    write_video(tmp_path / "walk/video.mp4", ((k / 20, scene.picture(k)) for k in range(40)), scene.size, 20)
    truth = np.array([box_of(scene, 1, frame) for frame in range(40)])
    np.savetxt(tmp_path / "walk/groundtruth_rect.txt", truth + np.array([1, 1, 0, 0]), "%.2f", "\t")
    assert command("follow", "walk", "--box", ",".join(map(str, truth[0])), "--video")[0] == 0
    assert pl.read_csv("runs/walk/tracks.csv")["lost"].to_list() == [False] * 40
    scores = json.loads(command("eval", "walk", "runs/walk", "--json")[1])["walk"]
    assert scores["AUC"] > 85 and scores["Success"] == scores["Precision"] == 100

    np.savetxt(tmp_path / "shifted.txt", (truth + np.array([13, 6, 0, 0]))[:30], "%.2f", ",")
    shifted = passerby.eval("walk", "shifted.txt")["ALL"]
    assert (shifted["Centre"], shifted["Corner"], shifted["Precision"]) == pytest.approx((13, 13, 75), abs=0.01)
    assert shifted["Bhattacharyya"] > scores["Bhattacharyya"] > 0 and shifted["Geodesic"] > scores["Geodesic"] > 0


@given(st.integers(0, 1000))
def test_the_geometry_of_covariances(seed):
    random = np.random.default_rng(seed)
    p, q = (np.cov(random.normal(size=(5, 30))) for _ in range(2))
    mix = random.normal(size=(5, 5)) + 4 * np.eye(5)
    distance = manifold.affine_invariant_distance(p, q)
    assert distance == pytest.approx(np.linalg.norm(np.log(eigh(q, p)[0])))
    assert manifold.affine_invariant_distance(mix @ p @ mix.T, mix @ q @ mix.T) == pytest.approx(distance)
    assert manifold.affine_invariant_exp(p, manifold.affine_invariant_log(p, q)) == pytest.approx(q)
    whole = manifold.log_euclidean_distance(p, q)
    between = manifold.log_euclidean_geodesic(p, q, 0.4)
    assert manifold.log_euclidean_distance(np.array([p, q]), between) == pytest.approx([0.4 * whole, 0.6 * whole])


def test_a_region_covariance_is_that_of_its_pixels():
    patch = np.random.default_rng(0).integers(0, 256, (64, 32, 3), np.uint8)
    rows, columns = np.indices((64, 32))
    expected = np.cov(np.dstack([columns, rows, pixel_features(patch)]).reshape(-1, 11).T)
    assert patch_covariance(patch) == pytest.approx(expected, rel=0.02, abs=0.02)


def test_particles_survive_a_likelihood_that_would_underflow():
    particles = Particles(np.zeros(1), 500, np.random.default_rng(0))
    particles.walk(np.ones(1))
    particles.weigh(-1e4 - 50 * (particles.states[:, 0] - 1) ** 2)
    particles.resample()
    assert particles.states.mean() == pytest.approx(1, abs=0.05)
