import json
import re
import shlex
import shutil
from pathlib import Path

import av
import cv2
import numpy as np
import polars as pl
import pytest

from passerby import InputError, classify
from passerby.boosting.backbone_graph import ensure_backbone
from passerby.boosting.settings import ConfidenceSettings, TreeSettings
from passerby.io.archive import read_archive, write_archive
from passerby.io.video_writer import write_video

GUIDE = (Path(__file__).parents[1] / "docs/classify.md").read_text(encoding="utf-8")
VERSION_1 = Path(__file__).parent / "fixtures/classifier-format-1.npz"
CLASSES = ["cold bars", "warm bars", "warm rows"]


def crop_pair(name, seed):
    """Stripes show only in visible light, and warmth only in the low byte of a 16-bit thermal picture."""
    random, stripes = np.random.default_rng(seed), np.tile(np.repeat([60, 190], 4), (32, 4))
    grey = (stripes if "bars" in name else stripes.T) + random.normal(0, 8, (32, 32))
    thermal = 30_000 + 100 * ("warm" in name) + random.normal(0, 8, (32, 32))
    return {"visible": np.dstack([grey] * 3).astype(np.uint8), "thermal": thermal.astype(np.uint16)}


def put(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture)[1].tobytes())


def write_crops(folder, count, seed):
    for name in CLASSES:
        for number in range(count):
            for band, picture in crop_pair(name, [seed, number]).items():
                put(folder / band / name / f"{number}.png", picture)


@pytest.fixture
def crops(command):
    """In the folder where `command` runs."""
    for seed, (part, count) in enumerate({"train": 6, "test": 2, "new": 1}.items()):
        write_crops(Path("crops", part), count, seed)


@pytest.fixture
def walk(command):
    """A run of one target at 10 frames/s, which cools after 3 s and for one frame before.

    The thermal pictures are twice as large, and their video has twice the rate.
    """
    frames = range(60)
    pairs = [crop_pair("warm bars" if k < 30 and k != 10 else "cold bars", k) for k in frames]
    pictures = [(k / 10, np.pad(pair["visible"], [(16, 16), (16, 16), (0, 0)], "wrap")) for k, pair in enumerate(pairs)]
    write_video(Path("walk.mp4"), pictures, (64, 64), 10)
    for k, pair in enumerate(pairs):
        put(Path(f"walk-thermal/{k}.png"), np.pad(pair["thermal"].repeat(2, 0).repeat(2, 1), 32, "edge"))
    with av.open("heat.mkv", "w") as video:
        stream = video.add_stream("ffv1", 20, width=128, height=128, pix_fmt="gray16le")
        for k in range(120):
            picture = cv2.imread(f"walk-thermal/{k // 2}.png", cv2.IMREAD_UNCHANGED)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray16le")))
        video.mux(stream.encode())
    Path("runs/walk").mkdir(parents=True)
    Path("runs/walk/run.json").write_text(json.dumps({"source": {"path": "walk.mp4", "fps": 10, "size": [64, 64]}}))
    rows = "".join(f"{k},{k / 10},7,17.5,17.5,29,29\n" for k in frames)
    Path("runs/walk/tracks.csv").write_text("frame,time_s,id,x,y,width,height\n" + rows)


@pytest.fixture(scope="module")
def backbone():
    try:
        ensure_backbone()
    except InputError as error:
        pytest.skip(str(error))


def test_the_guide_runs(backbone, command, crops, walk):
    for line in re.findall(r"(?m)^passerby (classify [^#\n]*)", GUIDE):
        assert command(*shlex.split(line))[0] == 0, line
    names = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", GUIDE):
        exec(example, names)
    assert names["scores"]["accuracy"] == 1 and len(pl.read_csv("predictions.csv")) == 3
    assert pl.read_csv("runs/walk/labels.csv")["label"][[0, -1]].to_list() == ["warm bars", "cold bars"]
    assert cv2.imread("runs/crops-test.png").std() > 10
    for file in Path("crops/test/thermal").glob("*/*"):
        put(file, np.zeros((32, 32), np.uint16))
    dark = classify.predict("crops.model", "crops/test")
    assert dark["label"].str.slice(5).equals(dark["name"].str.slice(5, 4), check_names=False)


def test_the_guide_has_every_setting_and_every_example_of_the_help(command):
    assert all(f"`{key}`" in GUIDE for key, _ in (*TreeSettings().named(), *ConfidenceSettings().named()))
    for name in ("train", "test", "predict", "label"):
        assert " ".join(command("classify", name, "--help")[1].split("Example:")[1].split()) in GUIDE


@pytest.mark.parametrize(("method", "features"), [("auto", "gabor"), ("paper", None)])
def test_a_saved_model_answers_as_it_did(crops, method, features):
    before = sorted(Path().rglob("*"))
    model = classify.train("crops/train", method=method, features=features, settings={"rounds": 9})
    assert classify.test(model, "crops/test")["accuracy"] == 1 and sorted(Path().rglob("*")) == before
    model.save("m")
    assert classify.predict("m", "crops/new").equals(classify.predict(model, "crops/new"))


def test_a_model_of_format_1_opens_and_rates_are_counted(command, crops):
    for band in ("visible", "thermal"):
        Path("crops/test", band, "cold bars/0.png").rename(Path("crops/test", band, "warm bars/9.png"))
        shutil.rmtree(Path("crops/test", band, "warm rows"))
    scores = json.loads(command("classify", "test", VERSION_1, "crops/test", "--json")[1])
    assert scores["accuracy"] == 0.75 and scores["error_by_round"][-1] == 0.25 and not Path("runs").exists()
    rates = [list(rates.values()) for rates in scores["classes"].values()]
    assert rates == [[1, 1 / 3, 0, 0.5], [3, 0, 1 / 3, 0], [0, 0, None, None]]


def test_folders_as_people_make_them(command, crops):
    for band, accent in (("visible", "\u00e9"), ("thermal", "e\u0301")):
        Path("crops/train", band, "cold bars").rename(Path("crops/train", band, f"=$\\x{accent}$"))
        Path("crops/train", band, "warm bars/._0.png").write_text("hidden")
        Path("crops/train", band, ".ipynb_checkpoints").mkdir()
    (file := Path("crops/train/visible/warm bars/0.png")).unlink()
    put(file.with_suffix(".JPG"), cv2.resize(cv2.imread(str(file.with_stem("1")), 0), (50, 70)))
    assert command("classify", "train", "crops/train", "-o", "m", "--method", "Paper", "--set", "rounds=3")[0] == 0
    Path("runs").mkdir()
    Path("runs/m-test.png").write_text("mine")
    assert "100.00% on 18 samples" in command("classify", "test", "m", "crops/train")[1]
    assert Path("runs/m-test.png").read_text() == "mine" and Path("runs/m-test-2.png").exists()
    assert "\n'=$\\xé$/0,'=$\\xé$," in command("classify", "predict", "m", "crops/train")[1]


def test_prediction_goes_on_without_a_partner_or_a_band(crops):
    Path("crops/new/thermal/warm rows/0.png").unlink()
    with pytest.warns(UserWarning, match="0.png: lacks a partner"):
        assert classify.predict(VERSION_1, "crops/new")["label"].to_list() == CLASSES
    shutil.rmtree("crops/new/visible")
    with pytest.warns(UserWarning, match="lacks visible"):
        assert classify.predict(VERSION_1, "crops/new")["label"].str.slice(0, 4).to_list() == ["cold", "warm"]


def damage_model():
    header, arrays = read_archive(VERSION_1, "classifier model", 1)
    write_archive(Path("m"), "classifier model", 1, header, arrays | {"axes0": np.zeros(3)})


TRAIN, PICTURE = "train crops/train -o new --method paper", Path("crops/train/thermal/warm bars/3.png")


@pytest.mark.parametrize(
    ("harm", "arguments", "message"),
    [
        (PICTURE.unlink, TRAIN, "3.png: has no partner"),
        (Path("crops/train/visible/empty").mkdir, TRAIN, "empty: the class has no pictures"),
        (lambda: PICTURE.write_text("text"), TRAIN, "3.png: is not a readable image"),
        (lambda: put(PICTURE, np.zeros((9, 9), np.uint8)), TRAIN, "3.png: has uint8 pixels"),
        (lambda: shutil.copy(PICTURE, PICTURE.with_suffix(".tif")), TRAIN, "has the same name"),
        (lambda: Path("crops/test/thermal").rename("crops/test/uv"), "test m crops/test", "made for thermal, visible"),
        (lambda: Path("m").write_text("text"), "predict m crops/new", "m: is missing, damaged"),
        (damage_model, "predict m crops/new", "m: is a damaged model"),
        (None, "train crops/train -o m", "m: already exists"),
        (None, "train crops/train/visible -o new", "is in no class's folder"),
        (None, "train nowhere -o new", "nowhere: cannot be opened"),
        (None, "train crops/train -o new --method samme", "choose it with --band"),
        (None, f"{TRAIN} --band uv", "has no band 'uv'"),
        (None, f"{TRAIN} --set ridge=1", "has no setting 'ridge'"),
        (None, "predict m crops/new -o table.xls", "end it in .csv"),
        (None, "label m crops second.mp4", "run.json: is missing"),
    ],
)
def test_bad_input_is_one_line(command, crops, harm, arguments, message):
    shutil.copy(VERSION_1, "m")
    if harm:
        harm()
    status, _ = command("classify", *arguments.split())
    assert message in status and "\n" not in status and not Path("new").exists()


def test_a_track_changes_its_label_once(walk):
    raw, smooth = (classify.label(VERSION_1, "runs/walk", "walk-thermal", every=0, smooth=s) for s in (0, 1))
    assert raw["label"].rle().struct.field("len").to_list() == [10, 1, 19, 30]
    assert smooth["label"].to_list() == ["warm bars"] * 30 + ["cold bars"] * 30
    with pytest.raises(InputError, match="is given as uv"):
        classify.label(VERSION_1, "runs/walk", {"uv": "walk-thermal"})
    for frame in range(20, 60):
        Path(f"walk-thermal/{frame}.png").unlink()
    with pytest.warns(UserWarning, match="ends before the run"):
        assert len(classify.label(VERSION_1, "runs/walk", "walk-thermal")) == 60


def test_the_paper_method_beats_each_band_alone(data):
    def accuracy(**options):
        return classify.test(classify.train(data / "bands/train", **options), data / "bands/test")["accuracy"]

    fused = accuracy(method="paper")
    # Any change that settles a tie between splits otherwise moves the figure by about a point.
    assert fused >= 0.8 and fused > accuracy(method="samme", bands="thermal")


def test_the_default_learns_from_a_tenth_of_the_crops(backbone, data, tmp_path):
    for part, stride in (("train", 10), ("test", 4)):
        for folder in (data / "bands" / part).glob("*/*"):
            (copy := tmp_path / folder.relative_to(data / "bands")).mkdir(parents=True)
            for file in sorted(folder.iterdir())[::stride]:
                shutil.copy(file, copy)
    assert classify.test(classify.train(tmp_path / "train"), tmp_path / "test")["accuracy"] >= 0.85
