"""One chosen target. Speeds are of the update call alone, as CSRT's is."""

import itertools
import re
import time

import numpy as np

import passerby
from benchmarks.bench import columns
from passerby.evaluate.pairing import Truth
from passerby.evaluate.single import target_scores
from passerby.io.pictures import ToneMap
from passerby.io.sources import open_footage
from passerby.io.target_files import TRUTH_NAME, read_target_file
from passerby.io.video_writer import write_video

_CLIP_FRAMES, _TARGETS_A_VIDEO, _ENTERING_FRAMES = 150, 3, 10
_THESIS_SUCCESS = {"Woman": 95.5, "Basketball": 91.0, "Singer1": 79.8}


def _pictures(folder):
    return (ToneMap()(picture.image, 0.0) for picture in open_footage(folder).footage.pictures())


def _clips(folder):
    return sorted(path.parent for path in folder.glob(f"*/{TRUTH_NAME}"))


def _follow(clip, method="auto", **options):
    truth, pictures, follower = (
        read_target_file(clip / TRUTH_NAME),
        _pictures(clip),
        passerby.Follower(method, **options),
    )
    follower.init(next(pictures), (*truth[0, :2], *(truth[0, 2:] - truth[0, :2])))
    found, spent_s = [follower.box], []
    for picture in itertools.islice(pictures, len(truth) - 1):
        began = time.perf_counter()
        follower.update(picture)
        spent_s.append(time.perf_counter() - began)
        found.append(follower.box)
    corners = np.array(found)
    corners[:, 2:] += corners[:, :2]
    return target_scores(truth, corners, None) | {"Frames/s": 1 / np.mean(spent_s)}


def _mean_over(folder, **options):
    _follow(min(_clips(folder), key=lambda clip: (clip / TRUTH_NAME).stat().st_size), **options)  # to be warm
    rows = [_follow(clip, **options) for clip in _clips(folder)]
    means = {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}
    return columns(means, "AUC", "Success") | {"Frames/s": round(means["Frames/s"])}


def _write_clip(folder, pictures, corners):
    write_video(
        folder / "video.mp4", ((k / 25, image) for k, image in enumerate(pictures)), pictures[0].shape[1::-1], 25
    )
    np.savetxt(folder / TRUTH_NAME, np.hstack([corners[:, :2] + 1, corners[:, 2:] - corners[:, :2]]), "%.1f", ",")


def _reversed_set(bench):
    """The end of each sequence, backwards."""
    for clip in _clips(bench.data / "single"):
        truth = read_target_file(clip / TRUTH_NAME)
        pictures = list(itertools.islice(_pictures(clip), len(truth)))
        _write_clip(bench.work / "reversed" / clip.name, pictures[::-1][:_CLIP_FRAMES], truth[::-1][:_CLIP_FRAMES])
    return bench.work / "reversed"


def _street_set(bench):
    """The people who are longest in view in each video, from when they are well inside it."""
    for sequence in bench.sequences("street"):
        truth = Truth.read(sequence / "gt/gt.txt")
        ids, lengths = np.unique(truth.id[truth.counts], return_counts=True)
        for identity in ids[np.argsort(-lengths, kind="stable")[:_TARGETS_A_VIDEO]]:
            rows = truth[truth.id == identity]
            rows = rows[np.argsort(rows.frame)][_ENTERING_FRAMES:][:_CLIP_FRAMES]
            rows = rows[rows.frame - rows.frame[0] == np.arange(len(rows))]
            pictures = list(itertools.islice(_pictures(sequence), rows.frame[0], rows.frame[-1] + 1))
            _write_clip(bench.work / "walkers" / f"{sequence.name[:3]}-{identity}", pictures, rows.corners)
    return bench.work / "walkers"


def against_csrt(bench):
    for name, folder in {
        "single": bench.data / "single",
        "reversed": _reversed_set(bench),
        "street": _street_set(bench),
    }.items():
        yield {"Clips": name, "Tracker": "passerby"} | _mean_over(folder)
        if bench.csrt_python:
            printed = bench.tool(bench.csrt_python, "single_peers.py", folder)
            auc, success, _, rate = re.findall(r"[\d.]+", re.search(r"CSRT MEAN(.*)", printed)[1])
            yield {"Clips": name, "Tracker": "CSRT", "AUC": auc, "Success": success, "Frames/s": rate}


def theses(bench):
    changes = {
        "auto": [{"learn": False}, {"auto.search": False}],
        "constellation": [{}, {"constellation.leaves": False}, {"learn": False}],
        "covariance": [{}, {"covariance.mean_shift": False}, {"learn": False}],
    }
    for method, variants in changes.items():
        for settings in variants:
            typed = "".join(f"`{key}=false`" for key in settings) or "none"
            yield {"Method": method, "`--set`": typed} | _mean_over(
                bench.data / "single", method=method, settings=settings
            )


def over_seeds(bench):
    for name, published in _THESIS_SUCCESS.items():
        clip = bench.data / "single" / name
        rates = [_follow(clip, "constellation", seed=seed)["Success"] for seed in range(5)]
        spread = f"{np.mean(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})"
        yield {
            "Sequence": name,
            "The thesis": published,
            "`constellation`": spread,
            "Default": _follow(clip)["Success"],
        }
