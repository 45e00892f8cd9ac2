import json
import logging
import os
import pickle
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import passerby
from benchmarks import long_runs, rtsp
from passerby import InputError
from passerby.io.archive import read_archive, write_archive
from passerby.io.video_writer import write_video


class Stop(Exception):
    pass


def stop_at(at_s):
    def progress(stage, done_s, total_s):
        if done_s > at_s:
            raise Stop

    return progress


@pytest.fixture(scope="module")
def whole(sequence, tmp_path_factory):
    passerby.track(sequence, out := tmp_path_factory.mktemp("whole"), detections="det", report=False)
    return (out / "tracks.csv").read_bytes()


def test_a_killed_run_goes_on_from_its_checkpoint(sequence, whole, tmp_path):
    assert 0 < long_runs.killed_at(sequence, tmp_path / "run", 11) < 5.1
    assert (tmp_path / "run/tracks.csv").read_bytes() == whole


def test_the_instance_detector_resumes_too(sequence, tmp_path, caplog):
    options = {"detections": "det", "method": "hybrid", "report": False, "end": 7}
    expected = passerby.track(sequence, **options)
    with pytest.raises(Stop):
        passerby.track(sequence, tmp_path, progress=stop_at(5.5), **options)
    np.testing.assert_array_equal(passerby.track(sequence, tmp_path, **options).corners, expected.corners)
    assert "going on from" in caplog.text and "extended" in expected.origin


def test_changed_settings_start_afresh(sequence, tmp_path, caplog):
    with pytest.raises(Stop):
        passerby.track(sequence, tmp_path, detections="det", progress=stop_at(6))
    with caplog.at_level(logging.WARNING):
        passerby.track(sequence, tmp_path, detections="det", end=3, report=False)
    assert "have changed since the unfinished run" in caplog.text


def test_a_checkpoint_cannot_run_code(sequence, whole, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    with pytest.raises(Stop):
        passerby.track(sequence, tmp_path, detections="det", progress=stop_at(6))
    (checkpoint,) = tmp_path.glob("cache/*/checkpoint")
    header = read_archive(checkpoint, "checkpoint", 1)[0]
    write_archive(checkpoint, "checkpoint", 1, header, {"state": np.frombuffer(pickle.dumps(Trap()), np.uint8)})
    passerby.track(sequence, tmp_path, detections="det", report=False)
    assert not (tmp_path / "sprung").exists() and (tmp_path / "tracks.csv").read_bytes() == whole


@pytest.mark.parametrize(("most_bytes", "earlier"), [(200_000, False), (60_000, True)])
def test_a_full_disk_is_one_line_and_can_be_resumed(sequence, whole, tmp_path, most_bytes, earlier):
    options = {"detections": "det", "report": False, "overwrite": True}
    if earlier:
        passerby.track(sequence, tmp_path, **options)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot be written.*free some space"):
            passerby.track(sequence, tmp_path, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    passerby.track(sequence, tmp_path, **options)
    assert (tmp_path / "tracks.csv").read_bytes() == whole


def test_parts_of_a_recording_are_one_run(scene, sequence, tmp_path):
    parts = [tmp_path / f"part{number}.mp4" for number in range(3)]
    for path, frames in zip(parts, np.split(np.arange(scene.frame_count), [90, 200]), strict=True):
        write_video(path, ((frame / scene.fps, scene.picture(frame)) for frame in frames), scene.size, scene.fps)
    tracks = passerby.track(parts, tmp_path / "run", detections=sequence / "det/det.txt")
    assert passerby.eval(sequence, tracks)["ALL"]["IDF1"] > 95 and tracks.time_s == pytest.approx(
        tracks.frame / scene.fps
    )
    assert passerby.report(tmp_path / "run").read_text().count("data:image/jpeg") > 30


def test_a_pipe_gets_json_lines(command, sequence):
    status, output = command("track", sequence / "det/det.txt", "--fps", 20, "--end", 2, "--format", "jsonl", "-o", "-")
    assert status == 0 and {json.loads(line)["frame"] for line in output.splitlines()} == set(range(40))


@pytest.fixture
def archive(scene, sequence, tmp_path):
    for name in ("a", "b"):
        replace(scene, seconds=3).write(tmp_path / "archive" / name, pictures=False)
    shutil.copytree(sequence, tmp_path / "archive/c")
    return tmp_path / "archive"


def test_one_bad_file_fails_alone_and_a_second_call_does_the_rest(command, archive, tmp_path):
    good = (archive / "b/det/det.txt").read_text()
    (archive / "b/det/det.txt").write_text("1,-1,oops,2,3,4,5\n")
    status, output = command("batch", archive, "--detections", "det", "--no-report")
    assert "det.txt, line 1" in status and output.startswith("2 done, 1 failed")
    (archive / "b/det/det.txt").write_text(good)
    assert command("batch", archive, "--detections", "det", "--no-report")[0] == 0
    assert pl.read_csv("runs/summary.csv")["status"].to_list() == ["already done", "done", "already done"]
    assert "other footage or options" in command("batch", archive, "--detections", "det", "--no-reentry")[0]


def test_a_local_worker_that_dies_is_replaced(sequence, tmp_path):
    def dies_once(image):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").write_text(os.environ["OMP_NUM_THREADS"])
            os._exit(1)
        return [[10, 10, 50, 110]], [0.9]

    summary = passerby.batch([sequence / "video.mp4"], tmp_path / "runs", detector=dies_once, end=1, report=False)
    assert (
        summary.select("status", "people").row(0) == ("done", 1)
        and int((tmp_path / "died").read_text()) <= os.cpu_count()
    )


def test_a_cluster_stitches_pieces_and_outlives_a_worker(sequence, whole, tmp_path):
    with long_runs.cluster(tmp_path / "dask") as (address, workers), ThreadPoolExecutor(1) as thread:
        run = thread.submit(
            passerby.batch, [sequence], tmp_path, scheduler=address, piece=3.5, detections="det", report=False
        )
        rtsp.wait_until(lambda: len(list(tmp_path.glob("plaza/cache/piece *"))) > 1 or run.done())
        workers[0].kill()
        assert run.result()["status"].to_list() == ["done"]
    (tmp_path / "whole.csv").write_bytes(whole)
    pieces, one = (
        passerby.eval(sequence, result)["ALL"]["HOTA"] for result in (tmp_path / "plaza", tmp_path / "whole.csv")
    )
    assert len(list(tmp_path.glob("plaza/cache/piece *"))) == 4 and abs(pieces - one) < 0.5
