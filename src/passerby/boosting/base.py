"""What the classifiers share: scikit-learn's interface, bands side by side in a row, and a projection of each band."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from passerby.errors import InputError
from passerby.settable import Settable
from passerby.tables import Array

_CHECKS = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


class BandClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A row of X holds the bands' features side by side. A NaN among a band's features marks the band as missing."""

    bands: int | Sequence[int]
    """The number of bands, if they are equally wide, or the width of each."""
    arrays_: dict[str, Array]
    """All that was learned, but for `classes_`."""

    @abstractmethod
    def settings(self) -> Any:
        """The parameters, checked."""

    @abstractmethod
    def _axes(self, centred: Array) -> Array:
        """(features, components), for one band."""

    @abstractmethod
    def _boost(self, bands: list[Array], labels: Array) -> dict[str, Array]: ...

    @abstractmethod
    def _staged_scores(self, bands: list[Array], present: Array) -> Iterator[Array]:
        """The logarithms of the classes' odds after each round. `present` is (samples, bands)."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, **_CHECKS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has 1 class; give samples of two classes or more")
        self.arrays_ = {}
        for number, band in enumerate(self._split(X)):
            if not len(seen := band[~np.isnan(band).any(axis=1)]):
                raise InputError(f"band {number} is missing or dark in every sample; leave it out")
            self.arrays_[f"centre{number}"] = centre = seen.mean(axis=0, dtype=float).astype(X.dtype)
            self.arrays_[f"axes{number}"] = self._axes(seen - centre).astype(X.dtype)
        self.arrays_ |= self._boost(self._project(X)[0], labels)
        return self

    def predict_proba(self, X: Any) -> Array:
        return deque(self.staged_predict_proba(X), maxlen=1)[0]

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """The probabilities after each round."""
        check_is_fitted(self)
        for scores in self._staged_scores(*self._project(validate_data(self, X, reset=False, **_CHECKS))):
            yield softmax(scores, axis=1)

    def _checked(self, defaults: Settable) -> Any:
        return defaults.changed({field.name: getattr(self, field.name) for field in fields(defaults)})

    def _split(self, X: Array) -> list[Array]:
        width = X.shape[1]
        widths = np.array(self.bands if np.ndim(self.bands) else [width // max(self.bands, 1)] * self.bands)  # type: ignore
        if widths.sum() != width or widths.min() < 1:
            raise InputError(f"bands={self.bands} does not divide {width} feature(s); give the width of each band")
        return np.split(X, np.cumsum(widths)[:-1], axis=1)

    def _project(self, X: Array) -> tuple[list[Array], Array]:
        """Each band's components, which are 0 where it is missing, and where it is not."""
        bands = self._split(X)
        present = np.column_stack([~np.isnan(band).any(axis=1) for band in bands])
        for number, band in enumerate(bands):
            centred = np.where(present[:, [number]], band - self.arrays_[f"centre{number}"], 0)
            bands[number] = centred @ self.arrays_[f"axes{number}"].astype(float)
        return bands, present

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
