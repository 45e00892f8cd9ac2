"""All that the tracker has learned about a video so far."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from passerby.appearance.metric import LookMetric
from passerby.link.scores import ScoreScale
from passerby.motion.drift import Drift

TRUST_GAPS_S = (0.1, 1.0, 3.0, 8.0)
USUAL_STAY_S = 15.0


@dataclass(frozen=True)
class Learned:
    scores: ScoreScale = field(default_factory=ScoreScale)
    drift: Drift = field(default_factory=Drift)
    gap_surprise: list[float] = field(default_factory=list)
    """How much more common than expected, in nats, are gaps of 1, 2 to 3, 4 to 7, ... missed frames."""
    carried_share: float = 0.0
    """How much of the time people are borne out by their pixels while the detector misses them."""
    stay_s: float = USUAL_STAY_S
    """How long people are in view, for each time that one appears or vanishes in mid-picture."""
    entrances: list[list[float]] = field(default_factory=list)
    """How much more often than elsewhere, in nats, tracks begin in each cell of a grid over the picture."""
    exits: list[list[float]] = field(default_factory=list)
    heights: list[float] = field(default_factory=list)
    """A person's height in pixels is about heights[0] + heights[1]·(y of the feet); heights[2] is the log spread."""
    look_metric: LookMetric | None = None
    look_same: list[float] = field(default_factory=list)
    """The usual likeness of one person to themselves over each of TRUST_GAPS_S."""
    look_other: float = 0.0
    look_variance: float = 1.0

    def to_json(self, with_metric: bool = True) -> dict[str, Any]:
        values = asdict(self)
        if (metric := values.pop("look_metric")) and with_metric:
            values["look_metric"] = {name: array.tolist() for name, array in metric.items()}
        return values

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        drift: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in values["drift"].items()}
        parts: dict[str, Any] = {"scores": ScoreScale(**values["scores"]), "drift": Drift(**drift)}
        if metric := values.get("look_metric"):
            parts["look_metric"] = LookMetric(np.array(metric["mean"]), np.array(metric["projection"]))
        return cls(**(values | parts))
