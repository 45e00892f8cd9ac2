"""The three layers of Yun's Paper A: a tracker in each view, mapping between views, and the likeliest result (§4)."""

from collections.abc import Mapping

import numpy as np

from passerby.appearance.covariance import patch_covariance
from passerby.appearance.histograms import bhattacharyya
from passerby.appearance.manifold import log_euclidean_distance, log_euclidean_geodesic
from passerby.appearance.patches import cut_patches
from passerby.multiview.geometry import TwoViews, map_pixels
from passerby.single.covariance import CovarianceTracker
from passerby.single.settings import FollowSettings
from passerby.single.target import Sighting, within_picture
from passerby.tables import Array


class ManifoldChoice:
    def __init__(self, cameras: Array, settings: FollowSettings) -> None:
        self._cameras, self._settings = cameras, settings
        self._trackers: dict[int, CovarianceTracker] = {}
        self._images: dict[int, Array] = {}
        self._references: dict[tuple[int, int], Array] = {}
        """By (k, i): the reference of view k, mapped to view i."""
        self._firsts: dict[int, tuple[Array, Array, Array]] = {}
        self._pairs: dict[tuple[int, int], TwoViews] = {}

    def begin(self, view: int, image: Array, centre: Array, size: Array) -> None:
        self._trackers[view] = CovarianceTracker(image, centre, size, self._settings)
        self._images[view], self._firsts[view] = image, (image, centre, size)
        for other in self._trackers:
            for k, i in ((view, other), (other, view)):
                self._references[k, i] = _mapped_covariance(*self._firsts[k], self._firsts[i][2])
                self._pairs[k, i] = TwoViews.of(self._cameras[k], self._cameras[i])

    def end(self, view: int) -> None:
        self._trackers.pop(view, None)

    def update(self, images: Mapping[int, Array], time_s: float) -> dict[int, Sighting]:
        """Views that have no new picture take part with their last."""
        self._images |= images
        for view, image in images.items():
            self._trackers[view].locate(image)
        found = {view: (tracker.state[:2], np.exp(tracker.state[2:4])) for view, tracker in self._trackers.items()}
        return {view: self._choose(view, found) for view in images}

    def _choose(self, i: int, found: Mapping[int, tuple[Array, Array]]) -> Sighting:
        tracker, image, (width, height) = self._trackers[i], self._images[i], found[i][1]
        mapped = {j: found[i] if j == i else self._pairs[j, i].map_box(*found[j], width / height) for j in found}
        boxes = {j: box for j, box in mapped.items() if box is not None and box[1].max() < 2 * max(image.shape)}
        references = np.array([self._references[k, i] for k in self._firsts])
        # The likelihood (6) falls with the distance (5), so the least distance is the estimate (7).
        distances = {
            j: log_euclidean_distance(references, _mapped_covariance(self._images[j], *found[j], size)).min()
            for j, (_, size) in boxes.items()
        }
        best = min(distances, key=distances.__getitem__, default=i)
        centre, size = boxes.get(best, found[i])
        if best != i:
            tracker.restart(*within_picture(centre, size, image))
        coefficient = bhattacharyya(tracker.describe(image, tracker.state)[1], tracker.reference_colours)
        covariance = self._settings.covariance
        if best == i and self._settings.learn and coefficient > covariance.least_coefficient:
            tracker.learn(image)
            for j in found:
                seen = _mapped_covariance(image, centre, size, found[j][1])
                self._references[i, j] = log_euclidean_geodesic(self._references[i, j], seen, 1 - covariance.kept_share)
        return Sighting(centre, size, coefficient, coefficient < covariance.lost_coefficient)


def _mapped_covariance(image: Array, centre: Array, size: Array, new_size: Array) -> Array:
    pixels = map_pixels(image, centre, size, new_size)
    return patch_covariance(cut_patches(pixels, np.array([[0.0, 0, *pixels.shape[1::-1]]]))[0])
