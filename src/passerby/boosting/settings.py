"""What can be set of the two classifiers. docs/classify.md explains each."""

from dataclasses import dataclass
from typing import Annotated, Literal

from passerby.settable import Positive, Settable

Rounds = Annotated[int, 1, 5000]


@dataclass(frozen=True)
class TreeSettings(Settable):
    rounds: Rounds = 200
    depth: Annotated[int, 1, 8] = 4
    bins: Annotated[int, 2, 256] = 32
    energy: Annotated[float, 0.01, 1] = 0.95
    band_error: Literal["unweighted", "weighted"] = "unweighted"
    fused_error: Literal["margin", "argmax"] = "margin"
    exponent: Literal["alpha", "beta"] = "alpha"
    eta_factor: bool = True
    band_weights: bool = True


@dataclass(frozen=True)
class ConfidenceSettings(Settable):
    rounds: Rounds = 200
    components: Annotated[int, 1, 4096] = 256
    ridge: Positive = 0.03
    balanced: bool = True
    early_stopping: bool = True
