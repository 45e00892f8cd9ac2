"""The covariance tracker of one view (Yun, Paper A, §5), with its online learning (§4.3)."""

import numpy as np

from passerby.appearance.covariance import pixel_features, region_covariances
from passerby.appearance.histograms import bhattacharyya
from passerby.appearance.manifold import log_euclidean_distance, log_euclidean_geodesic
from passerby.appearance.patches import PATCH_HEIGHT, PATCH_WIDTH
from passerby.appearance.view import View
from passerby.single.mean_shift import Colours, inscribed_bandwidth
from passerby.single.particles import Particles
from passerby.single.settings import FollowSettings
from passerby.single.target import Sighting, within_picture
from passerby.tables import Array

_PATCH = np.array([PATCH_WIDTH, PATCH_HEIGHT])
_VIEW_SIDES = np.array([3, 2])
_LEAST_EFFECTIVE_SHARE = 1 / 3
# Standard deviations of the rotation, the skew and the three projective terms (§6.1).
_SHAPE_SPREAD = np.sqrt([1e-4, 0, 1e-6, 1e-6, 1e-6])


def warps_of(states: Array) -> Array:
    """(n, 3, 3) from the nine parameters (3): x, y, log width, log height, rotation, skew, and u, v, w."""
    (width, height), (turn, skew) = np.exp(states[:, 2:4].T), states[:, 4:6].T
    cos, sin = np.cos(turn), np.sin(turn)
    warps = np.zeros((len(states), 3, 3))
    warps[:, 0, :2] = np.column_stack([cos * width, (skew * cos - sin) * height])
    warps[:, 1, :2] = np.column_stack([sin * width, (skew * sin + cos) * height])
    warps[:, 2] = states[:, 6:]
    warps[:, :2] += states[:, :2, None] * warps[:, 2:]
    return warps


class CovarianceTracker:
    """`update` is `locate` and then `learn`. With several views, `restart` comes between them."""

    def __init__(self, image: Array, centre: Array, size: Array, settings: FollowSettings) -> None:
        self._settings, self._learns = settings.covariance, settings.learn
        self._random = np.random.default_rng(settings.seed)
        self.restart(centre, size)
        self.reference, self.reference_colours = self.describe(image, self.state)

    def restart(self, centre: Array, size: Array) -> None:
        """Put the target there, keeping the reference."""
        self.state = np.array([*centre, *np.log(size), 0, 0, 0, 0, 1])
        self._particles = Particles(self.state, self._settings.particles, self._random)
        self._bandwidth_shape = inscribed_bandwidth(np.ones(2))

    def update(self, image: Array) -> Sighting:
        self.locate(image)
        coefficient = self.learn(image)
        return Sighting(
            self.state[:2], np.exp(self.state[2:4]), coefficient, coefficient < self._settings.lost_coefficient
        )

    def locate(self, image: Array) -> None:
        settings, particles, size = self._settings, self._particles, np.exp(self.state[2:4])
        centre = self.state[:2]
        if settings.mean_shift:
            colours, scale = Colours(View.of(image, centre, 3 * size, (48, 48))), np.outer(size, size)
            centre, bandwidth = colours.climb(
                self.reference_colours, centre, self._bandwidth_shape * scale, settings.bandwidth_rate
            )
            # The bandwidth gives the kernel's shape; its area follows the box.
            self._bandwidth_shape = bandwidth / scale / (4 * np.sqrt(np.linalg.det(bandwidth / scale)))
            particles.states[:, :2] += centre - self.state[:2]
        particles.walk(
            np.array([*[np.sqrt(settings.position_variance_px)] * 2, *[settings.size_step] * 2, *_SHAPE_SPREAD])
        )
        states = particles.states
        states[:, :2], sizes = within_picture(states[:, :2], np.exp(states[:, 2:4]), image)
        states[:, 2:4], states[:, 6:] = np.log(sizes), states[:, 6:].clip((-0.3, -0.3, 0.8), (0.3, 0.3, 1.2))
        view = View.of(image, centre, _VIEW_SIDES * size, _VIEW_SIDES * _PATCH)
        distance = log_euclidean_distance(self.reference, _covariances(view, states))
        particles.weigh(-np.square(distance) / (2 * settings.likelihood_variance))
        self.state = states[particles.best].copy()
        particles.resample(_LEAST_EFFECTIVE_SHARE)

    def learn(self, image: Array) -> float:
        """Move the reference along the geodesic (10), unless the colours suggest an occlusion. Gives their ρ (8)."""
        covariance, colours = self.describe(image, self.state)
        coefficient, kept = bhattacharyya(colours, self.reference_colours), self._settings.kept_share
        if self._learns and coefficient > self._settings.least_coefficient:
            self.reference = log_euclidean_geodesic(self.reference, covariance, 1 - kept)
        return coefficient

    @staticmethod
    def describe(image: Array, state: Array) -> tuple[Array, Array]:
        """A region's covariance and colour histogram."""
        centre, size = state[:2], np.exp(state[2:4])
        view = View.of(image, centre, 1.5 * size, 1.5 * _PATCH)
        return _covariances(view, state[None])[0], Colours(view).histogram(centre, inscribed_bandwidth(size))


def _covariances(view: View, states: Array) -> Array:
    inward = np.eye(3)
    inward[:2] = np.column_stack([np.diag(1 / view.step), -view.origin / view.step])
    return region_covariances(pixel_features(view.image), inward @ warps_of(states))
