"""The one particle filter: sequential importance sampling with resampling."""

import numpy as np

from passerby.tables import Array


class Particles:
    """Weights are kept as logarithms, so a sharp likelihood cannot underflow."""

    def __init__(self, state: Array, count: int, random: np.random.Generator) -> None:
        self.states, self._log_weights, self._random = np.tile(state, (count, 1)), np.zeros(count), random

    @property
    def best(self) -> int:
        return int(np.argmax(self._log_weights))

    @property
    def weights(self) -> Array:
        weights = np.exp(self._log_weights)
        return weights / weights.sum()

    def walk(self, spread: Array) -> None:
        """A Gaussian random step, with these standard deviations."""
        self.states += spread * self._random.standard_normal(self.states.shape)

    def weigh(self, log_likelihood: Array) -> None:
        self._log_weights += log_likelihood
        self._log_weights -= self._log_weights.max()

    def resample(self, least_effective_share: float = 1.0) -> None:
        """Draw again, systematically, if fewer than that share of the particles still count."""
        weights, count = self.weights, len(self.states)
        if 1 / (weights @ weights) < least_effective_share * count:
            places = (np.arange(count) + self._random.random()) / count
            self.states = self.states[np.searchsorted(np.cumsum(weights), places).clip(max=count - 1)]
            self._log_weights = np.zeros(count)
