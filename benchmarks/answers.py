"""Counts against the truth, what answering the doubtful links gains, and what the report and `count` cost."""

import json
import shutil

import numpy as np
import polars as pl

import passerby
from benchmarks.bench import command
from passerby import boxes
from passerby.io.json_files import write_json
from passerby.simulate import crowd

ANSWERS, PEER = 10, "rf-ByteTrack"


def bare(bench, sequence, **options):
    """From the video alone. The detector's work is kept from one call to the next."""
    out = bench.work / "bare-int8" / sequence.name
    tracks = passerby.track(sequence / "video.mp4", out, reentry=False, overwrite=True, **options)
    return tracks, json.loads((out / "run.json").read_text())


def figures(counted):
    crossings = counted.lines.group_by("line", maintain_order=True).agg(pl.sum("crossings"))
    dwell_s = counted.zones.select("zone", "mean_dwell_s")
    named = {f"crossings of {name}": count for name, count in crossings.iter_rows()}
    return {"people": len(counted.people)} | named | {f"dwell in {name}, s": s for name, s in dwell_s.iter_rows()}


def counts(bench):
    peers = bench.work / "counting-peers"
    if bench.peer_python:
        bench.tool(
            bench.peer_python,
            "run_peers.py",
            bench.data / "street",
            peers,
            "--det",
            "detr",
            "--min-score",
            "0.97",
            "--only",
            PEER,
        )
    for name, regions in json.loads((bench.data / "street/counting.json").read_text()).items():
        sequence = bench.data / "street" / name
        tracks, record = bare(bench, sequence)
        results = {"truth": sequence / "gt/gt.txt", "passerby": tracks}
        results |= {PEER: peers / f"{PEER}+fill" / f"{name}.txt"} if bench.peer_python else {}
        found = {
            who: figures(passerby.count(rows, fps=record["source"]["fps"], **regions)) for who, rows in results.items()
        }
        for figure in found["truth"]:
            yield {"video": name, "figure": figure} | {who: row[figure] for who, row in found.items()}


def true_id(truth, anchor):
    rows = truth[truth.frame == anchor["frame"]]
    iou = boxes.iou(rows.corners, boxes.from_corner_and_size(np.array([anchor["box"]])))
    return rows.id[np.argmax(iou)] if iou.max(initial=0) >= 0.5 else None


def answered(truth, doubts):
    """A link with an end that is nobody in the truth uses up its answer."""
    corrections = {"same": [], "different": []}
    for doubt in doubts:
        anchors = [end["anchor"] for end in doubt["ends"]]
        one, other = (true_id(truth, anchor) for anchor in anchors)
        if one is not None and other is not None:
            corrections["same" if one == other else "different"].append(anchors)
    return corrections


def doubts(bench):
    from matplotlib.figure import Figure

    ways = {"own detector": bare, "detr": with_boxes("detr"), "det": with_boxes("det")}
    rows = [{"answers a video": count} for count in range(ANSWERS + 1)]
    for title, run in ways.items():
        for sequence in bench.sequences("street"):
            truth, asked = passerby.Tracks.load(sequence / "gt/gt.txt"), run(bench, sequence)[1]["doubts"]
            for count in range(ANSWERS + 1):
                write_json(file := bench.work / "answers/corrections.json", answered(truth, asked[:count]))
                run(bench, sequence, corrections=file, report=False)[0].save(
                    bench.work / f"answers/{count}/{sequence.name}.txt"
                )
        for count, row in enumerate(rows):
            scores = passerby.eval(bench.data / "street", bench.work / f"answers/{count}")["ALL"]
            row |= {f"{title}: IDF1": scores["IDF1"], f"{title}: switches": scores["IDSW"]}
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Doubtful links answered in each video", "ylabel": "IDF1 on street"})
    for title in ways:
        axes.plot([row[f"{title}: IDF1"] for row in rows], "o-", label=title)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(bench.work / "answers.png", dpi=110)
    yield from rows


def with_boxes(name):
    def run(bench, sequence, **options):
        out = bench.work / f"street-{name}-auto" / sequence.name
        tracks = passerby.track(sequence, out, detections=name, reentry=False, overwrite=True, **options)
        return tracks, json.loads((out / "run.json").read_text())

    return run


def report_cost(bench):
    for name in ("PETS09-S2L1", "TUD-Stadtmitte"):
        out = bench.work / "report" / name
        shutil.rmtree(out, ignore_errors=True)
        command("track", bench.data / "street" / name / "video.mp4", "-o", out)
        spent = json.loads((out / "run.json").read_text())["seconds"]
        row = {"video": name, "run, s": spent["total"], "report, s": spent["report"]}
        yield row | {
            "adds, %": 100 * spent["report"] / (spent["total"] - spent["report"]),
            "MB": (out / "report.html").stat().st_size / 1e6,
        }


def count_speed(bench):
    for people, seconds in ((20, 200), (20, 2000)):
        truth, folder = crowd(people, seconds).truth, bench.work / "count"
        for name in ("tracks.csv", "other.txt"):
            truth.save(folder / name)
            options = "--fps", 25, "--line", "600,0,600,700", "--zone", "200,200,400,300", "--every", "1min"
            yield {
                "rows": len(truth),
                "file": name,
                "command, s": min(command("count", folder / name, *options)[0] for _ in range(3)),
            }
