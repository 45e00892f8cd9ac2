"""Superpixels, and the codebook that tells a target's from the background's (Wang, §2.4.2)."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from skimage.segmentation import slic

from passerby.appearance.stripes import BIN_PLACES, BINS
from passerby.compiled import kernel
from passerby.tables import Array

_SPATIAL_WEIGHT = 10
_SLIC_ROUNDS, _CLUSTER_ROUNDS = 2, 4
_MOST_SAMPLES = 2000
_LEAST_RADIUS = 0.05


@dataclass(frozen=True)
class Superpixels:
    labels: Array
    """Each pixel's superpixel."""
    features: Array
    """(n, 24): the square roots of each one's histograms of L, a and b."""
    area: Array

    @classmethod
    def of(cls, image: Array, pixels_each: float) -> Self:
        lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
        # slic brings its input into [0, 1], so the weight is scaled alike.
        compactness = _SPATIAL_WEIGHT * 2 / max(int(lab.max()) - int(lab.min()), 1)
        count = max(round(lab.shape[0] * lab.shape[1] / pixels_each), 1)
        labels = slic(
            lab.astype(np.float32),
            count,
            compactness,
            _SLIC_ROUNDS,
            convert2lab=False,
            enforce_connectivity=False,
            start_label=0,
        )
        area = np.bincount(labels.ravel())
        return cls(
            labels, np.sqrt(_histograms(lab, labels, BIN_PLACES, len(area)) / np.maximum(area, 1)[:, None]), area
        )

    def area_within(self, mask: Array) -> Array:
        return np.bincount(self.labels.ravel(), mask.ravel(), len(self.area))


@dataclass(frozen=True)
class Codebook:
    centres: Array
    radii: Array
    target_share: Array
    """Each cluster's h (2.7): the share of its area that lies on the target."""

    @classmethod
    def learn(
        cls, features: Array, on_target: Array, on_background: Array, size: int, random: np.random.Generator
    ) -> Self:
        """Cluster superpixels by k-means, given the area that each has on the target and off it."""
        # Seeds are drawn from the target as often as from the background, which is far larger.
        chance = on_target / (on_target.sum() + 1e-9) + on_background / (on_background.sum() + 1e-9) + 1e-9
        sample = features[random.choice(len(features), min(len(features), _MOST_SAMPLES), p=chance / chance.sum())]
        centres = _k_means(sample, sample[:size].copy())
        cluster, distance = _nearest(features, centres)
        target, background = (np.bincount(cluster, area, len(centres)) for area in (on_target, on_background))
        radii = np.zeros(len(centres))
        np.maximum.at(radii, cluster, distance)
        return cls(centres, np.maximum(radii, _LEAST_RADIUS), target / (target + background + 1e-9))

    def quantise(self, features: Array) -> tuple[Array, Array]:
        """Each superpixel's cluster, and the weight exp(−distance² / radius) of (2.8) and (2.11)."""
        cluster, distance = _nearest(features, self.centres)
        return cluster, np.exp(-np.square(distance) / self.radii[cluster])


@kernel
def _histograms(lab: Array, labels: Array, places: Array, count: int) -> Array:
    counts = np.zeros((count, 3 * BINS))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            for channel in range(3):
                place = places[channel, lab[y, x, channel]]
                at, share = channel * BINS + int(place), place - int(place)
                counts[labels[y, x], at] += 1 - share
                counts[labels[y, x], at + 1] += share
    return counts


@kernel
def _nearest(features: Array, centres: Array) -> tuple[Array, Array]:
    """Each row's cluster and distance. At this size SciPy's vq spends many times as long waking its threads."""
    cluster, squared = np.zeros(len(features), np.int64), np.full(len(features), np.inf)
    for n in range(len(features)):
        for m in range(len(centres)):
            total = 0.0
            for k in range(features.shape[1]):
                total += (features[n, k] - centres[m, k]) ** 2
            if total < squared[n]:
                cluster[n], squared[n] = m, total
    return cluster, np.sqrt(squared)


def _k_means(sample: Array, centres: Array) -> Array:
    for _ in range(_CLUSTER_ROUNDS):
        cluster = _nearest(sample, centres)[0]
        sums = np.column_stack([np.bincount(cluster, column, len(centres)) for column in sample.T])
        centres = (sums + 1e-3 * centres) / (np.bincount(cluster, minlength=len(centres))[:, None] + 1e-3)
    return centres
