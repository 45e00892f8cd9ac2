"""A rig: the cameras of a scene, their clocks, and how well they fit."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.lifting import USUAL_NOISE
from passerby.tables import Array

_WITHOUT_CLOCK = ~np.isin(np.arange(cam.PARAMETERS), (cam.OFFSET, cam.RATE))
_SCALES = {
    "cameras": "Lengths are as good as the given cameras.",
    "points, without people": "Lengths may be wrong by a factor of two: there were no people to measure by.",
}


@dataclass(frozen=True)
class Mount:
    """One view's part of a rig."""

    name: str
    camera: Array
    """As `passerby.multiview.camera` lays it out."""
    ground: int | None = None
    """Views of one number share their ground and their identities. None for a view that stands alone."""
    problem: str | None = None
    """Why it stands alone."""
    noise: tuple[float, float] = USUAL_NOISE
    quality: dict[str, float] = field(default_factory=dict)

    @property
    def offset_s(self) -> float:
        """What this view's clock reads at the scene's time 0."""
        return float(self.camera[cam.OFFSET])

    def apart(self, problem: str) -> Self:
        return replace(self, camera=self.camera * _WITHOUT_CLOCK, ground=None, problem=problem, quality={})


@dataclass(frozen=True)
class Rig:
    mounts: tuple[Mount, ...]
    height_m: float = cam.MEAN_HEIGHT_M
    """The people's mean height, in the unit of the cameras' positions."""
    origin: str = "people"
    """What the cameras were found from: 'people', 'points' or 'cameras'."""

    def grounds(self) -> list[list[int]]:
        """The places in `mounts` of the views of each ground."""
        numbers = sorted({mount.ground for mount in self.mounts if mount.ground is not None})
        return [[n for n, mount in enumerate(self.mounts) if mount.ground == number] for number in numbers]

    @property
    def metres(self) -> float:
        """Inside, lengths are those of people of the usual height. This turns them into metres."""
        return self.height_m / cam.MEAN_HEIGHT_M

    def on_one_clock(self) -> Self:
        return replace(
            self, mounts=tuple(replace(mount, camera=mount.camera * _WITHOUT_CLOCK) for mount in self.mounts)
        )

    def cameras(self, members: list[int]) -> Array:
        return np.array([self.mounts[n].camera for n in members])

    def trust(self) -> str:
        """How far to trust lengths and places, in words."""
        gaps = [
            mount.quality["disagreement_m"] * self.metres for mount in self.mounts if "disagreement_m" in mount.quality
        ]
        scale = _SCALES.get(self.origin, f"Lengths are good to about 15%, if the people average {self.height_m:g} m.")
        return scale + (
            f" One view alone places a person within about {max(gaps):.2f} m of the others." if gaps else ""
        )

    def __str__(self) -> str:
        lines = []
        for mount in self.mounts:
            camera, quality = mount.camera, mount.quality
            stance = (
                f"{np.exp(camera[cam.LOG_HEIGHT]) * self.metres:.1f} m up, {np.degrees(camera[cam.TILT]):.0f}° down"
            )
            fit = (
                f", {quality['matched_share']:.0%} matched to {quality['residual_px']:.1f} px"
                if "residual_px" in quality
                else ""
            )
            placed = f"ground {mount.ground}, {stance}, clock {camera[cam.OFFSET]:+.2f} s{fit}"
            lines.append(f"{mount.name}: {'not placed' if mount.ground is None else placed}")
        return "\n".join([*lines, self.trust()])

    def problems(self) -> list[str]:
        return [f"{mount.name}: {mount.problem}" for mount in self.mounts if mount.problem]
