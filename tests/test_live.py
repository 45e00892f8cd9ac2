import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import passerby
from benchmarks import rtsp
from passerby import InputError
from passerby.addresses import Address
from passerby.pipelines.live.folder import LiveFolder
from passerby.simulate import Camera, Scene, Site, Walker

RED, BLUE = (220, 30, 30), (30, 30, 220)


def find_by_colour(image):
    found = []
    for colour in (RED, BLUE):
        mask = cv2.inRange(image, np.subtract(colour, 45), np.add(colour, 45))
        if cv2.countNonZero(mask) > 20:
            x, y, width, height = cv2.boundingRect(mask)
            found.append([x, y - 0.2 * height, x + width, y + height])
    return np.reshape(found, (-1, 4)), [0.9] * len(found)


@pytest.fixture(scope="module")
def yard():
    walkers = [Walker([(0, 60, 300), (30, 300, 300)], RED, RED), Walker([(0, 580, 200), (30, 400, 240)], BLUE, BLUE)]
    return Scene(walkers, 20, fps=10)


@pytest.fixture(scope="module")
def clips(yard, tmp_path_factory):
    folder, images = tmp_path_factory.mktemp("clips"), [yard.picture(frame) for frame in range(yard.frame_count)]
    return [
        rtsp.write_clip(folder / f"{step}.mp4", (np.ascontiguousarray(i[::step, ::step]) for i in images), 10)
        for step in (1, 2)
    ]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    if not rtsp.MEDIAMTX:
        pytest.skip("mediamtx is not installed")
    with rtsp.server(tmp_path_factory.mktemp("server")) as address:
        yield address


def row_count(out):
    return (out / "tracks.csv").exists() and (out / "tracks.csv").read_bytes().count(b"\n") - 1


def test_identities_survive_a_drop_with_a_new_size_and_a_stall(host, clips, tmp_path, caplog):
    address, options = f"{host}/yard?token=T0KEN", {"detector": find_by_colour, "delay": 1, "video": True, "end": 12}
    with ThreadPoolExecutor(1) as thread, caplog.at_level(logging.WARNING):
        with rtsp.Camera(clips[0], f"{host}/yard") as first:
            run = thread.submit(passerby.track, address, tmp_path, format="jsonl", **options)
            rtsp.wait_until(lambda: row_count(tmp_path) or run.done())
        time.sleep(1)
        with rtsp.Camera(clips[1], f"{host}/yard", first.began) as second:
            rtsp.wait_until(lambda: "is back" in caplog.text, 5)
            time.sleep(1.2)
            second.silent = True
            time.sleep(2.5)
            second.silent = False
            run.result()
    rows, record = pl.read_csv(tmp_path / "tracks.csv"), json.loads((tmp_path / "run.json").read_text())
    assert record["source"]["outages"] >= 1 and rows["time_s"].max() - rows["time_s"].min() > 10
    assert set(rows["id"]) == {1, 2} and rows.select("frame", "id").is_unique().all() and rows["x"].max() > 450
    assert record["rows"] == len(rows) == len(pl.read_ndjson(tmp_path / "tracks.jsonl"))
    assert abs(datetime.fromisoformat(rows["clock"][-1]) - datetime.now(UTC)) < timedelta(seconds=30)
    assert len(list(av.open(tmp_path / "tracks.mp4").decode(video=0))) >= rows["frame"].n_unique() - 10
    everything = caplog.text.encode() + b"".join(
        file.name.encode() + file.read_bytes() for file in tmp_path.glob("*.*")
    )
    assert b"127.0.0.1" in everything and not any(
        secret.encode() in everything for secret in (rtsp.PASSWORD, rtsp.USER, "T0KEN")
    )


def test_a_slow_machine_drops_frames_and_says_so(host, clips, tmp_path, caplog):
    def slow(image):
        time.sleep(1.2)
        return find_by_colour(image)

    with rtsp.Camera(clips[0], f"{host}/slow"):
        passerby.track(f"{host}/slow", tmp_path, detector=slow, delay=0.5, end=4, report=False)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["source"]["dropped_frames"] > 5 and "too slow for it; dropping frames" in caplog.text
    assert record["frames"] > 25 and row_count(tmp_path) > 20


def test_a_wrong_password_is_one_line_without_it_and_loses_nothing(host, tmp_path):
    (tmp_path / "tracks.csv").write_text("earlier")
    with pytest.raises(InputError, match=r"rtsp://127.0.0.1:\d+: cannot be opened .*401") as refusal:
        passerby.track(
            host.replace(rtsp.PASSWORD, "wr0ng") + "/yard", tmp_path, detector=find_by_colour, overwrite=True
        )
    assert (tmp_path / "tracks.csv").read_text() == "earlier"
    assert "wr0ng" not in repr(refusal.value) and refusal.value.__context__ is None


@pytest.fixture
def http_camera(yard):
    class Pictures(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for frame in range(yard.frame_count):
                packed = cv2.imencode(".jpg", yard.picture(frame)[:, :, ::-1])[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(packed)}\r\n\r\n"
                self.wfile.write(head.encode() + packed + b"\r\n")
                time.sleep(0.1)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Pictures) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/video"
        server.shutdown()


def test_sigterm_flushes_and_a_second_run_goes_on(http_camera, tmp_path):
    script = "import sys, passerby; from test_live import find_by_colour as find; "
    script += "passerby.track(*sys.argv[1:], detector=find, delay=30, video=True)"
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, http_camera, tmp_path], env=os.environ | paths) as process:
        rtsp.wait_until((tmp_path / "run.json").exists)
        time.sleep(2)
        process.send_signal(signal.SIGTERM)
    first = pl.read_csv(tmp_path / "tracks.csv")
    assert process.returncode == 0 and len(first) > 20 and first["time_s"].unique().diff().median() > 0.08
    assert (
        len(list(av.open(tmp_path / "tracks.mp4").decode(video=0))) > 10
        and "data:image/jpeg" in (tmp_path / "report.html").read_text()
    )
    with (tmp_path / "tracks.csv").open("a") as file:
        file.write("99,9.9,")
    passerby.track(http_camera, tmp_path, detector=find_by_colour, end=1.5)
    (closed,) = tmp_path.glob("tracks-*Z.csv")
    assert pl.read_csv(closed).equals(first) and passerby.count(tmp_path).people["id"].to_list() == [1, 2, 3, 4]


def test_files_are_split_by_the_hour(tmp_path, scene):
    folder, rows = (
        LiveFolder(tmp_path, {"tracks.csv": None, "tracks.parquet": None}, ["cam"], False),
        scene.truth.to_polars(),
    )
    for minute, part in ((50, rows[:10]), (59, rows[10:30]), (61, rows[30:35])):
        folder.turn(datetime(2026, 5, 4, 9, tzinfo=UTC) + timedelta(minutes=minute), lambda: None)
        folder.append(part, None)
    closed = tmp_path / "tracks-2026-05-04T09-50-00Z.csv"
    assert [len(pl.read_csv(closed)), len(pl.read_parquet(closed.with_suffix(".parquet"))), row_count(tmp_path)] == [
        30,
        30,
        5,
    ]


def test_a_scene_goes_on_while_one_camera_is_out(host, tmp_path):
    walkers = [Walker([(-1, -3, 0), (30, 3, 0)], RED, RED), Walker([(-1, 2, 3), (30, 0, -3)], BLUE, BLUE)]
    site = Site(walkers, [Camera((0, -9, 4), fps=8), Camera((8, 3, 5), fps=8)], 16)
    site.write(tmp_path, pictures=False)
    clips = [
        rtsp.write_clip(tmp_path / f"{n}.mp4", map(view.picture, range(128)), 8) for n, view in enumerate(site.views)
    ]
    options = {"rig": tmp_path / "cameras.json", "detector": find_by_colour, "delay": 2, "end": 7}
    with ThreadPoolExecutor(1) as thread, rtsp.Camera(clips[0], f"{host}/a") as first:
        with rtsp.Camera(clips[1], f"{host}/b", first.began):
            run = thread.submit(passerby.scene, [f"{host}/a", f"{host}/b"], out := tmp_path / "run", **options)
            rtsp.wait_until(lambda: row_count(out) or run.done())
        run.result()
    rows = pl.read_csv(out / "tracks.csv")
    views = rows.group_by("view").agg(pl.col("id").unique().sort(), pl.max("time_s")).sort("time_s", descending=True)
    assert views["id"].to_list() == [[1, 2], [1, 2]] and views["time_s"][0] > views["time_s"][1] + 2
    assert rows.select("view", "frame", "id").is_unique().all() and len(passerby.count(out).people) == 2


@given(
    st.text("abc@/:?#&=%[] ", min_size=1, max_size=8),
    st.sampled_from(["u:{}@cam/1", "cam:554/{}/live", "cam/v?key={}"]),
)
def test_no_part_of_a_secret_is_shown(noise, form):
    address = Address.of("RTSP://" + form.format(f"Q{noise}Q"))
    assert "Q" not in f"{address!r} {address.name}" and "Q" in address.target


def test_an_address_is_no_file(command, tmp_path):
    for arguments in (["follow", "--box", "1,1,9,9"], ["count"], ["batch"], ["scene", "walk.mp4"]):
        status, _ = command(*arguments, "rtsp://me:hunter2@127.0.0.1:9/x")
        assert isinstance(status, str) and "hunter2" not in status
    names = [Address.of(f"rtsp://{rest}").name for rest in ("me:old@nvr/1", "me:new@nvr/1", "me:new@nvr/2")]
    assert names[0] == names[1] != names[2]
    assert Address.of("0").is_webcam and Address.of("/dev/video2").target == "2" and Address.of(tmp_path / "0") is None
