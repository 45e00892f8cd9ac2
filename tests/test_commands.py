import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import passerby
from passerby.link.settings import Settings
from passerby.multiview.settings import SceneSettings
from passerby.single.settings import FollowSettings


def test_demo_writes_its_video_and_shows_the_next_step(command):
    status, output = command("demo")
    assert status == 0 and Path("runs/passerby-demo/tracks.mp4").stat().st_size > 50_000
    assert float(re.search(r"plaza +([\d.]+)", output)[1]) > 85
    assert output.strip().endswith("passerby track your-video.mp4 --video")


def test_track_and_then_eval(command, sequence):
    assert command("track", sequence, "--detections", "det", "--format", "MOT", "--set", "auto.sweeps=1")[0] == 0
    assert json.loads(Path("runs/plaza/run.json").read_text())["settings"]["auto.sweeps"] == 1
    ways = [(sequence, "runs/plaza"), (sequence.parent, "runs"), (sequence / "gt/gt.txt", "runs/plaza/plaza.txt")]
    results = [json.loads(command("eval", *pair, "--json")[1])["ALL"]["IDF1"] for pair in ways]
    assert results == pytest.approx([results[0]] * 3) and results[0] > 95
    assert re.search(r"HOTA.*\nplaza .*\nALL ", command("eval", *ways[0])[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set sweeps=1", "did you mean auto.sweeps"),
        ("--set auto.sweeps=many", "give a whole number"),
        ("--set camera", "KEY=VALUE"),
        ("--delay -1", "delay_s is '-1.0'"),
        ("--start 5 --end 2", "leave nothing"),
        ("--start 500", "has no frame from 500 s"),
        ("--fps 0", "give a rate"),
        ("--ignore 1,2,3", "is not a region"),
        ("--format xls", "give one of csv"),
        ("--classes car", "its classes are person"),
        ("--detections other", "no such file of detections"),
    ],
)
def test_a_bad_option_is_one_line(command, sequence, options, message):
    status, _ = command("track", sequence, "--detections", "det", *options.split())
    assert message in status and "\n" not in status
    assert not Path("runs/plaza/tracks.csv").exists()


@pytest.mark.parametrize("region", ["0,0,320,360", [(0, 0), (320, 0), (320, 360), (0, 360)]])
def test_an_ignored_region_has_no_detected_rows(sequence, region):
    tracks = passerby.track(sequence, detections="det", ignore=[region], end=4)
    middles = (tracks.x + tracks.width / 2)[tracks.origin == "detected"]
    assert len(middles) > 100 and middles.min() > 315


def test_any_function_can_be_the_detector(sequence):
    def find_the_red_shirt(image):
        y, x = np.nonzero((np.abs(image - np.array([205, 55, 50])) < 12).all(axis=2))
        return [[x.min(), y.min(), x.max(), y.max()]], [0.9]

    tracks = passerby.track(sequence / "video.mp4", detector=find_the_red_shirt, end=2, detect_every=0.25)
    assert set(tracks.id) == {1} and (tracks.origin == "detected").sum() == 8
    assert tracks.x + tracks.width / 2 == pytest.approx(30 + 63 * tracks.time_s, abs=4)


def test_help_loads_no_heavy_library():
    script = "import sys, passerby.cli; print(*{'numpy', 'numba', 'cv2', 'av', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text(encoding="utf-8")
    assert [
        key
        for key, _ in (*Settings().named(), *FollowSettings().named(), *SceneSettings().named())
        if f"`{key.rpartition('.')[2]}`" not in manual
    ] == []
