"""Every setting of the tracker. `--set GROUP.NAME=VALUE` reaches each; docs/settings.md explains them."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from passerby.detect.instance_settings import InstanceSettings
from passerby.settable import Positive, Seed, Settable, Share, Signed

Method = Literal["auto", "gcast", "bqpt", "hybrid"]
Solver = Literal["assignment", "flow", "sdp", "exact"]
OFFLINE_DELAY_S = 120.0


@dataclass(frozen=True)
class BoxSettings(Settable):
    """What a detector's box is worth: its reward, a log-likelihood ratio for being a person."""

    learn_scores: bool = True
    least_score_shift: Signed = -1.0
    sure_reward: float = 2.8
    least_reward: Signed = -2.4
    duplicate_iou: Share = 0.53
    duplicate_cost: float = 12.0
    part_share: Share = 0.67
    part_cost: float = 1.8


@dataclass(frozen=True)
class SeedSettings(Settable):
    """Dual-threshold linking of neighbouring frames."""

    least_affinity: Share = 0.49
    margin: float = 0.26
    slack_heights_per_s: float = 2.4


@dataclass(frozen=True)
class MotionSettings(Settable):
    """Tracklets show people at their calmest, so the drift that is fitted to them is loosened before use."""

    learn: bool = True
    prior_share: float = 0.44
    walk_scale: Positive = 1.6
    speed_scale: Positive = 2.3
    pose_scale: Positive = 1.1
    size_scale: Positive = 2.0
    memory_scale: Positive = 3.2
    covered_noise: float = 1.4
    edge_noise: float = 0.35
    y_scale: Positive = 0.38
    tail: Positive = 6.0


@dataclass(frozen=True)
class AutoSettings(Settable):
    """The default method. Costs are in nats."""

    learn_stays: bool = True
    learn_gaps: bool = True
    learn_doors: bool = True
    learn_heights: bool = True
    learn_looks: bool = True
    sweeps: Annotated[int, 0, 20] = 2
    link_bonus: Signed = -1.2
    life_weight: float = 0.82
    crowd_weight: Signed = 1.1
    crowd_gap_cost: Signed = 0.5
    closing_bonus: Signed = 2.2
    closing_stay_weight: float = 4.5
    closing_half_s: Positive = 2.0
    handover_s: float = 1.5
    handover_iou: Share = 0.2
    score_weight: float = 1.0
    score_memory_s: Positive = 0.42
    turn_chance: Share = 0.11
    velocity_weight: float = 0.63
    gap_cost: float = 3.8
    gap_cost_slope: float = 1.8
    cover_relief: float = 1.8
    edge_gap_cost: float = 0.66
    gap_weight: float = 0.54
    birth_cost: float = 3.9
    death_cost: float = 2.4
    border_relief: float = 1.2
    door_weight: float = 0.36
    height_weight: float = 0.49
    reward_weight: float = 1.5
    look_weight: float = 0.9
    look_cap: float = 5.6
    look_memory_s: Positive = 2.8
    look_half_trust: Positive = 0.69
    gate: float = 100.0
    slack: float = 10.0


@dataclass(frozen=True)
class ThesisSettings(Settable):
    """Shared by `gcast` and `bqpt`, and their ablations."""

    gaps_s: tuple[Annotated[float, 0, 60], ...] = (0.3, 0.6, 1.2, 2.5, 5.0)
    saliency: bool = True
    groups: bool = True
    boosting_rounds: int = 10
    blend: Share = 0.7
    entry_likelihood: Annotated[float, 0.001, 1] = 0.23
    motion_spread_heights: Positive = 0.14
    motion_spread_heights_per_s: float = 0.2
    size_spread: Positive = 0.18
    gap_power: float = 0.37
    end_part_s: float = 0.83
    least_part_s: Positive = 0.1
    look_sharpness: float = 12.0
    full_likeness: Share = 0.82
    unseen_shortfall: float = 0.096
    least_element: Share = 0.002
    group_reach_heights: float = 0.82
    group_heights_per_s: float = 0.26
    dependency_model: Literal["A", "B", "C"] = "B"
    social_weight: float = 1.0
    pair_term: bool = True
    companion_term: bool = True


@dataclass(frozen=True)
class GallerySettings(Settable):
    """Knowing people again by their looks, after they were gone for longer than motion can bridge."""

    size: Annotated[int, 0, 5000] = 500
    least_evidence: float = 2.0
    same_likeness: Share = 0.8
    half_trust: Positive = 5.0
    rival_weight: float = 1.0
    hiding_reach_heights: float = 1.5


@dataclass(frozen=True)
class KeyframeSettings(Settable):
    """When the detector runs, unless --detect-every says."""

    usual_s: Annotated[float, 0, 5] = 0.25
    soonest_s: float = 0.13
    idle_s: float = 10.0
    thorough_s: float = 2.0
    thrift: bool = True


@dataclass(frozen=True)
class CarrySettings(Settable):
    """Carrying people by their own pixels where no detector found them."""

    enabled: bool = True
    backward: bool = True
    instance_fallback: bool = True
    reach_s: Annotated[float, 0, 10] = 3.0
    longest_s: Annotated[float, 0, 3600] = 60.0
    open_end_s: float = 15.0
    coast_s: float = 0.4
    together_s: float = 0.5
    most_jolt_heights_per_s: float = 2.0
    leniency: float = 1.0
    firm_s: float = 1.0
    moved_heights: float = 0.3
    least_agreement: Share = 0.2
    least_likeness: Share = 0.6
    most_hidden: Share = 0.6
    reward: Positive = 0.3


@dataclass(frozen=True)
class OutputSettings(Settable):
    """Which tracks are kept, and how their boxes are drawn up."""

    least_duration_s: float = 0.29
    least_evidence: float = 6.0
    shadow_reward_s: float = 1.4
    always_fill_s: float = 0.96
    fill_doubt_widths: float = 0.22
    pose_share: Share = 0.52
    noise_scale: Positive = 1.2
    calm_size_speed: float = 0.023
    smooth: bool = True


@dataclass(frozen=True)
class Settings(Settable):
    method: Method = "auto"
    solver: Solver = "sdp"
    reentry: bool = True
    delay_s: Annotated[float, 0, 3600] = OFFLINE_DELAY_S
    max_gap_s: Annotated[float, 0, 60] = 8.0
    camera: bool = True
    camera_reach_s: float = 1.6
    appearance: bool = True
    look_every_s: float = 0.13
    seed: Seed = 0
    box_bonus: Signed = 0.0
    boxes: BoxSettings = BoxSettings()
    seeds: SeedSettings = SeedSettings()
    motion: MotionSettings = MotionSettings()
    auto: AutoSettings = AutoSettings()
    thesis: ThesisSettings = ThesisSettings()
    gallery: GallerySettings = GallerySettings()
    keyframes: KeyframeSettings = KeyframeSettings()
    carry: CarrySettings = CarrySettings()
    instance: InstanceSettings = field(default_factory=InstanceSettings)
    output: OutputSettings = OutputSettings()

    @property
    def carries(self) -> bool:
        return self.carry.enabled and self.method in ("auto", "hybrid")
