import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import skimage.data
from scipy import ndimage

import passerby
from passerby import InputError
from passerby.detect.detr import Detr
from passerby.detect.model_store import ensure_graph
from passerby.detect.tiling import Found, detect_in_tiles
from passerby.io.video_writer import write_video

ASTRONAUT = np.ascontiguousarray(skimage.data.astronaut()[:500, :420])
# Query, likeliest class, its chance and its box, from DetrForObjectDetection of transformers 5.27.1 on that picture.
REFERENCE = [
    (71, 1, 0.9982, [0.4526, 0.5120, 0.8290, 0.9685]),
    (20, 91, 0.6772, [0.8279, 0.8409, 0.3409, 0.3097]),
    (65, 91, 0.7034, [0.3380, 0.9786, 0.1622, 0.0429]),
    (0, 91, 0.9470, [0.0368, 0.7871, 0.0736, 0.4223]),
]


@pytest.fixture(scope="module")
def model():
    try:
        return ensure_graph(None, "float32")
    except InputError as error:
        if "cannot be downloaded" not in str(error):
            raise
        pytest.skip(str(error))


def test_the_graph_agrees_with_the_reference_implementation(model):
    chances, fractions = Detr().queries(ASTRONAUT)
    for query, label, chance, box in REFERENCE:
        assert chances[query].argmax() == label
        assert [chances[query, label], *fractions[query]] == pytest.approx([chance, *box], abs=1e-3)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_int8_finds_what_float32_does(model):
    exact, rough = (Detr(precision=precision)(ASTRONAUT) for precision in ("float32", "int8"))
    assert len(exact) == len(rough) == 1
    assert rough.corners == pytest.approx(exact.corners, abs=12) and rough.score > 0.99


def test_a_region_gives_boxes_in_the_whole_picture(model):
    picture = np.zeros((600, 1000, 3), np.uint8)
    picture[50:550, 550:970] = ASTRONAUT
    found = Detr(precision="int8")(picture, np.array([500, 20, 1000, 600]), least_height_px=400)
    assert found.corners[found.score.argmax()] == pytest.approx([567, 65, 915, 548], abs=25)


def test_a_bare_video_is_tracked(model, tmp_path):
    picture = np.hstack([ASTRONAUT[100:400:2, ::2], skimage.data.chelsea()[::2, ::2]])
    write_video(path := tmp_path / "a.mp4", [(k / 5, picture) for k in range(6)], picture.shape[1::-1], 5)
    tracks = passerby.track(path, classes="Person, cat")
    assert "cat" in tracks.label and set(tracks.label) <= {"person", "cat"}
    assert len(tracks[tracks.label == "cat"]) >= 5 and (tracks[tracks.label == "cat"].x > 190).all()


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_run_on_a_file_opens_no_connection(model, sequence, tmp_path):
    ensure_graph(None, "int8")
    tracing = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,connect,openat", "-o", tmp_path / "calls"]
    arguments = ["track", sequence / "video.mp4", "--end", "0.3", "--video", "-o", tmp_path / "run"]
    subprocess.run([*tracing, sys.executable, "-m", "passerby", *arguments], check=True)
    calls = (tmp_path / "calls").read_text()
    assert ".int8.v1.onnx" in calls and "AF_INET" not in calls


def test_an_unknown_class_gets_a_suggestion(model):
    with pytest.raises(InputError, match="did you mean 'bicycle'"):
        Detr(["bicycel"])


def test_no_network_is_one_clear_line(sequence, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "PASSERBY_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "passerby", "track", sequence / "video.mp4"]
    run = subprocess.run(command, env=offline, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and run.stderr.count("\n") == 1 and "cannot be downloaded" in run.stderr


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="is not a model folder"):
        ensure_graph(tmp_path, "float32")
    (tmp_path / "config.json").write_text('{"id2label": {"0": "thing"}}')
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(InputError, match="is not a DETR"):
        ensure_graph(tmp_path, "float32")


@pytest.mark.parametrize(("count", "shrinkage", "looks"), [(10, 1, 1), (60, 1, 5), (60, 4, 10)])
def test_tiles_find_each_of_a_crowd_once(count, shrinkage, looks):
    image, calls = np.zeros((600, 900), np.uint8), []
    true = [[10 + 90 * (k % 10), 10 + 100 * (k // 10), 40 + 90 * (k % 10), 90 + 100 * (k // 10)] for k in range(count)]
    for left, top, right, bottom in true:
        image[top:bottom, left:right] = 1

    def detect_at_most_30(part):
        calls.append(part.shape)
        spans = ndimage.find_objects(ndimage.label(part)[0])[:30]
        corners = np.array([(x.start, y.start, x.stop, y.stop) for y, x in spans], float).reshape(-1, 4)
        return Found(corners, np.full(len(spans), 0.99), np.full(len(spans), "person"))

    assert sorted(detect_in_tiles(image, detect_at_most_30, shrinkage).corners.tolist()) == sorted(true)
    assert len(calls) == looks
