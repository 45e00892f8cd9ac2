"""Every setting of the tracker. `--set GROUP.NAME=VALUE` reaches each; docs/settings.md explains them."""

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from passerby.errors import InputError

Method = Literal["auto", "gcast", "bqpt"]
Solver = Literal["assignment", "flow", "sdp", "exact"]
OFFLINE_DELAY_S = 120.0


@dataclass(frozen=True)
class BoxSettings:
    """What a detector's box is worth: its reward, a log-likelihood ratio for being a person."""

    learn_scores: bool = True
    least_score_shift: float = -1.0
    sure_reward: float = 2.6
    least_reward: float = -2.5
    duplicate_iou: float = 0.53
    duplicate_cost: float = 11.0
    part_share: float = 0.67
    part_cost: float = 1.6


@dataclass(frozen=True)
class SeedSettings:
    """Dual-threshold linking of neighbouring frames."""

    least_affinity: float = 0.49
    margin: float = 0.26
    slack_heights_per_s: float = 1.9


@dataclass(frozen=True)
class MotionSettings:
    """Tracklets show people at their calmest, so the drift that is fitted to them is loosened before use."""

    learn: bool = True
    prior_share: float = 0.52
    walk_scale: float = 1.3
    speed_scale: float = 1.3
    pose_scale: float = 1.2
    noise_scale: float = 0.97
    size_scale: float = 1.4
    memory_scale: float = 2.6
    pose_as_noise: float = 0.019
    covered_noise: float = 1.4
    edge_noise: float = 0.35
    y_scale: float = 0.6
    tail: float = 5.9


@dataclass(frozen=True)
class AutoSettings:
    """The default method. Costs are in nats."""

    learn_stays: bool = True
    learn_gaps: bool = True
    learn_doors: bool = True
    learn_heights: bool = True
    learn_looks: bool = True
    sweeps: int = 2
    link_bonus: float = -2.0
    life_weight: float = 1.0
    room_weight: float = 0.0
    crowd_weight: float = 1.5
    crowd_gap_cost: float = 0.5
    crowd_clutter: float = 0.2
    closing_bonus: float = 2.0
    closing_stay_weight: float = 4.0
    closing_half_s: float = 2.0
    handover_s: float = 1.0
    handover_iou: float = 0.3
    score_weight: float = 1.0
    score_memory_s: float = 0.5
    turn_chance: float = 0.089
    velocity_weight: float = 0.75
    gap_cost: float = 4.0
    gap_cost_slope: float = 1.5
    cover_relief: float = 1.5
    edge_gap_cost: float = 0.66
    gap_weight: float = 0.43
    birth_cost: float = 4.9
    death_cost: float = 2.4
    border_relief: float = 1.2
    door_weight: float = 0.36
    height_weight: float = 0.49
    clutter_cost: float = 0.3
    reward_weight: float = 1.5
    look_weight: float = 0.52
    look_cap: float = 5.6
    look_memory_s: float = 2.8
    look_half_trust: float = 0.69
    gate: float = 100.0
    slack: float = 10.0


@dataclass(frozen=True)
class ThesisSettings:
    """Shared by `gcast` and `bqpt`, and their ablations."""

    gaps_s: tuple[float, ...] = (0.3, 0.6, 1.2, 2.5, 5.0)
    saliency: bool = True
    groups: bool = True
    boosting_rounds: int = 10
    blend: float = 0.7
    entry_likelihood: float = 0.15
    motion_spread_heights: float = 0.2
    motion_spread_heights_per_s: float = 0.3
    size_spread: float = 0.2
    gap_power: float = 0.5
    end_part_s: float = 1.0
    least_part_s: float = 0.15
    look_sharpness: float = 6.0
    full_likeness: float = 0.85
    unseen_shortfall: float = 0.1
    least_element: float = 0.002
    group_reach_heights: float = 0.6
    group_heights_per_s: float = 0.3
    dependency_model: Literal["A", "B", "C"] = "B"
    social_weight: float = 1.0
    pair_term: bool = True
    companion_term: bool = True


@dataclass(frozen=True)
class GallerySettings:
    """Knowing people again by their looks, after they were gone for longer than motion can bridge."""

    size: int = 500
    least_evidence: float = 2.0
    same_likeness: float = 0.8
    half_trust: float = 5.0
    rival_weight: float = 1.0
    hiding_reach_heights: float = 1.5


@dataclass(frozen=True)
class OutputSettings:
    """Which tracks are kept, and how their boxes are drawn up."""

    least_duration_s: float = 0.29
    least_evidence: float = 9.3
    least_mean_reward: float = -0.47
    always_fill_s: float = 0.7
    fill_doubt_widths: float = 0.2
    pose_share: float = 0.62
    noise_scale: float = 1.7
    calm_size_speed: float = 0.03
    smooth: bool = True


@dataclass(frozen=True)
class Settings:
    method: Method = "auto"
    solver: Solver = "sdp"
    reentry: bool = True
    delay_s: float = OFFLINE_DELAY_S
    max_gap_s: float = 8.0
    camera: bool = True
    camera_reach_s: float = 1.1
    appearance: bool = True
    look_every_s: float = 0.13
    seed: int = 0
    boxes: BoxSettings = BoxSettings()
    seeds: SeedSettings = SeedSettings()
    motion: MotionSettings = MotionSettings()
    auto: AutoSettings = AutoSettings()
    thesis: ThesisSettings = ThesisSettings()
    gallery: GallerySettings = GallerySettings()
    output: OutputSettings = OutputSettings()

    def changed(self, changes: Mapping[str, object]) -> Self:
        """A copy with the named settings replaced. Values may be text, as typed after --set."""
        settings = self
        known = dict(flatten(self))
        for key, value in changes.items():
            if key not in known:
                like = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
                remedy = f"did you mean {like[0]}?" if like else "docs/settings.md lists them"
                raise InputError(f"there is no setting '{key}'; {remedy}")
            group, _, name = key.rpartition(".")
            owner: Any = getattr(settings, group) if group else settings
            owner = replace(owner, **{name: _checked(key, get_type_hints(type(owner))[name], value)})
            settings = replace(settings, **{group: owner}) if group else owner
        return settings


def flatten(settings: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in fields(settings):
        value = getattr(settings, field.name)
        if is_dataclass(value):
            yield from flatten(value, f"{field.name}.")
        else:
            yield prefix + field.name, value


_SIGNED = (
    "least_score_shift",
    "least_reward",
    "link_bonus",
    "closing_bonus",
    "room_weight",
    "crowd_weight",
    "crowd_gap_cost",
    "crowd_clutter",
    "least_mean_reward",
    "clutter_cost",
)
_POSITIVE = (
    "tail",
    "half_trust",
    "walk_scale",
    "speed_scale",
    "pose_scale",
    "noise_scale",
    "size_scale",
    "memory_scale",
    "look_memory_s",
    "look_half_trust",
    "gaps_s",
    "entry_likelihood",
    "motion_spread_heights",
    "size_spread",
    "least_part_s",
)
_SHARES = ("turn_chance", "blend", "pose_share", "least_affinity", "entry_likelihood", "duplicate_iou", "part_share")
_MOST = {"delay_s": 3600, "max_gap_s": 60, "gaps_s": 60, "sweeps": 20, "seed": 2**32, "size": 5000}


def _checked(key: str, kind: Any, value: object) -> Any:
    text = str(value).strip()
    if get_origin(kind) is tuple:
        parts = value if isinstance(value, (list, tuple)) and value else text.split(",")
        return tuple(_checked(key, float, part) for part in parts)
    if kind is bool or get_origin(kind) is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(kind) or (True, False)}
        if text.lower() not in choices:
            raise InputError(f"{key} is '{text}'; give one of {', '.join(choices)}")
        return choices[text.lower()]
    name = key.rpartition(".")[2]
    least = -1000 if name in _SIGNED else 0.001 if name in _POSITIVE else 0
    most = 1 if name in _SHARES else _MOST.get(name, 1000)
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise InputError(f"{key} is '{text}'; give a {'whole ' * (kind is int)}number from {least} to {most:,}")
    return number
