"""The two scikit-learn classifiers. docs/classify.md explains their parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

from passerby.boosting.base import BandClassifier
from passerby.boosting.confidence import boost_confident
from passerby.boosting.settings import ConfidenceSettings, TreeSettings
from passerby.boosting.trees import TreeGrower, Trees
from passerby.boosting.voting import boost_apart, boost_fused, coded
from passerby.errors import InputError
from passerby.tables import Array


@dataclass(eq=False, repr=False)
class TreeFusion(BandClassifier):
    """The boosted trees of Yun and Gu (2012), after PCA of each band. `energy=1` leaves the features as they are.

    With `fusion="late"` each band is boosted apart by SAMME, and the highest score of any band decides.
    """

    bands: int | Sequence[int] = 1
    fusion: str = "shared"
    rounds: int = TreeSettings.rounds
    depth: int = TreeSettings.depth
    bins: int = TreeSettings.bins
    energy: float = TreeSettings.energy
    band_error: str = TreeSettings.band_error
    fused_error: str = TreeSettings.fused_error
    exponent: str = TreeSettings.exponent
    eta_factor: bool = TreeSettings.eta_factor
    band_weights: bool = TreeSettings.band_weights

    def settings(self) -> TreeSettings:
        if self.fusion not in ("shared", "late"):
            raise InputError(f"fusion is '{self.fusion}'; give one of shared, late")
        return self._checked(TreeSettings())

    def _axes(self, centred: Array) -> Array:
        if (energy := self.settings().energy) == 1 or not centred.any():
            return np.eye(centred.shape[1])
        return PCA(energy).fit(centred).components_.T

    def _boost(self, bands: list[Array], labels: Array) -> dict[str, Array]:
        settings, count = self.settings(), len(self.classes_)
        growers = [TreeGrower(band, labels, count, settings.depth, settings.bins) for band in bands]
        trees, votes = (boost_apart if self.fusion == "late" else boost_fused)(growers, labels, count, settings)
        return trees._asdict() | {"votes": votes}

    def _staged_scores(self, bands: list[Array], present: Array) -> Iterator[Array]:
        count = len(self.classes_)
        scores = np.zeros((len(bands), len(present), count))
        for votes, *parts in zip(*(self.arrays_[name] for name in ("votes", *Trees._fields)), strict=True):
            for number, band in enumerate(bands):
                said = Trees(*(part[number] for part in parts)).classes(band)
                scores[number] += votes[number] / (count - 1) * coded(said, count) * present[:, [number]]
            yield scores.max(axis=0) if self.fusion == "late" else scores.sum(axis=0)


@dataclass(eq=False, repr=False)
class ConfidenceFusion(BandClassifier):
    """The default: confidence-rated linear hypotheses, fused in each round and stopped early.

    Each band also gets an ensemble of its own. A sample that lacks a band gets the mean score of those that it has.
    """

    bands: int | Sequence[int] = 1
    rounds: int = ConfidenceSettings.rounds
    components: int = ConfidenceSettings.components
    ridge: float = ConfidenceSettings.ridge
    balanced: bool = ConfidenceSettings.balanced
    early_stopping: bool = ConfidenceSettings.early_stopping

    def settings(self) -> ConfidenceSettings:
        return self._checked(ConfidenceSettings())

    def _axes(self, centred: Array) -> Array:
        """The principal axes of the standardised features, scaled so that a band's variance is 1 in all."""
        spread = centred.std(axis=0, dtype=float)
        # A feature that hardly moves in training would otherwise swamp the rest when it does.
        least = np.percentile(spread[spread > 0], 10, method="lower") if spread.any() else 1
        gain = 1 / np.sqrt(len(spread)) / np.maximum(spread, least)
        components = min(self.settings().components, *centred.shape)
        return gain[:, None] * randomized_svd(centred * gain.astype(centred.dtype), components, random_state=0)[2].T

    def _boost(self, bands: list[Array], labels: Array) -> dict[str, Array]:
        settings, count, bands = self.settings(), len(self.classes_), list(map(_with_constant, bands))
        arrays = {"steps": boost_confident(bands, labels, count, settings)}
        for number, band in enumerate(bands):
            steps = boost_confident([band], labels, count, settings) if len(bands) > 1 else arrays["steps"]
            arrays[f"alone{number}"] = steps.sum(axis=0)
        return arrays

    def _staged_scores(self, bands: list[Array], present: Array) -> Iterator[Array]:
        bands = list(map(_with_constant, bands))
        shares = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
        scores = np.sum([shares[:, [m]] * (band @ self.arrays_[f"alone{m}"]) for m, band in enumerate(bands)], axis=0)
        whole = present.all(axis=1)
        joined, scores[whole] = np.hstack(bands)[whole], 0
        for step in self.arrays_["steps"]:
            scores[whole] += joined @ step
            yield scores


def _with_constant(band: Array) -> Array:
    return np.column_stack([band, np.ones(len(band))])
