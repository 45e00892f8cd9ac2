"""`follow` in several views, with the target covered for 100 frames in one view at a time (Paper A, case g)."""

import cv2
import numpy as np

import passerby
from passerby.io.sources import open_footage
from passerby.io.video_writer import write_video
from passerby.multiview.rig_file import write_rig

CLEAR, COVERED = 25, 100
# The scene, its views with pictures, and for each target its id and first frame.
CASES = [
    ("campus", ("c0", "c1", "c2"), ((1, 702), (2, 702), (3, 702))),
    ("pets09", ("View_001", "View_006"), ((4, 40), (5, 40))),
]


def covered_clip(sequence, truth, covered, path):
    """The truth's frames, with a textured board over the target in those that are `covered`."""
    source, random = open_footage(sequence), np.random.default_rng(0)
    board = cv2.resize(random.integers(60, 200, (8, 5, 3), np.uint8), (100, 160), interpolation=cv2.INTER_CUBIC)

    def pictures():
        span_s = (truth.frame[[0, -1]] + (-0.5, 0.5)) / source.fps
        for number, (_, time_s, image) in enumerate(source.footage.pictures(max(span_s[0], 0), span_s[1])):
            image, margin = image.copy(), 0.1 * truth.height[number] * np.array([-1, -1, 1, 1])
            left, top, right, bottom = (truth.corners[number] + margin).clip(0, source.size * 2).astype(int)
            if number in covered:
                image[top:bottom, left:right] = cv2.resize(board, (right - left, bottom - top))
            yield time_s, image

    if not path.exists():
        write_video(path, pictures(), source.size, source.fps)
    return path


def cases(bench):
    """Each target's clips, truths and rig."""
    for name, views, targets in CASES:
        folder, rig = bench.data / "views" / name, bench.work / f"follow-views/{name}.json"
        if not rig.exists():
            found = passerby.calibrate(
                [folder / view for view in views], detections="det" if name == "pets09" else None
            )
            write_rig(found, rig)
        for target, first in targets:
            clips, truths = [], []
            for number, view in enumerate(views):
                truth = passerby.Tracks.load(folder / view / "gt/gt.txt")
                truth = truth[(truth.id == target) & (truth.frame >= first)][: len(views) * (CLEAR + COVERED)]
                covered = range(number * (CLEAR + COVERED) + CLEAR, (number + 1) * (CLEAR + COVERED))
                path = bench.work / f"follow-views/{name}-{target}/{view}.mp4"
                clips.append(covered_clip(folder / view, truth, covered, path))
                truths.append(truth)
            yield name, clips, truths, rig


def corner_error(rows, truth):
    """The mean distance of the four corners (15), in percent of the target's height."""
    apart = (rows.corners - truth.corners[rows.frame])[:, [[0, 1], [2, 1], [0, 3], [2, 3]]]
    return float(100 * (np.linalg.norm(apart, axis=2).mean(axis=1) / truth.height[rows.frame]).mean())


def errors(clips, truths, rig, boxes=None, **options):
    firsts = [(truth.x[0], truth.y[0], truth.width[0], truth.height[0]) for truth in truths]
    if rig is None:
        return [
            corner_error(passerby.follow(*given, **options), truth)
            for *given, truth in zip(clips, firsts, truths, strict=True)
        ]
    rows = passerby.follow(clips, firsts[:boxes], rig=rig, **options)
    return [corner_error(rows[rows.view == clip.stem], truth) for clip, truth in zip(clips, truths, strict=True)]


def occluded(bench):
    every = list(cases(bench))
    for method in ("auto", "covariance"):
        ways = {
            "each view alone": {"rig": None},
            "all views": {},
            "no online learning": {"settings": {"learn": False}},
            "one box": {"boxes": 1},
        }
        for title, options in ways.items():
            found = {name: [] for name, *_ in CASES}
            for name, clips, truths, rig in every:
                found[name] += errors(clips, truths, **{"rig": rig, "method": method} | options)
            yield {"method": method, "with": title} | {
                f"{name}, %": float(np.mean(each)) for name, each in found.items()
            }
