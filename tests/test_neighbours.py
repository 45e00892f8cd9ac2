from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest


def test_cvat_keeps_ids_and_marks_hidden_spans(scene, tmp_path):
    truth = scene.truth[scene.truth.id <= 2]
    origin = np.where((truth.frame > 20) & (truth.frame < 25), "filled", "detected")
    tracks = replace(truth, origin=origin, label=np.full(len(truth), 'a<b & "c"'))[
        (truth.frame < 50) | (truth.frame >= 60)
    ]
    tracks.save(tmp_path / "walk.xml")
    root = ElementTree.parse(tmp_path / "walk.xml").getroot()
    assert int(root.findtext("meta/task/original_size/width")) >= tracks.corners[:, 2].max()
    first, second = root.findall("track")
    assert (first.get("id"), second.get("id"), first.get("label")) == (
        "1",
        "2",
        root.findtext("meta/task/labels/label/name"),
    )
    frames = {
        flag: [int(box.get("frame")) for box in first if box.get(flag) == "1"] for flag in ("outside", "occluded")
    }
    assert frames == {"outside": [50, truth.frame[truth.id == 1].max() + 1], "occluded": [21, 22, 23, 24]}
    assert [float(first[0].get(side)) for side in ("xtl", "ytl", "xbr", "ybr")] == pytest.approx(
        tracks.corners[0], abs=0.006
    )


def test_frames_and_notebooks(scene):
    tracks = replace(scene.truth[:3], label=np.full(3, "<b>"))
    assert tracks.to_pandas().to_dict("list") == tracks.to_polars().to_dict(as_series=False)
    assert "<table" in tracks._repr_html_() and "&lt;b&gt;" in tracks._repr_html_()
