"""A whole rig from the people: found afresh, or checked and synchronised if its cameras are known."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.calibration import verdict
from passerby.multiview.calibration.adjust import Fit
from passerby.multiview.calibration.joining import GEOMETRY, Links, chain_cameras, settle_together, spanning_tree
from passerby.multiview.calibration.pairs import Pairing, pair_up, synchronise
from passerby.multiview.calibration.stance import find_stance
from passerby.multiview.rig import Mount, Rig
from passerby.multiview.settings import GroundSettings
from passerby.multiview.views import View

_STRONG_SCORE = 60.0
"""Views that are connected by links this good need no link of their own."""
_USUAL_SHARE = 0.55
_OTHER_FOCALS = (0.65, 1.9)


def find_rig(views: Sequence[View], settings: GroundSettings) -> Rig:
    mounts = [Mount(view.name, find_stance(view), problem=verdict.own_problem(view)) for view in views]
    usable = [n for n, mount in enumerate(mounts) if not mount.problem]
    tried: dict[tuple[int, int], Pairing] = {}
    links: dict[tuple[int, int], Pairing] = {}

    def attempt(pair: tuple[int, int], cameras: Sequence[Mount]) -> None:
        both, start = [views[n] for n in pair], np.array([mount.camera for mount in cameras])
        found = pair_up(both, start, settings.most_offset_s)
        tried[pair] = max(found, tried.get(pair, found), key=lambda pairing: pairing.score)
        if verdict.is_true(found, both, start, settings.most_offset_s):
            links[pair] = found

    for pair in _open_pairs(usable, links, _STRONG_SCORE):
        attempt(pair, [mounts[n] for n in pair])
    # A lens far from the usual one stretches a view's ground so much that the votes scatter.
    for focal in _OTHER_FOCALS:
        for pair in _open_pairs(usable, links, 0):
            if verdict.is_promising(tried[pair]):
                attempt(pair, [replace(mounts[n], camera=find_stance(views[n], focal)) for n in pair])

    for ground, (order, tree) in enumerate(_trees(usable, links)):
        chained = [Mount(views[n].name, camera, ground) for n, camera in zip(order, chain_cameras(tree), strict=True)]
        settled, fit = settle_together([views[n] for n in order], chained, _middle_s(tree), GEOMETRY)
        x, y = np.median(fit.points[:, :2], axis=0) if fit else (0, 0)
        for n, mount in zip(order, settled, strict=True):
            mounts[n] = replace(mount, camera=cam.moved(mount.camera, 0, np.array([-x, -y])))
    for n in usable:
        if mounts[n].ground is None:
            mounts[n] = mounts[n].apart(verdict.why_not([found for pair, found in tried.items() if n in pair]))
    return Rig(tuple(mounts), settings.height_m)


def refit_rig(rig: Rig, views: Sequence[View], settings: GroundSettings) -> Rig:
    """The rig with this footage's clocks. Views that it no longer fits are set apart. `views` are in its order."""
    mounts = [m.apart(verdict.MOVING) if v.camera_moves else m for m, v in zip(rig.mounts, views, strict=True)]
    grounds = itertools.count()
    for members in replace(rig, mounts=tuple(mounts)).grounds():
        links: dict[tuple[int, int], Pairing] = {}
        refuted: set[int] = set()
        for pair in _open_pairs(members, links, _STRONG_SCORE):
            found = synchronise([views[n] for n in pair], rig.cameras(list(pair)), settings.most_offset_s)
            usual = min(mounts[n].quality.get("matched_share", 1.0) for n in pair)
            fits = verdict.still_fits(found, min(usual, 0.9) * 0.9 if usual < 1 else _USUAL_SHARE)
            links |= {pair: found} if fits else {}
            refuted |= set(pair) if fits is False else set()
        trees = list(_trees(members, links))
        linked = {n for order, _ in trees for n in order}
        for order, tree in trees:
            cameras = rig.cameras(order)
            cameras[:, [cam.OFFSET, cam.RATE]], ground = 0, next(grounds)
            for placed, new, fit in tree:
                offset_s = cameras[order.index(placed), cam.OFFSET] + fit.cameras[1, cam.OFFSET]
                cameras[order.index(new), cam.OFFSET] = offset_s
            timed = [replace(mounts[n], camera=camera, ground=ground) for n, camera in zip(order, cameras, strict=True)]
            for n, mount in zip(
                order, settle_together([views[n] for n in order], timed, _middle_s(tree), [])[0], strict=True
            ):
                mounts[n] = mount
        # With too few people to check it by, the rig is taken at its word, clocks included.
        untested = [n for n in members if n not in linked | refuted]
        root = trees[0][0][0] if trees else members[0]
        ground, lead_s = (mounts[root].ground if trees else next(grounds)) or 0, rig.mounts[root].camera[cam.OFFSET]
        for n in untested:
            camera = mounts[n].camera.copy()
            camera[cam.OFFSET] -= lead_s
            mounts[n] = replace(mounts[n], camera=camera, ground=ground)
        for n in refuted - linked:
            mounts[n] = mounts[n].apart(verdict.MISFIT)
    return replace(rig, mounts=tuple(mounts))


def _open_pairs(members: Sequence[int], links: Links, least_score: float) -> Iterator[tuple[int, int]]:
    """The pairs that links of that score do not yet connect, as `links` grows. Neighbours in the list come first."""
    for one, other in sorted(itertools.combinations(members, 2), key=lambda pair: pair[1] - pair[0]):
        strong = {pair: link for pair, link in links.items() if link.score >= least_score}
        if other not in (new for _, new, _ in spanning_tree(strong, one)):
            yield one, other


def _trees(members: Sequence[int], links: Links) -> Iterator[tuple[list[int], list[tuple[int, int, Fit]]]]:
    done: set[int] = set()
    for root in members:
        if root not in done and (tree := spanning_tree(links, root)):
            order = [root, *(new for _, new, _ in tree)]
            done |= set(order)
            yield order, tree


def _middle_s(tree: Sequence[tuple[int, int, Fit]]) -> float:
    return float(np.median(tree[0][2].sample.scene_s))
