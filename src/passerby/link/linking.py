"""What every method hands back, and the steps that all of them share."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.learned import Learned
from passerby.link.settings import MotionSettings, Settings
from passerby.motion.drift import Drift, fit_drift
from passerby.tables import Array

_POSE_AS_NOISE = 0.02


@dataclass(frozen=True)
class Linking:
    batch: Batch
    """With the camera's movement and the rewards as the method last saw them."""
    after: Array
    learned: Learned


def learn_drift(learned: Learned, batch: Batch, chains: Chains, settings: Settings) -> Learned:
    if not settings.motion.learn:
        return learned
    rows = chains.linked_rows()
    drift = fit_drift(
        rows[batch.detected[rows]], chains.of_row, batch.time_s, batch.steady, batch.reward, batch.frame_s
    )
    return replace(learned, drift=_loosened(drift, settings.motion))


def _loosened(fitted: Drift, motion: MotionSettings) -> Drift:
    by_channel, prior = np.array([1, motion.y_scale, motion.size_scale, motion.size_scale]), Drift()

    def widened(term: str, scale: float) -> Array:
        return scale * by_channel * getattr(fitted, term) + motion.prior_share * np.array(getattr(prior, term))

    pose = widened("pose", motion.pose_scale)
    terms = {
        "walk": widened("walk", motion.walk_scale),
        "speed": widened("speed", motion.speed_scale),
        "pose": pose,
        "noise": widened("noise", 1.0) + _POSE_AS_NOISE * pose,
        "speed_memory_s": motion.memory_scale * np.array(fitted.speed_memory_s),
    }
    changes: dict[str, Any] = {name: tuple(values.tolist()) for name, values in terms.items()}
    return replace(fitted, **changes)


def _patience(settings: Settings) -> float:
    """With next to no delay, each frame spent waiting for evidence is a row lost for good, so less is asked."""
    return min(0.3 + 2 * settings.delay_s, 1.0)


def own_evidence(batch: Batch, chains: Chains, settings: Settings) -> Array:
    """Each chain's rewards. One that runs on top of other people may be only their duplicate, and needs more."""
    covered = chains.sums(batch.covered) / chains.lengths
    return chains.sums(batch.reward) - covered * _patience(settings) * settings.output.shadow_reward_s / max(
        batch.frame_s, 1 / 60
    )


def real_chains(batch: Batch, chains: Chains, settings: Settings) -> Array:
    """Which chains are people: those that have an id already, and those with enough evidence for long enough."""
    output, evidence = settings.output, own_evidence(batch, chains, settings)
    first, last = batch.search[chains.heads], batch.search[chains.tails]
    # Whoever is there as the footage begins, or is still there, may have been in view for much longer.
    from_start, unfinished = first <= 1, last == batch.search_of_frame[-1]
    lasting = unfinished | (batch.time_s[chains.tails] - batch.time_s[chains.heads] >= output.least_duration_s)
    enough = evidence > _patience(settings) * output.least_evidence * (1 - 0.5 * from_start) * (1 - 0.5 * unfinished)
    return (batch.owner[chains.heads] > 0) | (lasting & enough)
