import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from passerby import InputError, Tracks
from passerby.appearance.gabor import describe_gabor
from passerby.boosting.settings import TreeSettings
from passerby.boosting.smoothing import along_tracks, rows_to_look_at
from passerby.boosting.trees import TreeGrower, Trees
from passerby.boosting.voting import boost_fused
from passerby.pipelines.classify import BandFeatures, ConfidenceFusion, TreeFusion

SEEDS = st.integers(0, 2**32 - 1)


def two_bands(count, noise, seed=0):
    """Four classes, of which each band of three features tells one bit."""
    random, labels = np.random.default_rng(seed), np.arange(count) % 4
    return np.repeat(np.c_[labels // 2, labels % 2], 3, axis=1) + random.normal(0, noise, (count, 6)), labels


@pytest.mark.parametrize(
    "estimator", [TreeFusion(rounds=5), ConfidenceFusion(rounds=5), BandFeatures("gabor")], ids=repr
)
def test_scikit_learn_accepts_the_estimators(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_grid_search_over_a_pipeline_finds_the_better_setting():
    labels = np.arange(16) % 4
    crops = np.ones((16, 2, 8, 8)) + np.c_[labels // 2, labels % 2][..., None, None]
    pipeline = make_pipeline(BandFeatures("gabor"), TreeFusion(rounds=1))
    search = GridSearchCV(pipeline, {"treefusion__depth": [1, 2]}, cv=2).fit(crops, labels)
    assert search.best_params_ == {"treefusion__depth": 2} and search.best_score_ > 0.7


@given(SEEDS, st.integers(2, 5))
def test_a_split_is_the_one_that_scikit_learn_finds(seed, count):
    random = np.random.default_rng(seed)
    samples, labels, weights = random.integers(0, 9, (60, 4)) * 1.0, random.integers(0, count, 60), random.random(60)
    tree, said = TreeGrower(samples, labels, count, 1, 64).grow(weights)
    theirs = DecisionTreeClassifier(max_depth=1).fit(samples, labels, weights)
    assert (tree.feature[0], tree.threshold[0]) == (theirs.tree_.feature[0], theirs.tree_.threshold[0])
    assert said.tolist() == tree.classes(samples).tolist() == theirs.predict(samples).tolist()


def test_samme_is_that_of_scikit_learn_when_no_value_shares_a_bin():
    samples, labels = two_bands(200, 0.8)
    ours = TreeFusion(1, "late", rounds=10, depth=2, bins=256, energy=1).fit(samples, labels)
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=10, random_state=0)
    theirs.fit(samples, labels)
    assert ours.arrays_["votes"][:, 0] == pytest.approx(9 / 4 * theirs.estimator_weights_)
    assert ours.predict(samples).tolist() == theirs.predict(samples).tolist()


def test_a_round_follows_the_equations_of_the_paper():
    class Scripted:
        def __init__(self, said):
            self.said = np.array(said)

        def grow(self, weights):
            self.weights = weights
            return Trees(*np.zeros((3, 1))), self.said

    # Of six samples in three classes, the first band gets two wrong, and the second one of those two.
    growers = Scripted([1, 2, 2, 0, 1, 2]), Scripted([1, 1, 2, 0, 1, 2])
    _, votes = boost_fused(growers, np.arange(6) % 3, 3, TreeSettings(rounds=2))
    beta, alpha = np.log([4, 10]) / np.log(40), 4 / 3 * np.log(10)
    margins = np.array([-0.75, beta @ [-0.75, 1.5], 1.5, 1.5, 1.5, 1.5])
    weights = np.array([4, 2, 1, 1, 1, 1]) * np.exp(-alpha * margins / 3)
    assert votes[0] == pytest.approx(alpha * beta)
    assert growers[0].weights == pytest.approx(weights / weights.sum()) == growers[1].weights


@settings(max_examples=25)
@given(SEEDS, st.integers(2, 4), st.lists(st.sampled_from(["perfect", "constant", "noise"]), min_size=1, max_size=3))
def test_perfect_and_useless_bands_give_proper_probabilities(seed, count, kinds):
    labels = np.arange(6 * count) % count
    columns = {"perfect": labels, "constant": 0 * labels, "noise": np.random.default_rng(seed).random(len(labels))}
    samples = np.column_stack([columns[kind] for kind in kinds]).astype(float)
    for classifier in (
        TreeFusion(len(kinds), rounds=30),
        TreeFusion(len(kinds), "late", 5),
        ConfidenceFusion(len(kinds), 20),
    ):
        chances = classifier.fit(samples, labels).predict_proba(np.vstack([samples, np.nan * samples[:1]]))
        assert chances.sum(axis=1) == pytest.approx(1) and chances.min() >= 0
        assert "perfect" not in kinds or count > 2 or classifier.score(samples, labels) == 1


@pytest.mark.parametrize("classifier", [TreeFusion(2, rounds=30), ConfidenceFusion(2)], ids=repr)
def test_fusion_uses_both_bands_and_survives_the_loss_of_one(classifier):
    samples, labels = two_bands(400, 0.3, seed=1)
    assert classifier.fit(*two_bands(400, 0.3)).score(samples, labels) > 0.9
    samples[:, 4] = np.nan
    assert np.mean(classifier.predict(samples) // 2 == labels // 2) > 0.9


def test_boosting_stops_early_on_noise():
    samples = np.random.default_rng(0).normal(size=(100, 60))
    assert len(list(ConfidenceFusion(2).fit(samples, np.arange(100) % 2).staged_predict_proba(samples))) < 5


@pytest.mark.parametrize("change", [{"depth": 40}, {"bands": 4}, {"bands": 0}, {"bands": [2, 2]}, {"fusion": "early"}])
def test_a_bad_parameter_is_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        TreeFusion(**change).fit(*two_bands(8, 0.1))


@given(st.integers(0, 7), st.integers(0, 1))
def test_a_grating_excites_its_own_wavelet_and_brightness_only_the_dc_term(orientation, band):
    y, x = np.mgrid[:32, :32]
    angle, cycles = orientation * np.pi / 8, 0.34 / 2 ** (1.5 * band)
    grating = np.cos(2 * np.pi * cycles * (x * np.cos(angle) + y * np.sin(angle)))
    dim, bright = describe_gabor(np.array([grating, grating + 50])).reshape(2, 25, 8, 8)
    assert dim[:, 3:5, 3:5].mean(axis=(1, 2)).argmax() == 8 * band + orientation
    assert bright[:24] == pytest.approx(dim[:24], abs=1e-3) and bright[24] == pytest.approx(50, abs=0.5)


@given(SEEDS, st.sampled_from([0, 0.3, 5]), st.sampled_from([0, 1, 100]))
def test_smoothing_keeps_to_its_own_track(seed, every_s, reach_s):
    random = np.random.default_rng(seed)
    frame, ids = np.nonzero(random.random((30, 3)) < 0.6)
    origin = random.choice(["detected", "filled"], len(ids))
    tracks = Tracks(frame, frame / 10, ids + 1, np.zeros((len(ids), 4)), 1.0 * ids, origin, origin)
    looked = rows_to_look_at(tracks, every_s)
    assert along_tracks(tracks, looked, np.eye(3)[ids[looked]], reach_s) == pytest.approx(np.eye(3)[ids])
