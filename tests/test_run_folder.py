import json
import shutil
from dataclasses import replace

import av
import numpy as np
import polars as pl
import pytest
from filelock import FileLock

import passerby
from passerby import InputError, Tracks
from passerby.detect.detr import SCORE_SHIFT
from passerby.io.video import VideoFile
from passerby.pipelines.finder import Finder

from helpers import assert_same_rows


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def searched(monkeypatch, scene):
    """Puts the simulator's boxes in the built-in detector's place, and lists the frames for which it is asked."""
    frames = []

    def find(self, frame, image, look):
        frames.append(frame)
        found = scene.detections.between(frame, frame)
        return replace(found, score=1 / (1 + (1 / found.score - 1) / np.exp(SCORE_SHIFT)))

    monkeypatch.setattr(Finder, "find", find)
    return frames


def test_every_format_holds_the_same_rows(sequence, tmp_path):
    tracks = passerby.track(sequence, tmp_path, detections="det", format=["mot", "parquet"], video=True, start=1, end=5)
    assert set(contents(tmp_path)) == {
        "tracks.csv",
        "plaza.txt",
        "tracks.parquet",
        "tracks.mp4",
        "run.json",
        "report.html",
    }
    table = pl.read_csv(tmp_path / "tracks.csv")
    assert table.columns == ["frame", "time_s", "id", "x", "y", "width", "height", "score", "class", "origin"]
    assert (table["frame"].min(), table["frame"].max()) == (20, 99)
    np.testing.assert_allclose(table["x"], tracks.x, atol=0.006)
    assert_same_rows(Tracks.load(tmp_path / "tracks.csv"), Tracks.load(tmp_path / "tracks.parquet"))
    mot = np.loadtxt(tmp_path / "plaza.txt", delimiter=",")
    np.testing.assert_allclose(mot[:, :4] - (1, 0, 1, 1), table["frame", "id", "x", "y"], atol=0.011)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["format_version"], record["frames"], record["rows"]) == (1, 80, len(tracks))
    assert record["learned"]["look_same"] and record["settings"]["method"] == "auto"
    with av.open(tmp_path / "tracks.mp4") as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, len(list(video.decode(video=0)))) == ("h264", "yuv420p", 80)


def test_nothing_is_written_unless_asked(sequence, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(passerby.track(sequence, detections="det", end=2)) > 100
    assert not list(tmp_path.iterdir())


def test_an_interrupted_run_resumes_to_the_same_bytes(sequence, tmp_path, searched):
    def interrupt(stage, done_s, total_s):
        if done_s > 8.2:
            raise KeyboardInterrupt

    passerby.track(sequence, tmp_path / "whole")
    once = searched.copy()
    with pytest.raises(KeyboardInterrupt):
        passerby.track(sequence, tmp_path / "broken", progress=interrupt)
    assert not contents(tmp_path / "broken")
    passerby.track(sequence, tmp_path / "broken")
    assert searched == 2 * once
    assert contents(tmp_path / "broken")["tracks.csv"] == contents(tmp_path / "whole")["tracks.csv"]


def test_overwriting_reuses_what_is_still_valid(sequence, tmp_path, searched, monkeypatch):
    passerby.track(sequence, tmp_path, detect_every=0, format="mot")
    expected = passerby.track(sequence, detect_every=0, method="gcast")
    searched.clear()
    assert_same_rows(passerby.track(sequence, tmp_path, detect_every=0, method="gcast", overwrite=True), expected)
    assert not searched and "plaza.txt" not in contents(tmp_path)
    monkeypatch.setattr(VideoFile, "pictures", None)
    assert len(passerby.track(sequence, tmp_path, detect_every=0, method="bqpt", overwrite=True, report=False)) > 1000


def test_changed_boxes_or_a_damaged_cache_are_noticed(sequence, tmp_path, searched):
    copy, out = shutil.copytree(sequence, tmp_path / "copy"), tmp_path / "run"
    first = passerby.track(copy, out, detect_every=0)
    for chunk in out.glob("cache/*/00000002.npz"):
        chunk.write_bytes(b"PK")
    assert_same_rows(passerby.track(copy, out, detect_every=0, overwrite=True), first)
    assert searched[280:] == list(range(200, 280))
    assert len(passerby.track(copy, out, detections="det", overwrite=True)) > 1000
    (copy / "det/det.txt").write_text("")
    assert len(passerby.track(copy, out, detections="det", overwrite=True)) == 0


def test_an_earlier_run_is_never_harmed(sequence, tmp_path):
    passerby.track(sequence, tmp_path, detections="det", end=2)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="give --overwrite"):
        passerby.track(sequence, tmp_path, detections="det")
    with pytest.raises(InputError, match="the detector gave a NoneType"):
        passerby.track(sequence, tmp_path, detector=lambda image: None, overwrite=True)
    with pytest.raises(InputError, match="is an input"):
        passerby.track(tmp_path / "tracks.csv", tmp_path, overwrite=True)
    with FileLock(tmp_path / "cache/lock"), pytest.raises(InputError, match="another run is writing"):
        passerby.track(sequence, tmp_path, detections="det", overwrite=True)
    assert contents(tmp_path) == before


def test_a_users_own_files_are_kept(sequence, tmp_path):
    (tmp_path / "plaza.txt").write_text("notes")
    with pytest.raises(InputError, match=r"plaza\.txt: already exists"):
        passerby.track(sequence, tmp_path, detections="det", format="mot")
    with pytest.raises(InputError, match="cannot be written"):
        passerby.track(sequence, tmp_path / "plaza.txt/run", detections="det")
    assert contents(tmp_path) == {"plaza.txt": b"notes"}
