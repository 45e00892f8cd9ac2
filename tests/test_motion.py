import cv2
import numba
import numpy as np
import pytest
from scipy.stats import multivariate_normal

from passerby.link.chains import reverse
from passerby.matching import NONE
from passerby.motion import kalman, smoothing
from passerby.motion.camera import camera_step, reduce
from passerby.motion.drift import Drift, fit_drift, from_channels
from passerby.motion.sway import shared_shift

NOBODY = np.empty((0, 4))


def covariance(drift, channel, times):
    """Of one channel's measurements, with a nearly flat prior on where it starts."""
    walk, speed, pose, noise, speed_s, pose_s = (
        getattr(drift, name)[channel] for name in ("walk", "speed", "pose", "noise", "speed_memory_s", "pose_memory_s")
    )

    def change(t):
        return walk * t + 2 * speed * speed_s**2 * (t / speed_s + np.expm1(-t / speed_s))

    lag = np.abs(times[:, None] - times)
    path = (change(times)[:, None] + change(times) - change(lag)) / 2
    return 1e3 + path + pose * np.exp(-lag / pose_s) + noise * np.eye(len(times))


@numba.njit
def meet_at(row, measured, forward, backward, models, memo):
    ends, spare, box = np.empty(2, kalman.END), np.empty(1, kalman.STATE), measured[row]
    smoothing.end_at(ends[0], spare[0], forward[row - 1], models[0], memo, measured[row - 1], box.tick, box.time_s, 1.0)
    kalman.to_end(ends[1], backward[row], box.unit, -1.0)
    return kalman.meet(ends[0], ends[1], models[0])


@pytest.mark.parametrize("seed", range(4))
def test_meeting_two_ends_gives_the_ratio_that_brute_force_does(seed):
    random, drift, split = np.random.default_rng(seed), Drift(), 5
    times = np.cumsum(random.uniform(0.03, 0.3, 9))
    values = np.column_stack(
        [random.multivariate_normal(np.zeros(9), covariance(drift, c, times) - 1e3) for c in range(4)]
    )
    measured = np.zeros(9, kalman.MEASURED)
    measured["value"], measured["time_s"], measured["tick"] = values, times, np.arange(9)
    measured["unit"] = measured["noise"] = 1
    after = np.array([1, 2, 3, 4, NONE, 6, 7, 8, NONE])
    models, memo = kalman.make_model(drift, tail=1e9)
    forward = smoothing.run_filter(measured, reverse(after), 1, models, memo)
    backward = smoothing.run_filter(measured, after, -1, models, memo)
    velocity, distance, volume = meet_at(split, measured, forward, backward, models, memo)

    def likelihood(part):
        return sum(
            multivariate_normal.logpdf(values[part, c], cov=covariance(drift, c, times)[part, part]) for c in range(4)
        )

    expected = likelihood(slice(None)) - likelihood(slice(split)) - likelihood(slice(split, None))
    assert velocity - (distance + volume) / 2 + 2 * np.log(1e3) == pytest.approx(expected, abs=0.05)


def test_fitted_drift_tells_restless_people_from_calm_ones():
    random, times, people = np.random.default_rng(0), np.arange(150) / 25, 30

    def change_over_a_second(speed):
        true = Drift(speed=(speed, 0.01, 3e-3, 3e-3), speed_memory_s=(0.8, 2, 2, 2))
        paths = [
            random.multivariate_normal(np.zeros(150), covariance(true, c, times) - 1e3, people).ravel()
            for c in range(4)
        ]
        corners = from_channels(np.column_stack(paths) * (100, 100, 1, 1) + (0, 0, np.log(100), np.log(40)), 0.0)
        rows = np.arange(len(corners))
        fitted = fit_drift(rows, rows // 150, np.tile(times, people), corners, np.full(len(rows), 2.5), 0.04)
        spreads = [covariance(drift, 0, np.array([0.0, 1.0])) for drift in (fitted, true)]
        return [spread[0, 0] + spread[1, 1] - 2 * spread[0, 1] for spread in spreads]

    for speed in (0.02, 1.0):
        fitted, true = change_over_a_second(speed)
        assert 0.5 < fitted / true < 1.3


def texture(seed):
    noise = np.random.default_rng(seed).integers(0, 255, (45, 60, 3), np.uint8)
    return cv2.resize(noise, (960, 720), interpolation=cv2.INTER_CUBIC)


def test_a_pan_is_measured_and_another_shot_is_a_cut():
    shift, cut = camera_step(reduce(texture(0)[20:500, 30:670]), reduce(texture(0)[24:504, 21:661]), NOBODY, 640)
    assert shift == pytest.approx((9, -4), abs=0.2) and not cut
    assert camera_step(reduce(texture(0)), reduce(texture(1)), NOBODY, 960)[1]


@pytest.mark.parametrize("shake_px", [0, 5])
def test_shake_is_found_from_the_boxes_alone(shake_px):
    random = np.random.default_rng(0)
    chain, tick, shake = np.repeat(np.arange(8), 200), np.tile(np.arange(200), 8), random.normal(0, shake_px, 200)
    moved = random.normal(0, 3, 8)[chain] + shake[tick] + random.normal(0, 1, len(tick))
    assert np.std(shared_shift(chain, tick, moved, np.full(len(tick), 100.0), 200, 25) - shake) < 0.1 + 0.2 * shake_px
