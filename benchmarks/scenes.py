"""Several cameras: shared identities, the geometry, the clocks, and what must not be merged."""

import json
import shutil

import cv2
import numpy as np
import polars as pl

import passerby
from benchmarks.bench import columns
from passerby import boxes
from passerby.io.box_files import BoxFile
from passerby.matching import assign
from passerby.multiview.camera import to_opencv
from passerby.multiview.geometry import projection
from passerby.multiview.rig_file import read_rig
from passerby.simulate import courtyard

DETECTIONS = {"pets09": "det", "wildtrack": "det", "campus": None}


def run(bench, name, **options):
    out = bench.work / f"scene-{name}"
    tracks = passerby.scene(
        bench.data / "views" / name, out, detections=DETECTIONS[name], format="mot", overwrite=True, **options
    )
    return tracks, out, json.loads((out / "run.json").read_text())


def true_places(folder, view, truth):
    """From ground.txt, or else from the true feet and the official camera."""
    if (folder / "ground.txt").exists():
        known = {(f - 1, i): (x, y) for f, i, x, y in np.loadtxt(folder / "ground.txt", delimiter=",")}
        return np.array([known[key] for key in zip(truth.frame, truth.id, strict=True)])

    camera = next(mount.camera for mount in read_rig(folder / "cameras.json").mounts if mount.name == view)
    matrix, lens, _, _ = to_opencv(camera)
    feet = np.column_stack([truth.x + truth.width / 2, truth.y + truth.height])[None]
    ideal = cv2.undistortPoints(feet, matrix, lens, P=matrix)
    return cv2.perspectiveTransform(ideal, np.linalg.inv(projection(camera)[:, [0, 1, 3]])).reshape(-1, 2)


def ground_error(folder, tracks):
    """The median error in metres after a similarity alignment, and the factor by which our lengths were too long."""
    view = tracks.view[0]
    truth, own = passerby.Tracks.load(folder / view / "gt/gt.txt"), tracks[tracks.view == view]
    rows, true_rows, overlap = boxes.overlaps(own.frame, own.corners, truth.frame, truth.corners, 0.5)
    chosen = assign(rows, true_rows, overlap)
    ours = (own.ground_x + 1j * own.ground_y)[rows[chosen]]
    true = true_places(folder, view, truth[true_rows[chosen]]) @ (1, 1j)
    ours, true = ours - ours.mean(), true - true.mean()
    factor = (true * ours.conj()).sum() / np.square(np.abs(ours)).sum()
    return float(np.median(np.abs(factor * ours - true))), float(1 / abs(factor))


def accuracy(bench):
    for name in DETECTIONS:
        tracks, out, record = run(bench, name)
        folder, seconds = bench.data / "views" / name, record["seconds"]
        error_m, scale = ground_error(folder, tracks)
        row = {"scene": name} | columns(passerby.eval(folder, tracks)["ALL"], "IDF1", "HOTA", "IDSW")
        if bench.peer_python:
            judged = json.loads(bench.tool(bench.peer_python, "referee.py", folder, out, "--views", "--json"))
            row["referee's IDF1"] = judged[out.name]["ALL"]["IDF1"]
        row |= {"ground error, m": f"{error_m:.2f}", "scale": f"{scale:.2f}"}
        yield row | {"calibrate, s": seconds["calibrate"], "associate, s": seconds["associate"]}


def ablations(bench):
    changes = {
        "default": {},
        "official cameras": {},
        "no dealing again": {"scene.rounds": 0},
        "without the views' own identities": {"scene.track_weight": 0},
        "without appearance": {"appearance": False},
        "no projected rows": {"scene.fill": False},
    }
    for title, settings in changes.items():
        row = {"IDF1 with": title}
        for name in ("pets09", "wildtrack"):
            folder = bench.data / "views" / name
            rig = folder / "cameras.json" if title == "official cameras" else None
            row[name] = passerby.eval(folder, run(bench, name, settings=settings, rig=rig)[0])["ALL"]["IDF1"]
        yield row


def boxes_between(sequence, folder, first, count):
    """A sequence without pictures, of `count` frames from `first`."""
    (folder / "det").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(sequence / "seqinfo.ini", folder / "seqinfo.ini")
    info = (folder / "seqinfo.ini").read_text()
    (folder / "seqinfo.ini").write_text(info.replace("seqLength=795", f"seqLength={count}"))
    found = BoxFile.read(sequence / "det/det.txt").detections().between(first, first + count - 1)
    table = dict(zip(("x1", "y1", "x2", "y2"), found.corners.T, strict=True))
    pl.DataFrame({"frame": found.frame - first, **table, "score": found.score}).write_csv(folder / "det/det.txt")
    return folder


def shifted_clock(bench):
    views = bench.sequences("views/pets09")
    whole = [boxes_between(view, bench.work / "clocks" / view.name, 0, 795) for view in views]
    before = passerby.calibrate(whole, detections="det")
    for number, view in list(enumerate(views))[1:]:
        late = boxes_between(view, bench.work / "clocks/late" / view.name, 21, 774)
        after = passerby.calibrate([*whole[:number], late, *whole[number + 1 :]], detections="det")
        moved = before.mounts[number].offset_s - after.mounts[number].offset_s
        yield {"view started 3 s late": view.name, "its offset moves by, s": f"{moved:.3f}"}


def are_merged(sources, **options):
    tracks = passerby.scene(sources, **options)
    return bool(np.intersect1d(*(tracks.id[tracks.view == name] for name in np.unique(tracks.view))).size)


def strangers(bench):
    views, random = bench.sequences("views/pets09"), np.random.default_rng(1)

    def clips(apart):
        while True:
            starts, (one, other) = random.integers(0, 795 - 140, 2), random.choice(4, 2, replace=apart)
            if abs(starts[0] - starts[1]) > 140:
                firsts = starts if apart else (starts[0], starts[0])
                return [
                    boxes_between(views[v], bench.work / "clips" / name, first, 140)
                    for v, name, first in zip((one, other), "ab", firsts, strict=True)
                ]

    for title, apart in (("20 s of PETS from different times", True), ("20 s of PETS from one time", False)):
        yield {
            "pairs": title,
            "tried": 100,
            "merged": sum(are_merged(clips(apart), detections="det") for _ in range(100)),
        }
    _, out, _ = run(bench, "campus")
    campus = [[views[0], view] for view in bench.sequences("views/campus")]
    merged = sum(are_merged(pair, detections=["det", None], out=out, overwrite=True) for pair in campus)
    yield {"pairs": "PETS view 1 and a view of campus", "tried": 3, "merged": merged}


def many_cameras(bench):
    for cameras, seconds in ((4, 60), (16, 60), (16, 600)):
        folder = bench.work / f"site-{cameras}-{seconds}"
        sources = courtyard(cameras, 8, seconds).write(folder, pictures=False)
        tracks = passerby.scene(sources, folder / "run", detections="det", overwrite=True)
        spent = json.loads((folder / "run/run.json").read_text())["seconds"]
        row = {
            "cameras": cameras,
            "seconds": seconds,
            "rows": len(tracks),
            "IDF1": passerby.eval(folder, tracks)["ALL"]["IDF1"],
        }
        yield row | {f"{stage}, s": spent[stage] for stage in ("link", "calibrate", "associate", "total")}
