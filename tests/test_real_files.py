"""Video as cameras and phones write it, and text as nobody should."""

import json
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import passerby
from passerby import InputError, Tracks
from passerby.analyze.regions import Regions
from passerby.io.clock import as_clock, as_seconds
from passerby.multiview.calibration.marks import Marks
from passerby.multiview.rig_file import read_rig
from passerby.review.corrections import Corrections


def find_the_bright(image):
    y, x = np.nonzero(image[:, :, 1] > 128)
    return ([[x.min(), y.min(), x.max() + 1, y.max() + 1]], [0.9]) if len(x) else (np.empty((0, 4)), [])


def film(path, codec="libx264", pixels="yuv420p", size=(160, 120), frames=12, shape=1, options=None, bright=255):
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, 10, options=options or {})
        context = stream.codec_context
        context.width, context.height, context.pix_fmt, context.sample_aspect_ratio = *size, pixels, Fraction(shape)
        for frame in range(frames):
            image = np.zeros((size[1], size[0], 3), np.uint8)
            image[30:90, 20 + 2 * frame : 44 + 2 * frame] = bright
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "how"),
    [
        (
            "Café à 9h [1].MOV",
            {
                "codec": "libx265",
                "pixels": "yuv420p10le",
                "size": (120, 160),
                "options": {"x265-params": "log-level=none"},
            },
        ),
        ("interlaced.ts", {"options": {"flags": "+ildct+ilme"}}),
        ("odd.avi", {"codec": "mjpeg", "pixels": "yuvj444p", "size": (161, 121)}),
        ("anamorphic.mp4", {"shape": "4/3"}),
        ("no duration.h264", {}),
        ("4k.mp4", {"size": (3840, 2160), "frames": 4, "options": {"preset": "ultrafast"}}),
        ("one frame.mp4", {"frames": 1}),
    ],
)
def test_the_person_is_where_they_were_filmed(tmp_path, name, how):
    out, frames = tmp_path / "résultat 1", how.get("frames", 12)
    tracks = passerby.track(
        film(tmp_path / name, **how),
        out,
        detector=find_the_bright,
        detect_every=0,
        video=frames != 4,
        settings={"output.least_evidence": 1},
    )
    assert tracks.frame.tolist() == list(range(frames)) and tracks.x == pytest.approx(20 + 2 * tracks.frame, abs=2)
    assert len(passerby.count(out).people) == 1 and "data:image/jpeg" in (out / "report.html").read_text()
    if frames != 4:
        assert av.open(out / "tracks.mp4").streams.video[0].sample_aspect_ratio == Fraction(how.get("shape", 1))


def test_nobody_in_view_gives_empty_results(tmp_path):
    options = {"detector": find_the_bright, "video": True, "blur": True, "format": ["mot", "cvat", "parquet", "jsonl"]}
    assert len(passerby.track(film(tmp_path / "empty.mp4", bright=0), tmp_path / "run", **options)) == 0
    assert (
        passerby.report(tmp_path / "run").exists() and passerby.count(tmp_path / "run", every=1).to_json()["total"] == 0
    )
    with pytest.warns(UserWarning, match="too few people"):
        assert (
            len(
                passerby.scene(
                    [tmp_path / "empty.mp4", film(tmp_path / "b.mp4", bright=0)], tmp_path / "both", **options
                )
            )
            == 0
        )
    assert len(passerby.count(tmp_path / "both").people) == 0


fuzzing = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
CELLS = st.sampled_from(
    [
        "1",
        "2",
        "-3.5",
        "1e400",
        "nan",
        "",
        " ",
        '"',
        "a",
        "x",
        "y",
        "point",
        "view",
        "frame",
        "id",
        "w",
        "h",
        "#",
        "\0",
        "é",
    ]
)
KEYS = st.sampled_from(
    [
        "lines",
        "zones",
        "ground_points",
        "view",
        "ground",
        "same",
        "names",
        "frame",
        "box",
        "kind",
        "views",
        "size",
        "K",
        "R",
        "t",
        "format_version",
        "height_m",
        "origin",
        "a",
    ]
)
JSON = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 1e308, 10**400, "rig", "1,2,3,4", [1, 2, 3, 4]]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@fuzzing
@given(
    st.sampled_from(["", "frame,id,x,y,w,h\n", "point,view,x,y\n"]),
    st.lists(st.lists(CELLS, min_size=3, max_size=7), max_size=4),
    st.sampled_from(",;\t "),
)
def test_any_table_is_read_or_refused(tmp_path, header, rows, separator):
    (path := tmp_path / "table.csv").write_text(header.replace(",", separator) + "\n".join(map(separator.join, rows)))
    for read in (lambda: Tracks.load(path).corners, lambda: Marks.read(path, ["a"]).pixel):
        with suppress(InputError):
            assert np.isfinite(read()).all()


@fuzzing
@given(st.dictionaries(KEYS, JSON, max_size=3) | JSON)
def test_any_json_is_read_or_refused(tmp_path, content):
    (path := tmp_path / "file.json").write_text(json.dumps(content))
    for read, kind in (
        (Corrections.read, Corrections),
        (lambda path: Regions.read(path, "a"), Regions),
        (read_rig, object),
    ):
        with suppress(InputError):
            assert isinstance(read(path), kind)


@fuzzing
@given(st.text("0123456789:-+.,TZ hmins", max_size=20))
def test_any_time_is_read_or_refused(text):
    with suppress(InputError):
        assert as_seconds(text) > 0
    with suppress(InputError):
        assert as_clock(text).year > 0
