"""The classes that a user wants, among those that a detector knows."""

import difflib
from collections.abc import Sequence

import numpy as np

from passerby.detect.selection import plain_class
from passerby.detect.tiling import Found
from passerby.errors import InputError
from passerby.tables import Array


class ClassChoice:
    def __init__(self, labels: Sequence[str], wanted: Sequence[str]) -> None:
        self._labels, known = np.array(labels), [plain_class(label) for label in labels]
        for name in wanted:
            if plain_class(name) not in known:
                like = difflib.get_close_matches(plain_class(name), known, 1)
                remedy = f"did you mean '{like[0]}'?" if like else f"it knows {', '.join(labels[:6])} and so on"
                raise InputError(f"--classes: the detector knows no '{name}'; {remedy}")
        self._wanted = np.array([known.index(plain_class(name)) for name in wanted])

    def pick(self, corners: Array, chances: Array, least_score: float) -> Found:
        """Each box with the likeliest of the wanted classes, if that is likely enough."""
        wanted = chances[:, self._wanted].astype(float)
        found = Found(corners.astype(float), wanted.max(axis=1), self._labels[self._wanted[wanted.argmax(axis=1)]])
        return found[(found.score >= least_score) & (corners[:, 2:] > corners[:, :2]).all(axis=1)]
