"""The settings of the instance-specific detector. They load without its libraries."""

from dataclasses import dataclass

from passerby.settable import Settable, Share


@dataclass(frozen=True)
class InstanceSettings(Settable):
    colour_prior: bool = True
    grabcut: bool = True
    least_voters: int = 20
    reshaping: Share = 0.3
