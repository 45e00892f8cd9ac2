"""A trained classifier of named bands, and its file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from passerby.boosting.base import BandClassifier
from passerby.boosting.classifiers import ConfidenceFusion, TreeFusion
from passerby.boosting.features import BandFeatures
from passerby.errors import InputError
from passerby.io.archive import read_archive, write_archive

Method = Literal["auto", "paper", "late", "samme"]
_KIND, _FORMAT_VERSION = "classifier model", 1


@dataclass(frozen=True)
class Model:
    method: Method
    bands: dict[str, str]
    """Each band's name, in the estimators' order, and the type of its pixels, such as 'uint16'."""
    features: BandFeatures
    classifier: BandClassifier

    @property
    def classes(self) -> list[str]:
        return self.classifier.classes_.tolist()

    def save(self, path: str | PathLike[str]) -> None:
        header = {"method": self.method, "bands": self.bands, "classes": self.classes, "features": self.features.kind}
        header |= {"settings": asdict(self.classifier.settings()), "width": self.classifier.n_features_in_}
        arrays = {"levels": self.features.levels_, **self.classifier.arrays_}
        write_archive(Path(path), _KIND, _FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        header, arrays = read_archive(Path(path), _KIND, _FORMAT_VERSION)
        try:
            bands, features = header["bands"], BandFeatures(header["features"])
            features.levels_, features.n_features_in_ = arrays.pop("levels"), len(bands)
            classifier = new_classifier(header["method"], len(bands), header["settings"])
            classifier.classes_, classifier.arrays_ = np.array(header["classes"]), arrays
            classifier.n_features_in_ = header["width"]
            classifier.predict(np.zeros((1, header["width"])))  # fails now, if the arrays do not fit together
        except (LookupError, ValueError, TypeError) as error:
            raise InputError(f"{path}: is a damaged model; copy or train it again") from error
        return cls(header["method"], bands, features, classifier)


def new_classifier(method: Method, band_count: int, changes: Mapping[str, Any]) -> BandClassifier:
    if method not in get_args(Method):
        raise InputError(f"the method is '{method}'; give one of {', '.join(get_args(Method))}")
    if method == "samme" and band_count > 1:
        raise InputError("the method samme takes one band; choose it with --band, or give --method late")
    fusion = "shared" if method == "paper" else "late"
    classifier = ConfidenceFusion(band_count) if method == "auto" else TreeFusion(band_count, fusion)
    known = asdict(classifier.settings())
    if unknown := sorted(set(changes) - set(known)):
        raise InputError(f"the method {method} has no setting '{unknown[0]}'; give one of {', '.join(known)}")
    return classifier.set_params(**asdict(classifier.settings().changed(changes)))
