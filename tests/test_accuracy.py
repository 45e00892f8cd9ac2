"""Guards on the figures in docs/benchmarks.md. They need the benchmark data."""

import numpy as np
import pytest

import passerby
from benchmarks.scenes import are_merged, boxes_between, ground_error


def score(folder, out, **options):
    for sequence in sorted(path.parent for path in folder.glob("*/seqinfo.ini")):
        passerby.track(sequence, **options).save(out / f"{sequence.name}.txt")
    return passerby.eval(folder, out)["ALL"]


@pytest.mark.parametrize(
    ("name", "options", "hota", "idf1", "switches"),
    [
        ("street", {"detections": "detr"}, 64, 85, 20),
        ("street", {"detections": "det"}, 53, 74, 30),
        ("street", {"detections": "detr", "method": "gcast"}, 59, 77, 45),
        ("street", {"detections": "detr", "method": "bqpt"}, 59, 77, 45),
        ("mot17-val", {"detections": "det"}, 72, 84, 60),
        ("dance", {"detections": "det", "reentry": True}, 58, 60, 600),
    ],
)
def test_accuracy_holds(data, tmp_path, name, options, hota, idf1, switches):
    scores = score(data / name, tmp_path, **{"reentry": False} | options)
    assert scores["HOTA"] >= hota and scores["IDF1"] >= idf1 and scores["IDSW"] <= switches


@pytest.mark.parametrize("view", ["View_001", "View_006"])
def test_reentry_pays_on_pets(data, view):
    folder = data / "views/pets09" / view
    on, off = (passerby.eval(folder, passerby.track(folder, detections="det", reentry=r))["ALL"] for r in (True, False))
    assert on["IDF1"] >= max(off["IDF1"] + 10, 85)


def test_gaps_in_the_detections_are_bridged(data, tmp_path):
    scores = score(data / "street", tmp_path, detections="gappy", reentry=False)
    assert scores["HOTA"] >= 52 and scores["Recall"] >= 75 and scores["Precision"] >= 85


def follow(folder, **options):
    box = np.array((folder / "groundtruth_rect.txt").read_text().replace(",", " ").split()[:4], float) - (1, 1, 0, 0)
    return passerby.follow(folder, box, fps=30, **options)


@pytest.mark.parametrize(("method", "auc"), [("auto", 66), ("constellation", 55), ("covariance", 48)])
def test_following_holds(data, method, auc):
    """The theses' methods are slow, so they run on the short sequences only."""
    folders = [
        truth.parent
        for truth in (data / "single").glob("*/groundtruth_rect.txt")
        if method == "auto" or len(truth.read_text().splitlines()) < 320
    ]
    assert np.mean([passerby.eval(folder, follow(folder, method=method))["ALL"]["AUC"] for folder in folders]) >= auc


def test_the_jogger_is_lost_only_behind_the_pole(data):
    tracks = follow(folder := data / "single/Jogging-1")
    assert tracks.lost.sum() >= 5 and set(tracks.frame[tracks.lost]) <= set(range(62, 90))
    assert passerby.eval(folder, tracks)["ALL"]["Success"] > 90


@pytest.mark.parametrize(("name", "idf1", "error_m"), [("pets09", 90, 0.4), ("wildtrack", 90, 0.15)])
def test_scenes_hold(data, name, idf1, error_m):
    tracks = passerby.scene(folder := data / "views" / name, detections="det")
    assert passerby.eval(folder, tracks)["ALL"]["IDF1"] >= idf1 and ground_error(folder, tracks)[0] < error_m


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pets_at_other_times_is_not_merged(data, tmp_path):
    for one, other, starts in ((7, 6, (392, 560)), (5, 7, (49, 511)), (5, 1, (574, 35))):
        views = (data / f"views/pets09/View_00{view}" for view in (one, other))
        clips = [
            boxes_between(view, tmp_path / name, first, 140)
            for view, name, first in zip(views, "ab", starts, strict=True)
        ]
        assert not are_merged(clips, detections="det")
