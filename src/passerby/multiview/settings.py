"""The settings of `scene` and `calibrate`, beside those of each view's tracker. docs/settings.md explains them."""

from dataclasses import dataclass
from typing import Annotated

from passerby.settable import Positive, Settable, Share


@dataclass(frozen=True)
class GroundSettings(Settable):
    """Costs and weights are in nats."""

    most_offset_s: Annotated[float, 0, 120] = 10.0
    height_m: Annotated[float, 0.3, 3] = 1.75
    ticks_per_s: Annotated[float, 0.5, 30] = 8.0
    rounds: Annotated[int, 0, 10] = 2
    slack_m: float = 0.03
    miss_cost: float = 1.0
    rest_share: Share = 0.3
    speed_m_per_s: Positive = 0.9
    speed_memory_s: Positive = 12.0
    birth_cost: float = 3.2
    gap_cost: float = 3.0
    track_weight: float = 1.3
    look_weight: float = 7.0
    steadiness_s: float = 1.0
    least_evidence: float = 8.0
    fill: bool = True
    reach_s: float = 1.5


@dataclass(frozen=True)
class SceneSettings(Settable):
    scene: GroundSettings = GroundSettings()
