"""A way to compare looks that is learned from one video's tracklets, with no labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.tables import Array

DIMENSIONS = 24
_SHRINKAGE = 0.3
_MOST_SAMPLES = 3000


@dataclass(frozen=True)
class LookMetric:
    """A projection under which one person's looks point one way, and different people's point apart."""

    mean: Array
    projection: Array

    @classmethod
    def learn(cls, looks: Array, person: Array, weight: Array) -> Self:
        """Whiten by the scatter within tracklets, then keep the directions in which looks still vary most."""
        pick = slice(None, None, len(looks) // _MOST_SAMPLES + 1)
        looks, weight = looks[pick].astype(float), weight[pick] + 1e-6
        person = np.unique(person[pick], return_inverse=True)[1]
        centres = np.zeros((person.max() + 1, looks.shape[1]))
        np.add.at(centres, person, looks * weight[:, None])
        centres /= np.bincount(person, weight)[:, None]
        mean, root = np.average(looks, axis=0, weights=weight), np.sqrt(weight / weight.sum())[:, None]
        inside, overall = (looks - centres[person]) * root, (looks - mean) * root
        within, total = inside.T @ inside, overall.T @ overall
        # With few samples the whitening gives way to the plain distance.
        ridge = (_SHRINKAGE * np.trace(within) + np.trace(total) * 10 / len(looks)) / len(mean) + 1e-12
        spread, axes = np.linalg.eigh(within + ridge * np.eye(len(mean)))
        whiten = axes / np.sqrt(spread)
        variety, axes = np.linalg.eigh(whiten.T @ total @ whiten)
        variety, axes = np.maximum(variety[::-1][:DIMENSIONS], 0), axes[:, ::-1][:, :DIMENSIONS]
        projection = np.zeros((len(mean), DIMENSIONS))
        # A few very telling directions must not drown the rest.
        projection[:, : axes.shape[1]] = whiten @ axes / (1 + variety) ** 0.25
        return cls(mean, projection)

    def embed(self, looks: Array) -> Array:
        """Unit vectors, whose dot product is the likeness."""
        vectors = (looks - self.mean) @ self.projection
        return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
