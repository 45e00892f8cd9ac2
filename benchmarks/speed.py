"""Speed on given boxes, warm."""

import re
import shutil
import statistics

import passerby
from benchmarks.bench import command, seconds
from passerby.io.sources import open_source

_ROUNDS = 3


def against_peers(bench):
    """Ours includes reading the files; a peer's is its update call alone. They take turns."""
    sequences = bench.sequences("mot17-val")
    frames = sum(open_source(sequence, "det").frame_count for sequence in sequences)

    def track_all():
        return [passerby.track(sequence, detections="det", reentry=False) for sequence in sequences]

    rates = {"passerby": []}
    for _ in range(_ROUNDS):
        track_all()
        rates["passerby"].append(frames / seconds(track_all))
        if bench.peer_python:
            peers = "--only", "boxmot-sfsort-cpp", "boxmot-bytetrack-cpp", "rf-ByteTrack"
            printed = bench.tool(
                bench.peer_python, "run_peers.py", bench.data / "mot17-val", bench.work / "peers", *peers
            )
            for peer, rate in re.findall(r"(?m)^(\S+) +(\d+) frames/s", printed):
                rates.setdefault(peer, []).append(float(rate))
    for name, measured in rates.items():
        yield {"Tracker": name, "Frames/s": round(statistics.median(measured))}


def with_pictures(bench):
    """PETS09-S2L1 with its detr boxes, decoding included."""
    folder = bench.data / "street/PETS09-S2L1"
    frames = open_source(folder).frame_count
    for method in ("auto", "gcast", "bqpt"):
        passerby.track(folder, detections="detr", method=method, end=20)
        called = seconds(lambda method=method: passerby.track(folder, detections="detr", method=method))
        shutil.rmtree(bench.work / "pets", ignore_errors=True)
        typed, _ = command(
            "track",
            folder,
            "--detections",
            "detr",
            "--method",
            method,
            "-o",
            bench.work / "pets",
            "--overwrite",
            "--no-report",
        )
        yield {
            "Method": method,
            "Frames/s, `passerby.track`": round(frames / called),
            "Whole command": round(frames / typed),
        }
