"""Runs that are killed, runs of many hours, and videos cut into pieces."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

import passerby
from benchmarks import rtsp
from passerby.simulate import crowd

# Prints each frame's time as it is done.
TELLING = """
import sys, passerby
passerby.track(sys.argv[1], sys.argv[2], detections="det", report=False, keep_rows=False,
               progress=lambda stage, done_s, total_s: print(done_s, flush=True))
"""


def killed_at(sequence, out, at_s, pause_s=0.0):
    """Kill a run once it has done that much footage, and run it again. Gives the seconds that were done twice."""
    shutil.rmtree(out, ignore_errors=True)
    arguments = [sys.executable, "-c", TELLING, sequence, out]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        done_s = next(float(line) for line in process.stdout if float(line) >= at_s)
        time.sleep(pause_s)
        process.kill()
        done_s = max([done_s, *map(float, process.stdout)])
    if (out / "run.json").exists():
        return 0.0
    again = subprocess.run(arguments, capture_output=True, text=True, check=True)
    resumed = re.search(r"going on from ([\d.]+) s", again.stderr)
    is_all_cached = len(again.stdout.split()) < done_s
    return 0.0 if is_all_cached else done_s - (float(resumed[1]) if resumed else 0.0)


def kills(bench):
    sequence, random = bench.data / "street/PETS09-S2L1", np.random.default_rng(0)
    passerby.track(sequence, whole := bench.work / "kills/whole", detections="det", overwrite=True)
    same, again_s = 0, []
    for at_s, pause_s in zip(random.uniform(0, 113, 20), random.uniform(0, 0.2, 20), strict=True):
        again_s.append(killed_at(sequence, out := bench.work / "kills/broken", at_s, pause_s))
        same += (out / "tracks.csv").read_bytes() == (whole / "tracks.csv").read_bytes()
    yield {"kills": 20, "same bytes": same, "most footage done again, s": max(again_s)}


def resident_mb():
    return int(re.search(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def hours(bench, count=8, hour_s=3600, fps=25):
    """Twenty people at a time, who are all replaced each minute."""
    minutes, tracker = [crowd(20, 60, seed) for seed in range(6)], passerby.Tracker(5.0, size=(1252, 716))
    frames = [
        scene.detections.between(frame, frame) for scene in minutes for frame in range(0, scene.frame_count, 25 // fps)
    ]
    for hour in range(count):
        began, memory = time.process_time(), []
        for frame in range(hour * hour_s * fps, (hour + 1) * hour_s * fps):
            found = frames[frame % len(frames)]
            tracker.update(found.corners, found.score, time_s=frame / fps)
            memory += [resident_mb()] if frame % 1000 == 0 else []
        yield {
            "hour": hour + 1,
            "µs a frame": round(1e6 * (time.process_time() - began) / (hour_s * fps)),
            "memory, MB": round(max(memory)),
        }


@contextmanager
def cluster(folder):
    """A Dask scheduler and two workers on the loopback address. Gives the address, and the workers' processes."""
    port, dask = rtsp.free_port(), [sys.executable, "-m", "dask"]
    local, address = (
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        f"tcp://127.0.0.1:{port}",
    )
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    with ExitStack() as stack:
        processes = []
        for arguments in (["scheduler", "--port", str(port)], worker, worker):
            processes.append(
                stack.enter_context(subprocess.Popen([*dask, *arguments, *local], stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        yield address, processes[1:]


def pieces(bench):
    sequence = bench.data / "street/PETS09-S2L1"
    for detections in ("detr", None):
        with cluster(bench.work / "pieces/dask") as (address, _):
            began, out = time.perf_counter(), bench.work / f"pieces/{detections}"
            passerby.batch(
                [sequence],
                out,
                scheduler=address,
                piece=113.6 / 4,
                detections=detections,
                reentry=False,
                overwrite=True,
            )
            spent_s = time.perf_counter() - began
        whole = bench.work / ("street-detr-auto" if detections else "bare-int8") / sequence.name
        passerby.track(
            sequence if detections else sequence / "video.mp4",
            whole,
            detections=detections,
            reentry=False,
            overwrite=True,
        )
        scores = {
            title: passerby.eval(sequence, run)["ALL"]["HOTA"]
            for title, run in (("whole", whole), ("in 4 pieces", out / sequence.name))
        }
        yield (
            {"boxes": detections or "own detector"}
            | {f"HOTA, {title}": f"{hota:.2f}" for title, hota in scores.items()}
            | {"seconds on 2 workers": spent_s}
        )
