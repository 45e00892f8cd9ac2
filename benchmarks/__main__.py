"""python -m benchmarks DATA [TABLE ...]: print the tables of docs/benchmarks.md."""

import argparse
import warnings
from pathlib import Path

from benchmarks import (
    accuracy,
    answers,
    bands,
    detector,
    following,
    live,
    long_runs,
    scale,
    scenes,
    speed,
    views_following,
)
from benchmarks.bench import Bench

TABLES = {
    "accuracy": accuracy.headline,
    "reentry": accuracy.reentry,
    "delay": accuracy.delays,
    "ablations": accuracy.default_ablations,
    "theses": accuracy.thesis_ablations,
    "published": accuracy.on_pets,
    "solvers": accuracy.solvers,
    "hybrid": accuracy.hybrid_ablations,
    "speed": speed.against_peers,
    "pictures": speed.with_pictures,
    "growth": scale.growth,
    "memory": scale.memory,
    "detector": detector.bare_videos,
    "keyframes": detector.keyframes,
    "follow": following.against_csrt,
    "follow-theses": following.theses,
    "follow-seeds": following.over_seeds,
    "scenes": scenes.accuracy,
    "scene-ablations": scenes.ablations,
    "clocks": scenes.shifted_clock,
    "strangers": scenes.strangers,
    "cameras": scenes.many_cameras,
    "follow-views": views_following.occluded,
    "counts": answers.counts,
    "doubts": answers.doubts,
    "report": answers.report_cost,
    "count-speed": answers.count_speed,
    "drops": live.drops,
    "lag": live.lag,
    "stream": live.one_pass,
    "kills": long_runs.kills,
    "hours": long_runs.hours,
    "pieces": long_runs.pieces,
    **bands.TABLES,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder with street, mot17-val, dance, views, single and bands")
parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; by default all")
parser.add_argument("--work", type=Path, default=Path("runs/benchmarks"), help="where runs are kept")
parser.add_argument("--tools", type=Path, help="the folder with referee.py, run_peers.py and single_peers.py")
parser.add_argument("--peer-python", help="a Python with boxmot and trackeval; without it they are left out")
parser.add_argument("--csrt-python", help="a Python with OpenCV's contrib wheel; without it CSRT is left out")
given = parser.parse_args()
warnings.simplefilter("ignore", UserWarning)
bench = Bench(given.data, given.work, given.tools or given.data.parent / "tools", given.peer_python, given.csrt_python)
for name in given.tables or TABLES:
    print(f"\n## {name}\n")
    for number, row in enumerate(TABLES[name](bench)):
        if number == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(f"{v:.1f}" if isinstance(v, float) else str(v) for v in row.values()), "|", flush=True)
