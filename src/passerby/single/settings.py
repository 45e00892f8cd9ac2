"""Every setting of `follow`. docs/settings.md explains them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from passerby.settable import Positive, Seed, Settable, Share

FollowMethod = Literal["auto", "constellation", "covariance"]
Count = Annotated[int, 1, 5000]


@dataclass(frozen=True)
class FilterSettings(Settable):
    """The default method. A size is the square root of the box's area."""

    window_sizes: Annotated[float, 2, 8] = 3.8
    window_cells: Annotated[int, 16, 96] = 40
    peak_sizes: Positive = 0.07
    inertia: float = 10.0
    colour_gain: float = 1.0
    colour_share: Share = 0.3
    colour_rate: Share = 0.03
    nearness: float = 0.07
    size_rate: Share = 0.025
    size_step: Annotated[float, 0.001, 0.2] = 0.04
    aspect_step: Annotated[float, 0, 0.2] = 0.012
    template_rate: Share = 0.04
    jump_cost: float = 0.1
    shape_power: float = 0.9
    colour_power: float = 0.4
    doubt_below: Share = 0.68
    lost_below: Share = 0.55
    guess_above: Share = 0.3
    leniency_step: Share = 0.015
    found_above: Share = 0.68
    search: bool = True


@dataclass(frozen=True)
class ConstellationSettings(Settable):
    particles: Count = 500
    leaves: bool = True
    superpixel_share: Annotated[float, 0.002, 0.25] = 0.005
    clusters: Count = 48
    queue_frames: Annotated[int, 1, 50] = 6
    learn_every_frames: Count = 5
    target_weight: Positive = 2.0
    boundary_weight: float = 0.5
    key_sharpness: float = 6.0
    step_sizes: Positive = 0.15
    size_step: Share = 0.004
    occlusion_below: Share = 0.5


@dataclass(frozen=True)
class CovarianceSettings(Settable):
    particles: Count = 150
    mean_shift: bool = True
    bandwidth_rate: Share = 0.01
    likelihood_variance: Positive = 0.1
    position_variance_px: float = 9.0
    size_step: Share = 0.01
    least_coefficient: Share = 0.8
    kept_share: Share = 0.6
    lost_coefficient: Share = 0.4


@dataclass(frozen=True)
class ViewsSettings(Settable):
    """When a view's own tracker is believed, among several."""

    keep_above: Share = 0.68
    regain_above: Share = 0.68
    most_surprise: float = 9.0
    box_noise: Positive = 0.05


@dataclass(frozen=True)
class FollowSettings(Settable):
    method: FollowMethod = "auto"
    learn: bool = True
    seed: Seed = 0
    auto: FilterSettings = FilterSettings()
    constellation: ConstellationSettings = ConstellationSettings()
    covariance: CovarianceSettings = CovarianceSettings()
    views: ViewsSettings = ViewsSettings()
