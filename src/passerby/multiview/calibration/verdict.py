"""When a fit between two views is to be believed, and what to say when it is not."""

from collections.abc import Sequence

import numpy as np

from passerby.multiview.calibration.pairs import Pairing, pair_up
from passerby.multiview.views import View
from passerby.tables import Array

_LEAST_SCORE, _LEAST_FALSE_SCORE = 15.0, 2.0
_SHARES, _MARGINS = (0.65, 0.8), (8.0, 2.5)
"""A fit must beat false ones by a margin, and by a wide one unless it explains nearly every box."""
_LEAST_BREADTH_M, _LEAST_BOXES, _LEAST_CHANCES = 0.4, 40, 40
_STILL_SHARE = 0.6

MOVING = "the camera moves, so it has no fixed place in the scene; use footage from a fixed camera"
TOO_FEW = "has too few people to calibrate from; give a longer recording, or --rig"
STRAIGHT = "its people keep to one straight path, which fits many geometries; give footage of other paths, or --rig"
STILL = "its people hardly move, which fits several geometries; give footage in which they walk, or --rig"
NO_OVERLAP = (
    "shows no place at the same time as another view does, as far as its people tell; "
    "if it does, give a longer recording, or a greater scene.most_offset_s"
)
MISFIT = "does not fit the rig: its camera has moved, or it was filmed at another time; calibrate again"


def own_problem(view: View) -> str | None:
    return MOVING if view.camera_moves else TOO_FEW if len(view.boxes) < _LEAST_BOXES else None


def is_true(pairing: Pairing, views: Sequence[View], cameras: Array, most_offset_s: float) -> bool:
    """The same search with one view played backwards shows how well a false geometry can fit these people."""
    if pairing.score < _LEAST_SCORE or pairing.breadth_m < _LEAST_BREADTH_M:
        return False
    bar = pairing.score / float(np.interp(pairing.share, _SHARES, _MARGINS))
    false = max(pair_up([views[0], views[1].backwards()], cameras, most_offset_s).score, _LEAST_FALSE_SCORE)
    if bar / 3 < false < bar:  # the search may have been unlucky
        false = max(false, pair_up([views[1], views[0].backwards()], cameras[::-1], most_offset_s).score)
    return false < bar


def is_promising(pairing: Pairing) -> bool:
    """Whether a pair that failed is worth a search from another start."""
    return pairing.score > _LEAST_SCORE / 3


def why_not(pairings: Sequence[Pairing]) -> str:
    """The likeliest cause of a view's failure with all the others."""
    best = max(pairings, key=lambda pairing: pairing.matches * pairing.share, default=Pairing())
    if best.share < _STILL_SHARE:
        return NO_OVERLAP
    if best.chance_share > 0.7 * best.share:
        return STILL
    return STRAIGHT if best.breadth_m < _LEAST_BREADTH_M else TOO_FEW if best.share > _SHARES[1] else NO_OVERLAP


def still_fits(pairing: Pairing, usual_share: float) -> bool | None:
    """Whether two known cameras agree on the people. None if they share too few to tell."""
    if pairing.chances < _LEAST_CHANCES:
        return None
    return pairing.share >= 0.7 * usual_share and pairing.share >= min(1.3 * pairing.chance_share, _STILL_SHARE)
