"""Seeded scenes with pictures, ground truth and a detector's noisy boxes."""

from passerby.simulate.presets import crowd, plaza
from passerby.simulate.scene import Scene, Walker
from passerby.simulate.site import Camera, Site, courtyard

__all__ = ["Camera", "Scene", "Site", "Walker", "courtyard", "crowd", "plaza"]
