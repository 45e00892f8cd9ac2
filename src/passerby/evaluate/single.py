"""The measures of one followed target: OTB's (Wu, Lim and Yang), and the three distances of Yun's Paper A."""

from collections.abc import Iterable

import numpy as np

from passerby import boxes
from passerby.appearance.covariance import patch_covariance
from passerby.appearance.histograms import bhattacharyya, colour_bins, histogram
from passerby.appearance.manifold import log_euclidean_distance
from passerby.appearance.patches import cut_patches
from passerby.io.pictures import Picture, ToneMap
from passerby.tables import Array

_OVERLAPS = np.linspace(0, 1, 21)
_PRECISE_PX = 20


def target_scores(truth: Array, found: Array, pictures: Iterable[Picture] | None) -> dict[str, float]:
    """For corners in each frame; `found` is NaN where it has none, which fails. Distances are over the other frames."""
    shown = boxes.areas(truth) > 0
    both = shown & ~np.isnan(found[:, 0])
    true, own = truth[both], found[both]
    overlap = boxes.iou(true, own)
    centre = np.linalg.norm(boxes.centres(own) - boxes.centres(true), axis=1)
    scores = {
        "AUC": 100 * (overlap[:, None] > _OVERLAPS).mean(axis=1).sum() / shown.sum(),
        "Success": 100 * (overlap > 0.5).sum() / shown.sum(),
        "Precision": 100 * (centre <= _PRECISE_PX).sum() / shown.sum(),
        "Centre": centre.mean(),
        "Corner": np.hypot((own - true)[:, [0, 2, 0, 2]], (own - true)[:, [1, 1, 3, 3]]).mean(),
    }
    if pictures is not None:
        tone = ToneMap()
        distances = [
            _appearance_distances(tone(image, time_s), truth[frame], found[frame])
            for frame, time_s, image in pictures
            if frame < len(both) and both[frame]
        ]
        scores["Bhattacharyya"], scores["Geodesic"] = np.mean(distances, axis=0)
    return {name: float(value) for name, value in scores.items()}


def _appearance_distances(image: Array, true: Array, own: Array) -> tuple[float, float]:
    patches = cut_patches(image, np.array([true, own]))
    coefficient = bhattacharyya(*(histogram(colour_bins(patch)) for patch in patches))
    return (1 - coefficient) ** 0.5, float(log_euclidean_distance(*map(patch_covariance, patches)))
