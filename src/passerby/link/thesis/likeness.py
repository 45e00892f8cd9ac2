"""The appearance likelihood of links, from samples of the tracklets' own boxes (Wang, §3.5 and §4.7.1)."""

from functools import cached_property

import numpy as np

from passerby.appearance.occupancy import hidden_cells
from passerby.appearance.regions import ESTIMATORS, region_features, visible_estimators
from passerby.appearance.saliency import affinity, boost_weights
from passerby.link.batch import Batch
from passerby.link.settings import Settings
from passerby.link.thesis.groups import Companions
from passerby.link.thesis.tracklets import Tracklets
from passerby.tables import Array

_END_SAMPLES = 6
_TRAINING_PAIRS = 60
_MOST_TRACKLETS_POOLED = 40
_LINKS_AT_ONCE = 256


class Looks:
    """The regions of the boxes whose appearance was taken. A look is a place in `batch.with_looks`."""

    def __init__(self, batch: Batch) -> None:
        self.rows = batch.with_looks
        self.features = region_features(batch.looks(self.rows))
        solid = np.flatnonzero(batch.reward > 0)
        self.visible = visible_estimators(hidden_cells(batch.tick, batch.corners, solid, self.rows, batch.size))

    def responses(self, one: Array, other: Array) -> Array:
        """h·v for pairs of looks."""
        correlation = np.einsum("nqk,nqk->nq", self.features[one], self.features[other])
        return correlation * (self.visible[one] & self.visible[other])

    def colours(self, row_count: int) -> Array:
        """A unit vector of the whole box's colour for each row, or zeros."""
        colours = np.zeros((row_count, self.features.shape[2]), np.float32)
        colours[self.rows] = self.features[:, : ESTIMATORS // 2].sum(axis=1)
        return colours / (np.linalg.norm(colours, axis=1, keepdims=True) + 1e-9)


class Likeness:
    """The looks of one level's tracklets."""

    def __init__(self, looks: Looks, tracklets: Tracklets, settings: Settings) -> None:
        self._looks, self._tracklets, self._settings = looks, tracklets, settings.thesis
        self._random = np.random.default_rng(settings.seed)
        owner = tracklets.chains.of_row[looks.rows]
        self._order, self._count = np.argsort(owner, kind="stable"), np.bincount(owner, minlength=len(tracklets))
        self._first = np.cumsum(self._count) - self._count

    def salient_weights(self, wanted: Array, groups: tuple[Companions, Companions]) -> Array:
        """Algorithm 3 for each wanted tracklet. One with too few samples weighs all estimators alike."""
        weights = self.even_weights()
        for tracklet in wanted.tolist():
            companions = {other for group in groups for other in group.get(tracklet, ())}
            if samples := self._samples(tracklet, companions):
                weights[tracklet] = boost_weights(*samples, self._settings.boosting_rounds)
        return weights

    def shared_weights(self) -> Array:
        """One set of weights for all tracklets, boosted on the samples of the longest."""
        longest = np.argsort(-self._count, kind="stable")[:_MOST_TRACKLETS_POOLED]
        pooled = [samples for tracklet in longest.tolist() if (samples := self._samples(tracklet, set()))]
        weights = self.even_weights()
        if pooled:
            responses, labels, start = map(np.concatenate, zip(*pooled, strict=True))
            weights[:] = boost_weights(responses, labels, start, self._settings.boosting_rounds)
        return weights

    def even_weights(self) -> Array:
        return np.full((len(self._tracklets), ESTIMATORS), 1 / ESTIMATORS)

    def likelihood(self, early: Array, late: Array, weights: Array) -> Array:
        """Algorithm 4, brought into (0, 1]. Where nothing can be compared, the likeness is middling."""
        settings, likeness = self._settings, np.full(len(early), np.nan)
        for start in range(0, len(early), _LINKS_AT_ONCE):
            block = slice(start, start + _LINKS_AT_ONCE)
            tails, heads = self._part(early[block], at_end=True), self._part(late[block], at_end=False)
            likeness[block] = affinity(*tails, *heads, weights[early[block]] + weights[late[block]])
        shortfall = np.nan_to_num(settings.full_likeness - likeness, nan=settings.unseen_shortfall)
        return np.exp(-settings.look_sharpness * np.maximum(shortfall, 0))

    def _part(self, tracklets: Array, at_end: bool) -> tuple[Array, Array]:
        """Features and visibility of every other look at one end of each tracklet, or of each if it has few."""
        count = self._count[tracklets][:, None]
        steps = np.arange(_END_SAMPLES) * np.where(count >= 2 * _END_SAMPLES, 2, 1)
        places = self._first[tracklets][:, None] + (count - 1 - steps if at_end else steps)
        looks = self._order[places.clip(0, len(self._order) - 1)]
        return self._looks.features[looks], self._looks.visible[looks] & (steps < count)[..., None]

    @cached_property
    def _seen(self) -> Array:
        return np.flatnonzero((self._count > 0) & self._tracklets.usable)

    def _samples(self, tracklet: int, companions: set[int]) -> tuple[Array, Array, Array] | None:
        """Responses, labels and first weights of the pairs (3.11) to (3.13). Companions count double."""
        from_s, to_s, seen = self._tracklets.starts.time_s, self._tracklets.ends.time_s, self._seen
        others = seen[(from_s[seen] <= to_s[tracklet]) & (to_s[seen] >= from_s[tracklet]) & (seen != tracklet)]
        if (count := self._count[tracklet]) < 2 or not len(others):
            return None
        own = self._random.integers(count, size=_TRAINING_PAIRS)
        again = (own + self._random.integers(1, count, _TRAINING_PAIRS)) % count
        rivals = self._random.choice(others, _TRAINING_PAIRS)
        theirs = self._first[rivals] + self._random.integers(self._count[rivals])
        one, other = np.tile(self._first[tracklet] + own, 2), np.concatenate([self._first[tracklet] + again, theirs])
        emphasis = 1.0 + np.isin(rivals, list(companions))
        weights = np.concatenate([np.full(_TRAINING_PAIRS, 1 / _TRAINING_PAIRS), emphasis / emphasis.sum()])
        return self._looks.responses(self._order[one], self._order[other]), np.repeat([1, -1], _TRAINING_PAIRS), weights
