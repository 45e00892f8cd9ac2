"""The scikit-learn transformer from crops to their features."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from passerby.appearance import gabor
from passerby.boosting import backbone_graph
from passerby.detect.runtime import open_session
from passerby.errors import InputError
from passerby.tables import Array

_CHECKS = {"allow_nd": True, "ensure_all_finite": "allow-nan"}
# As shares of the contrast of the band's livelier crops.
_LEAST_STRETCHED, _DARK = 0.1, 0.02


@dataclass(eq=False, repr=False)
class BandFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns crops (n, bands, height, width[, 3]) of any depth into rows with each band's features side by side.

    X may also be (n, pixels): one grey band, as nearly square as its length allows. A crop with NaN in it is missing,
    and gives NaN. With the backbone, so does one that is dark or blank while another band is not.
    """

    kind: str = "backbone"
    """'backbone' for pretrained networks, or 'gabor'."""

    @property
    def side_px(self) -> int:
        """The size to which crops are brought."""
        if self.kind not in ("backbone", "gabor"):
            raise InputError(f"the features are '{self.kind}'; give one of backbone, gabor")
        return gabor.SIDE_PX if self.kind == "gabor" else backbone_graph.SIDE_PX

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each band's range and contrast, so that any depth and unit will do."""
        samples = _as_crops(validate_data(self, X, **_CHECKS))
        extremes = np.array([[_extremes(sized(crop, self.side_px)) for crop in crops] for crops in samples])
        self.levels_ = np.zeros((samples.shape[1], 3))  # the least, the most, and the contrast of a lively crop
        for band, (low, high) in enumerate(extremes.transpose(1, 2, 0)):
            if not np.isnan(low).all():
                self.levels_[band] = list(map(np.nanpercentile, (low, high, high - low), (2, 98, 90)))
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        describe = _gabor_row if self.kind == "gabor" else self._backbone_row
        samples = _as_crops(validate_data(self, X, reset=False, **_CHECKS))
        return np.array([describe([sized(crop, self.side_px) for crop in crops]).ravel() for crops in samples])

    def _backbone_row(self, crops: list[Array]) -> Array:
        session = _session(backbone_graph.ensure_backbone())
        low, high = np.transpose([_extremes(crop) for crop in crops])
        lit = high - low > _DARK * self.levels_[:, 2]
        row = np.full((len(crops), backbone_graph.WIDTH), np.nan, np.float32)
        # One crop at a time: 8-bit products are scaled by their batch, so company would change a crop's features.
        for band in np.flatnonzero(lit if lit.any() else ~np.isnan(low)):
            least, most, contrast = self.levels_[band]
            # Its own range brings out a dim crop. The band's keeps its level, which in a thermal band is temperature.
            own = _stretched(crops[band], low[band], max(high[band] - low[band], _LEAST_STRETCHED * contrast))
            shown = (own + _stretched(crops[band], least, most - least)) / 2
            row[band] = session.run(None, {"crops": shown[None].astype(np.float32)})[0]
        return row

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64" if self.kind == "gabor" else "float32"]
        return tags


def sized(crop: Array, side_px: int) -> Array:
    """A grey or RGB crop as a square in RGB, with the values that it had."""
    how = cv2.INTER_AREA if min(crop.shape[:2]) > side_px else cv2.INTER_CUBIC
    square = cv2.resize(crop.astype(np.float32), (side_px, side_px), interpolation=how)
    return square if square.ndim == 3 else cv2.cvtColor(square, cv2.COLOR_GRAY2RGB)


def _gabor_row(crops: list[Array]) -> Array:
    return gabor.describe_gabor(np.array([cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops]))


def _stretched(crop: Array, low: float, span: float) -> Array:
    return 255 * np.clip((crop - low) / (span or 1), 0, 1)


def _extremes(crop: Array) -> Array:
    """Leaving out a few dead or hot pixels."""
    return np.percentile(crop, (0.5, 99.5))


def _as_crops(X: Array) -> Array:
    if X.ndim == 2:
        height = max(side for side in range(1, math.isqrt(X.shape[1]) + 1) if X.shape[1] % side == 0)
        return X.reshape(len(X), 1, height, -1)
    if X.ndim < 4 or X.shape[4:] not in ((), (3,)) or not X.size:
        raise InputError(f"the crops have shape {X.shape}; give (n, bands, height, width) or the same with 3 colours")
    return X


@lru_cache(1)
def _session(graph: Path) -> Any:
    return open_session(graph, "delete it, and it is built again")
