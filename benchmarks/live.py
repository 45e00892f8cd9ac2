"""Live cameras, through the command and a real RTSP server."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

import cv2
import numpy as np
import polars as pl

import passerby
from benchmarks import rtsp
from benchmarks.answers import bare
from passerby.io.sources import open_footage
from passerby.pipelines.live.run import DELAY_S


def clip_of(bench, name, scale=1):
    source = open_footage(bench.data / "street" / name)
    images = (cv2.resize(picture.image, None, fx=scale, fy=scale) for picture in source.footage.pictures())
    return rtsp.write_clip(bench.work / f"live/{name}-{scale}.mp4", images, source.fps)


@contextmanager
def piped_rows(address):
    """A list that grows by each row of `track -o -`, with the times at which it was filmed and came out."""
    arguments = [sys.executable, "-m", "passerby", "track", address, "--format", "jsonl", "-o", "-"]
    rows = []
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:

        def read():
            for row in map(json.loads, process.stdout):
                rows.append(row | {"filmed": datetime.fromisoformat(row["clock"]).timestamp(), "out": time.time()})

        (reader := threading.Thread(target=read)).start()
        try:
            yield rows
        finally:
            process.send_signal(signal.SIGINT)
            reader.join()


def drops(bench):
    usual, small = clip_of(bench, "TUD-Stadtmitte"), clip_of(bench, "TUD-Stadtmitte", 0.5)
    events = [
        ("3 s off", 3, usual),
        ("12 s off", 12, usual),
        ("a new size", 3, small),
        ("a silent stall", 8, None),
        ("1 s off", 1, usual),
    ]
    with rtsp.server(bench.work / "live") as host:
        camera, spans = rtsp.Camera(usual, f"{host}/yard").__enter__(), []
        with piped_rows(f"{host}/yard") as rows:
            rtsp.wait_until(lambda: rows)
            for _, off_s, clip in events:
                time.sleep(9)
                camera.silent, lost = True, time.time()
                if clip:
                    camera.__exit__()
                time.sleep(off_s)
                camera = rtsp.Camera(clip, f"{host}/yard", camera.began).__enter__() if clip else camera
                camera.silent = False
                spans.append((lost, time.time()))
            time.sleep(9)
        camera.__exit__()
    table = pl.DataFrame(rows)
    filmed = table["filmed"].to_numpy()
    for (title, *_), (lost, back) in zip(events, spans, strict=True):
        before = table.filter(pl.col("filmed").is_between(lost - 5, lost))["frame"]
        yield {
            "drop": title,
            "back after, s": filmed[filmed > back].min() - back,
            "last row before it, s": lost - filmed[filmed < lost + 0.5].max(),
            "frames without rows in the 5 s before": before.max() - before.min() + 1 - before.n_unique(),
            "rows repeated in all": int(table.select("frame", "id").is_duplicated().sum()),
        }


def lag(bench, seconds=600):
    with (
        rtsp.server(bench.work / "live") as host,
        rtsp.Camera(clip_of(bench, "TUD-Stadtmitte"), f"{host}/yard"),
        piped_rows(f"{host}/yard") as rows,
    ):
        rtsp.wait_until(lambda: rows)
        time.sleep(seconds)
    lags_s, frames = np.array([row["out"] - row["filmed"] for row in rows]), {row["frame"] for row in rows}
    row = {
        "seconds": seconds,
        "delay, s": DELAY_S,
        "median lag, s": np.median(lags_s),
        "worst lag, s": f"{lags_s.max():.2f}",
    }
    yield row | {"frames with rows": len(frames), "of": max(frames) - min(frames) + 1}


def one_pass(bench):
    """The stream opens on ten blank seconds, so that the tracker is ready. The cut that ends them is frame 0."""
    sequence, lead = bench.data / "street/PETS09-S2L1", 70
    images = [picture.image for picture in open_footage(sequence).footage.pictures()]
    clip = rtsp.write_clip(bench.work / "live/pass.mp4", [0 * images[0]] * lead + images + [0 * images[0]] * lead, 7)
    with rtsp.server(bench.work / "live") as host, rtsp.Camera(clip, f"{host}/yard"):
        passerby.track(
            f"{host}/yard", out := bench.work / "live/pass", reentry=False, overwrite=True, end=(len(images) + lead) / 7
        )
    rows, record = passerby.Tracks.load(out / "tracks.csv"), json.loads((out / "run.json").read_text())
    rows = replace(rows, frame=rows.frame - record["cuts"][0])
    for title, tracks in (
        ("file", bare(bench, sequence)[0]),
        ("stream", rows[(rows.frame >= 0) & (rows.frame < len(images))]),
    ):
        scores = passerby.eval(sequence, tracks)["ALL"]
        yield {"PETS09-S2L1 as a": title} | {name: scores[name] for name in ("HOTA", "IDF1", "IDSW")}
