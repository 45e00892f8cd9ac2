"""Seeded scenes with pictures, ground truth and a detector's noisy boxes."""

from passerby.simulate.presets import crowd, plaza
from passerby.simulate.scene import Scene, Walker

__all__ = ["Scene", "Walker", "crowd", "plaza"]
