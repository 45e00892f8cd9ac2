"""DBNT, the superpixel constellation tracker (Wang, chapter 2)."""

from collections import deque
from typing import NamedTuple

import numpy as np

from passerby.appearance.codebook import Codebook, Superpixels
from passerby.appearance.view import View
from passerby.single.box_sums import box_sums
from passerby.single.leaves import QUARTERS, Evidence, Leaves
from passerby.single.particles import Particles
from passerby.single.settings import FollowSettings
from passerby.single.target import Sighting, size_of, within_picture
from passerby.tables import Array

_TARGET_PIXELS = 2500
_MARGIN_SIZES = 1.5
_LEAST_LIKELIHOOD = 0.05
_MOST_WIDENING = 3.0


class _Sample(NamedTuple):
    superpixels: Superpixels
    on_target: Array
    key: Array
    leaves: Array


class ConstellationTracker:
    def __init__(self, image: Array, centre: Array, size: Array, settings: FollowSettings) -> None:
        self._settings, self._learns = settings.constellation, settings.learn
        self._random, self._centre, self._size = np.random.default_rng(settings.seed), centre, size
        self._particles = Particles(np.array([*centre, *np.log(size)]), self._settings.particles, self._random)
        self._first = self._sample(*self._segment(image, 1.0), QUARTERS)
        self._queue: deque[_Sample] = deque(maxlen=self._settings.queue_frames)
        self._scores: deque[float] = deque(maxlen=self._settings.queue_frames)
        self._frames = self._hidden_frames = 0
        self._train()

    def update(self, image: Array) -> Sighting:
        """Algorithm 1, and then the update queue."""
        settings, particles = self._settings, self._particles
        widening = min(1 + self._hidden_frames / 5, _MOST_WIDENING)
        view, superpixels = self._segment(image, widening)
        particles.resample()
        particles.walk(np.repeat([widening * settings.step_sizes * size_of(self._size), settings.size_step], 2))
        centres, sizes = within_picture(particles.states[:, :2], np.exp(particles.states[:, 2:]), image)
        particles.states = np.hstack([centres, np.log(sizes)])
        keys = np.hstack([view.inward(centres), sizes / view.step])

        cluster, weight = self._codebook.quantise(superpixels.features)
        signed = ((2 * self._codebook.target_share[cluster] - 1) * weight)[superpixels.labels]
        # (2.9) is the sum of the signed scores in a box, here over the area of the last one.
        key_score = box_sums(signed, keys[:, :2], keys[:, 2:]) / np.prod(self._size / view.step)
        particles.weigh(settings.key_sharpness * key_score)
        leaves = self._leaves.draw(len(keys), self._random)
        if settings.leaves:
            evidence = Evidence.of(superpixels, self._codebook, cluster, weight)
            likelihood = self._leaves.likelihood(evidence, keys, leaves, settings.boundary_weight)
            particles.weigh(np.log(likelihood + _LEAST_LIKELIHOOD).sum(axis=1))

        best = particles.best
        score = (float(key_score[best]) + 1) / 2
        hidden = bool(self._scores) and score < settings.occlusion_below * float(np.mean(self._scores))
        self._hidden_frames = self._hidden_frames + 1 if hidden else 0
        if hidden:
            particles.states[:] = *self._centre, *np.log(self._size)
        else:
            self._centre, self._size = centres[best], np.exp(particles.weights @ particles.states[:, 2:])
            self._learn(view, superpixels, leaves[best], score)
        return Sighting(self._centre, self._size, min(max(score, 0), 1), hidden)

    def restart(self, centre: Array, size: Array) -> None:
        """Put the target there, keeping what was learned."""
        self._centre, self._size, self._hidden_frames = centre, size, 0
        self._particles.states[:] = *centre, *np.log(size)

    def _segment(self, image: Array, widening: float) -> tuple[View, Superpixels]:
        extent = self._size + widening * _MARGIN_SIZES * size_of(self._size)
        view = View.of(image, self._centre, extent, extent * np.sqrt(_TARGET_PIXELS) / size_of(self._size))
        return view, Superpixels.of(view.image, self._settings.superpixel_share * _TARGET_PIXELS)

    def _sample(self, view: View, superpixels: Superpixels, leaves: Array) -> _Sample:
        key = np.concatenate([view.inward(self._centre), self._size / view.step])
        return _Sample(superpixels, superpixels.area_within(view.mask(self._centre, self._size)), key, leaves)

    def _learn(self, view: View, superpixels: Superpixels, leaves: Array, score: float) -> None:
        self._frames += 1
        if self._frames == 1 or self._frames % self._settings.learn_every_frames == 0:
            self._scores.append(score)
            if self._learns:
                self._queue.append(self._sample(view, superpixels, leaves))
                self._train()

    def _train(self) -> None:
        samples, clusters = [self._first, *self._queue], self._settings.clusters
        features = np.vstack([sample.superpixels.features for sample in samples])
        on_target = np.concatenate([sample.on_target for sample in samples])
        area = np.concatenate([sample.superpixels.area for sample in samples])
        self._codebook = codebook = Codebook.learn(
            features, self._settings.target_weight * on_target, area - on_target, clusters, self._random
        )
        read = [
            (Evidence.of(s.superpixels, codebook, *codebook.quantise(s.superpixels.features)), s.key, s.leaves)
            for s in samples
        ]
        self._leaves = Leaves.learn(read, len(codebook.centres))
