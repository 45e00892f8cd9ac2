import numpy as np
import pytest

from passerby.appearance.occupancy import hidden_cells
from passerby.appearance.regions import describe_regions, region_features, visible_estimators
from passerby.appearance.saliency import affinity, boost_weights
from passerby.link.thesis import gcast
from passerby.simulate import Scene, Walker

from helpers import track_scene


def test_algorithm_2_raises_only_what_support_and_bridges_vouch_for():
    # Figure 3.5: 3 → 7 is confident, and 1 walks beside both 2 and 6.
    early, late = np.array([3, 2, 2, 9]), np.array([7, 6, 7, 10])
    matrix = np.array([0.8, 0.2, 0.3, 0.1])
    refined = gcast.refine(
        early, late, matrix, np.array([0, 1, 3]), {6: {1, 7}, 7: {1, 6}}, {2: {1, 3}, 3: {1, 2}}, 0.5
    )
    assert refined == pytest.approx([0.8, ((0.2 + 0.8) / 2 + 0.9) / 2, 0.3, 0.1])


def test_boosting_weighs_the_estimator_that_tells_people_apart():
    random, labels = np.random.default_rng(0), np.repeat([1, -1], 100)
    responses = random.uniform(-1, 1, (200, 42))
    responses[:, 17] = 0.6 * labels + random.normal(0, 0.2, 200).clip(-0.4, 0.4)
    weights = boost_weights(responses, labels, np.ones(200), 10)
    assert weights.sum() == pytest.approx(1) and weights[17] > 0.8


def test_hidden_regions_do_not_count_against_a_match():
    patches = np.random.default_rng(0).integers(0, 120, (2, 64, 32, 3), np.uint8)
    patches[1, :32], patches[1, 34:] = patches[0, :32], 250
    patches[1, 32:34] = patches[0, 32:34]
    corners = np.array([[10.0, 10, 42, 74], [0, 42, 60, 150]])
    visible = visible_estimators(hidden_cells(np.zeros(2, int), corners, np.arange(2), np.arange(2), (200, 200)))
    assert visible[1].all() and visible[0].reshape(2, 7, 3).all(axis=(0, 2)).tolist() == [True] * 3 + [False] * 4
    one, other = region_features(describe_regions(patches))[:, None, None]
    weights = np.ones((1, 42))
    assert affinity(one, visible[None, 1:], other, visible[None, :1], weights) > 0.95
    assert affinity(one, visible[None, 1:], other, visible[None, 1:], weights) < 0.6


def test_groups_are_those_who_walk_together(monkeypatch):
    paths = [[(0, 100, 300), (4, 400, 300)], [(0, 140, 305), (4, 440, 305)], [(0, 600, 250), (4, 400, 250)]]
    found = []
    find = gcast.moving_groups

    def spy(tracklets, settings):
        found.append(find(tracklets, settings))
        return found[-1]

    monkeypatch.setattr(gcast, "moving_groups", spy)
    track_scene(Scene([Walker(path) for path in paths], 4, miss_rate=0, false_boxes_per_frame=0), False, method="gcast")
    assert found[-1] == ({0: {1}, 1: {0}},) * 2
