"""Bare videos with the built-in detector, timed as whole commands."""

import json
import shutil

import passerby
from benchmarks.bench import columns, command
from passerby.detect.model_store import ensure_graph


def _run(sequence, out, *options):
    ensure_graph(None, "int8")
    shutil.rmtree(out, ignore_errors=True)
    spent_s, peak_mb = command("track", sequence / "video.mp4", "-o", out, "--no-reentry", *options)
    return spent_s, peak_mb, json.loads((out / "run.json").read_text())


def bare_videos(bench):
    for precision in ("int8", "float32"):
        out = bench.work / f"bare-{precision}"
        runs = [_run(sequence, out / sequence.name, "--precision", precision) for sequence in bench.sequences("street")]
        scores = passerby.eval(bench.data / "street", out)
        yield (
            {"Precision": precision}
            | columns(scores["ALL"])
            | {
                "Keyframes": sum(record["keyframes"] for _, _, record in runs),
                "Seconds": round(sum(spent_s for spent_s, _, _ in runs)),
                "PETS09-S2L1: switches, mostly tracked": "{IDSW}, {MT} of {GT}".format(**scores["PETS09-S2L1"]),
            }
        )


def keyframes(bench):
    sequence, out = bench.data / "street/ADL-Rundle-6", bench.work / "keyframes"
    for every, precision in (
        (None, "int8"),
        (0, "float32"),
        (None, "float32"),
        (0.25, "int8"),
        (0.5, "int8"),
        (1, "int8"),
    ):
        options = ["--precision", precision] + ([] if every is None else ["--detect-every", every])
        spent_s, peak_mb, record = _run(sequence, out, *options)
        yield (
            {"`--detect-every`": "not given" if every is None else str(every), "Precision": precision}
            | columns(passerby.eval(sequence, out)["ALL"], "HOTA", "IDSW")
            | {
                "Keyframes": record["keyframes"],
                "Frames/s": record["frames"] / spent_s,
                "Peak memory (MB)": round(peak_mb),
            }
        )
