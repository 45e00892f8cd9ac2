"""The four leaf parts of the constellation: their Gaussian constraints (Wang, 2.6) and templates (2.11, 2.12)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from passerby.appearance.codebook import Codebook, Superpixels
from passerby.compiled import kernel
from passerby.tables import Array

# A leaf's state is its centre and size as shares of the key part's size, and its rotation.
QUARTERS = np.array([(x, y, 0.5, 0.5, 0.0) for y in (-0.25, 0.25) for x in (-0.25, 0.25)])
_LEAST_SPREAD = np.array([0.015, 0.015, 0.01, 0.01, 0.03])
_GRID = 8


@dataclass(frozen=True)
class Evidence:
    """A view's superpixels, read with a codebook."""

    labels: Array
    cluster: Array
    vote: Array
    """Each superpixel's weight, or 0 if its cluster is the background's."""
    boundary: Array
    """Whether each superpixel is the target's and touches the background."""

    @classmethod
    def of(cls, superpixels: Superpixels, codebook: Codebook, cluster: Array, weight: Array) -> Self:
        positive = codebook.target_share[cluster] > 0.5
        mask = positive[superpixels.labels].astype(np.uint8)
        touching = superpixels.area_within(mask - cv2.erode(mask, np.ones((3, 3), np.uint8)))
        return cls(superpixels.labels, cluster, weight * positive, touching > 0)

    def under(self, keys: Array, leaves: Array) -> Array:
        """(n, 4, 64): the superpixels on a grid over each leaf. Keys are centre and size in the view's pixels."""
        return _sample(self.labels, keys, leaves)


@dataclass(frozen=True)
class Leaves:
    mean: Array
    spread: Array
    patterns: Array
    """(4, clusters), summing to 1."""
    boundaries: Array
    """(4, 64)."""

    @classmethod
    def learn(cls, samples: Sequence[tuple[Evidence, Array, Array]], clusters: int) -> Self:
        """From each training frame's evidence, key state and leaf states."""
        patterns, boundaries = np.zeros((len(QUARTERS), clusters)), np.zeros((len(QUARTERS), _GRID**2))
        for evidence, key, leaves in samples:
            under = evidence.under(key[None], leaves[None])[0]
            np.add.at(patterns, (np.arange(len(QUARTERS))[:, None], evidence.cluster[under]), evidence.vote[under])
            boundaries += evidence.boundary[under] / len(samples)
        states = np.array([leaves for _, _, leaves in samples])
        patterns /= patterns.sum(axis=1, keepdims=True) + 1e-9
        return cls(states.mean(axis=0), np.hypot(states.std(axis=0), _LEAST_SPREAD), patterns, boundaries)

    def draw(self, count: int, random: np.random.Generator) -> Array:
        return self.mean + self.spread * random.standard_normal((count, *self.mean.shape))

    def likelihood(self, evidence: Evidence, keys: Array, leaves: Array, boundary_weight: float) -> Array:
        """(n, 4): l_c + λ·l_b, with each term about 1 for a leaf that is like its template."""
        under = evidence.under(keys, leaves)
        agreement = np.take_along_axis((self.patterns[:, evidence.cluster] * evidence.vote)[None], under, axis=2)
        colour = (
            agreement.sum(axis=2)
            / (evidence.vote[under].sum(axis=2) + 1)
            / (np.square(self.patterns).sum(axis=1) + 1e-9)
        )
        outline = (evidence.boundary[under] * self.boundaries).sum(axis=2) / (
            np.square(self.boundaries).sum(axis=1) + 1
        )
        return colour + boundary_weight * outline


@kernel
def _sample(labels: Array, keys: Array, leaves: Array) -> Array:
    under = np.empty((len(keys), leaves.shape[1], _GRID**2), np.int64)
    for n in range(len(keys)):
        for k in range(leaves.shape[1]):
            leaf, key = leaves[n, k], keys[n]
            cos, sin = np.cos(leaf[4]), np.sin(leaf[4])
            for point in range(_GRID**2):
                u = ((point % _GRID + 0.5) / _GRID - 0.5) * leaf[2] * key[2]
                v = ((point // _GRID + 0.5) / _GRID - 0.5) * leaf[3] * key[3]
                x, y = key[0] + leaf[0] * key[2] + cos * u - sin * v, key[1] + leaf[1] * key[3] + sin * u + cos * v
                under[n, k, point] = labels[
                    int(min(max(y, 0), labels.shape[0] - 1)), int(min(max(x, 0), labels.shape[1] - 1))
                ]
    return under
