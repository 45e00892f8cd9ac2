"""The instance-specific detector (Wang, chapter 5): it learns one person, and finds them in any pose."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from passerby import boxes
from passerby.appearance.codebook import Codebook, Superpixels
from passerby.appearance.view import View
from passerby.detect.ferns import CELL_PX, VOTES, Ferns
from passerby.detect.instance_settings import InstanceSettings
from passerby.motion.drift import units
from passerby.tables import Array

PALETTE_COLOURS = 6
_VIEW_PX, _PERSON_PX = 80, 52
_SUPERPIXEL_PX, _CLUSTERS, _KEPT_SAMPLES = 20, 24, 6
_DECAY, _RELEARN_FRAMES = 0.9, 10
_SURE_PATCH = 0.7
_VOTING = np.indices((_VIEW_PX, _VIEW_PX)).sum(axis=0) % 2 == 0
"""Neighbouring patches are nearly the same, so every other one votes."""
_AREA_RANGE = (0.5, 1.4)


class Example(NamedTuple):
    """A confident response of the person, with the boxes of those who conflict with them."""

    image: Array
    box: Array
    others: Array
    frames_away: int


class _Sample(NamedTuple):
    superpixels: Superpixels
    on_target: Array
    step: int


class InstanceDetector:
    def __init__(self, examples: Sequence[Example], settings: InstanceSettings, seed: int) -> None:
        """The first example is the one nearest in time."""
        self._settings, self._random = settings, np.random.default_rng(seed)
        self._ferns, self._step, self._area = Ferns(self._random), 0, boxes.areas(examples[0].box[None])[0]
        views = [self._view(example.image, example.box) for example in examples]
        masks = [_own_pixels(view, example.box, example.others) for view, example in zip(views, examples, strict=True)]
        self._first = [
            _sample(Superpixels.of(v.image, _SUPERPIXEL_PX), m, -e.frames_away)
            for v, m, e in zip(views, masks, examples, strict=True)
        ]
        self._samples: deque[_Sample] = deque(maxlen=_KEPT_SAMPLES)
        self._learn_colours()
        for view, mask, example, sample in zip(views, masks, examples, self._first, strict=True):
            prior = self._colour_score(sample.superpixels)
            self._learn_patches(
                view, self._ferns.leaves(view.image), mask, prior, example.box, _DECAY**example.frames_away
            )

    def palette(self) -> Array:
        """(6, 24): the colour filter's most positive clusters, by which people are compared across poses (§5.6)."""
        order = np.argsort(-self._codebook.target_share, kind="stable")
        positive = order[: max(int((self._codebook.target_share > 0.5).sum()), 1)]
        return self._codebook.centres[np.resize(positive, PALETTE_COLOURS)].astype(np.float16)

    def detect(self, image: Array, expected: Array, others: Array) -> Array | None:
        """The person's box near the expected one, from which it also learns; None if too few patches vote."""
        view = self._view(image, expected)
        superpixels, leaves = Superpixels.of(view.image, _SUPERPIXEL_PX), self._ferns.leaves(view.image)
        prior = self._colour_score(superpixels)
        chance = 1 / (1 + (1 / prior - 1) * np.exp(-self._ferns.log_ratio(leaves).clip(-30, 30)))  # (5.6)
        centre, voters = self._vote(leaves, chance)
        if len(voters) < max(self._settings.least_voters, 1):
            return None
        size = (expected[2:] - expected[:2]) / view.step
        if self._settings.grabcut and (outline := _segment(view, voters, chance, centre, size)) is not None:
            centre = centre + self._settings.reshaping * (boxes.centres(outline[None])[0] - centre)
            size = size + self._settings.reshaping * (outline[2:] - outline[:2] - size)
        size = size * view.step
        size *= np.sqrt(np.clip(size.prod() / self._area, *_AREA_RANGE) * self._area / size.prod())
        box = boxes.from_centre_and_size(view.outward(centre)[None], size[None])[0]

        self._step, mask = self._step + 1, _own_pixels(view, box, others)
        self._ferns.age(_DECAY)
        self._learn_patches(view, leaves, mask, prior, box, 1.0)
        if self._step % 2 == 0:
            self._samples.append(_sample(superpixels, mask, self._step))
        if self._step % _RELEARN_FRAMES == 0:
            self._learn_colours()
        return box

    @staticmethod
    def _view(image: Array, box: Array) -> View:
        extent = np.full(2, units(box[None])[0] * _VIEW_PX / _PERSON_PX)
        return View.of(image, boxes.centres(box[None])[0], extent, (_VIEW_PX, _VIEW_PX))

    def _learn_colours(self) -> None:
        """Algorithm 5. The detected responses never fade wholly, which keeps the filter from drifting."""
        samples = [*self._first, *self._samples]
        weight = np.concatenate([np.full(len(s.on_target), max(_DECAY ** (self._step - s.step), 0.3)) for s in samples])
        on_target = np.concatenate([sample.on_target for sample in samples])
        off_target = np.concatenate([sample.superpixels.area for sample in samples]) - on_target
        features = np.vstack([sample.superpixels.features for sample in samples])
        self._codebook = Codebook.learn(features, weight * on_target, weight * off_target, _CLUSTERS, self._random)

    def _colour_score(self, superpixels: Superpixels) -> Array:
        """Each pixel's discriminative score (5.1, 5.2)."""
        if not self._settings.colour_prior:
            return np.full(superpixels.labels.shape, 0.5)
        cluster, weight = self._codebook.quantise(superpixels.features)
        return (self._codebook.target_share[cluster] * weight).clip(1e-3, 0.99)[superpixels.labels]

    def _learn_patches(self, view: View, leaves: Array, mask: Array, prior: Array, box: Array, weight: float) -> None:
        centre = view.inward(boxes.centres(box[None])[0])
        self._ferns.learn(leaves, weight * mask * np.minimum(2 * prior, 1), weight * ~mask, centre)

    def _vote(self, leaves: Array, chance: Array) -> tuple[Array, Array]:
        """The Hough peak (5.10), and the patches that voted for it (5.11)."""
        rows, columns = np.nonzero((chance > _SURE_PATCH) & _VOTING)
        places = np.column_stack([columns, rows])
        votes = (places[:, None] + self._ferns.displacements(leaves[rows, columns])).clip(0, _VIEW_PX - 1)
        cells, weights = (votes[..., 1] * _VIEW_PX + votes[..., 0]).ravel(), np.repeat(chance[rows, columns], VOTES)
        tally = cv2.GaussianBlur(
            np.bincount(cells, weights, _VIEW_PX**2).reshape(_VIEW_PX, -1).astype(np.float32), (0, 0), CELL_PX / 2
        )
        peak = np.array(np.unravel_index(np.argmax(tally), tally.shape)[::-1])
        return peak + 0.5, places[(np.abs(votes - peak) <= CELL_PX / 2).all(axis=2).any(axis=1)]


def palette_distance(one: Array, other: Array) -> Array:
    """For palettes (n, 6, 24): the mean distance from each colour to the nearest of the other's, both ways."""
    distances = np.linalg.norm(one[:, :, None].astype(float) - other[:, None], axis=3)
    return (distances.min(axis=1).mean(axis=1) + distances.min(axis=2).mean(axis=1)) / 2


def _own_pixels(view: View, box: Array, others: Array) -> Array:
    """The box, less what nearer people cover."""
    masks = [view.mask((b[:2] + b[2:]) / 2, b[2:] - b[:2]) for b in (box, *others[others[:, 3] > box[3]])]
    return masks[0] & ~np.any(masks[1:], axis=0)


def _sample(superpixels: Superpixels, mask: Array, step: int) -> _Sample:
    return _Sample(superpixels, superpixels.area_within(mask), step)


def _segment(view: View, voters: Array, chance: Array, centre: Array, size: Array) -> Array | None:
    """The corners, in the view, of the mask that GrabCut grows from the voters."""
    near = view.mask(view.outward(centre), (size + 0.3 * _PERSON_PX) * view.step)
    seeds = np.where(near, np.where(chance > _SURE_PATCH, cv2.GC_PR_FGD, cv2.GC_PR_BGD), cv2.GC_BGD).astype(np.uint8)
    inner = voters[near[voters[:, 1], voters[:, 0]]]
    seeds[inner[:, 1], inner[:, 0]] = cv2.GC_FGD
    # Every other pixel is enough for a box, and takes a quarter of the time.
    seeds, image = np.ascontiguousarray(seeds[::2, ::2]), np.ascontiguousarray(view.image[::2, ::2])
    if min((seeds % 2).sum(), (1 - seeds % 2).sum()) < 5:
        return None
    cv2.setRNGSeed(0)
    cv2.grabCut(image, seeds, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
    rows, columns = np.nonzero(seeds % 2)
    if not len(rows):
        return None
    low, high = np.quantile(2 * np.column_stack([columns, rows]) + 0.5, (0.02, 0.98), axis=0)
    return np.concatenate([low - 2, high + 2])
