"""Accuracy on given boxes, and what each part of each method is worth."""

import json

import passerby
from benchmarks.bench import columns

SETS = {"mot17-val": ("mot17-val", "det"), "dance": ("dance", "det"), "street, detr": ("street", "detr")}
_REFEREE_NAMES = {"CLR_Re": "Recall", "CLR_Pr": "Precision"}


def headline(bench):
    runs = [("street", boxes, "auto") for boxes in ("detr", "det", "gappy")] + [
        ("mot17-val", "det", "auto"),
        ("dance", "det", "auto"),
    ]
    for name, boxes, method in [
        *runs,
        ("street", "detr", "gcast"),
        ("street", "detr", "bqpt"),
        ("street", "gappy", "gcast"),
    ]:
        scores, _ = bench.track(name, boxes, method=method)
        row = {"Set": name, "Boxes": boxes, "Method": method} | columns(
            scores, "HOTA", "IDF1", "IDSW", "Recall", "Precision"
        )
        if bench.peer_python:
            judged = json.loads(
                bench.tool(bench.peer_python, "referee.py", bench.data / name, scores["folder"], "--json")
            )
            figures = judged[scores["folder"].name]["ALL"].items()
            row["Furthest from TrackEval"] = (
                f"{max(abs(scores[_REFEREE_NAMES.get(key, key)] - value) for key, value in figures):.3f}"
            )
        yield row


def reentry(bench):
    for view in ("View_001", "View_006"):
        folder = bench.data / "views/pets09" / view
        on, off = (
            passerby.eval(folder, passerby.track(folder, detections="det", reentry=r))["ALL"] for r in (True, False)
        )
        yield {"Footage": f"PETS {view}, IDF1", "Re-entry on": on["IDF1"], "Off": off["IDF1"]}
    on, off = (bench.track("mot17-val", reentry=r)[0] for r in (True, False))
    yield {"Footage": "mot17-val, HOTA", "Re-entry on": on["HOTA"], "Off": off["HOTA"]}


def _across_sets(bench, names=SETS, **options):
    results = {label: bench.track(*SETS[label], **options)[0] for label in names}
    return {label: f"{scores['HOTA']:.1f} ({scores['IDSW']})" for label, scores in results.items()}


def delays(bench):
    """Without carrying, which would look ahead of the delay. This is what `Tracker` does."""
    for delay in (0, 0.5, 2, 10, None):
        scores = _across_sets(bench, ["mot17-val", "street, detr"], delay=delay, settings={"carry.enabled": False})
        yield {"Delay (s)": "offline" if delay is None else str(delay)} | scores


def _changes(typed):
    return dict(change.split("=") for change in typed.split())


def default_ablations(bench):
    learned = [f"auto.learn_{name}=false" for name in ("stays", "gaps", "doors", "heights", "looks")]
    for typed in [
        "",
        "motion.learn=false",
        *learned,
        "auto.sweeps=0",
        "camera=false",
        "boxes.learn_scores=false",
        "appearance=false",
        "carry.enabled=false",
    ]:
        yield {"`--set`": f"`{typed}`" if typed else "none"} | _across_sets(bench, settings=_changes(typed))


def thesis_ablations(bench):
    changes = {
        "gcast": ["", "thesis.saliency=false", "thesis.groups=false", "camera=false"],
        "bqpt": [
            "",
            "thesis.pair_term=false",
            "thesis.companion_term=false",
            "thesis.dependency_model=A",
            "thesis.dependency_model=C",
        ],
    }
    for method, variants in changes.items():
        for typed in variants:
            row = {"Method": method, "`--set`": f"`{typed}`" if typed else "none"}
            yield row | _across_sets(bench, ["street, detr", "mot17-val"], method=method, settings=_changes(typed))


def solvers(bench):
    for label in ("street, detr", "mot17-val"):
        for solver in ("assignment", "flow", "sdp", "exact"):
            scores, records = bench.track(*SETS[label], method="bqpt", solver=solver)
            total = {key: sum(record["solver"][key] for record in records) for key in records[0]["solver"]}
            gap = f"{100 * (total['relaxed_value'] / total['value'] - 1):.2f}%" if total["relaxed_value"] else ""
            yield (
                {"Set": label, "Solver": solver}
                | columns(scores)
                | {
                    "Components": total["components"],
                    "Fell back": total["fell_back_to_flow"],
                    "Seconds": f"{total['seconds']:.2f}",
                    "Objective": total["value"],
                    "Bound above it": gap,
                }
            )


def hybrid_ablations(bench):
    for typed in ("", "instance.colour_prior=false", "carry.backward=false", "instance.grabcut=false"):
        scores, records = bench.track("street", "gappy", method="hybrid", settings=_changes(typed))
        rate = sum(record["frames"] for record in records) / sum(record["seconds"]["total"] for record in records)
        yield (
            {"`--set`": f"`{typed}`" if typed else "none"}
            | columns(scores, "HOTA", "Recall", "Precision")
            | {"Frames/s": round(rate)}
        )


def on_pets(bench):
    """In the measures of Wang's Tables 3.3, 4.3 and 5.1."""
    sequence = bench.data / "street/PETS09-S2L1"
    for method in ("gcast", "bqpt", "hybrid", "auto"):
        tracks = passerby.track(sequence, detections="detr", method=method, reentry=False)
        yield {"method": method} | columns(passerby.eval(sequence, tracks)["ALL"], "Recall", "Precision", "MT", "IDSW")
