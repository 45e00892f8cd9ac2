"""Each model here gives one fixed answer, in the layout of a real export."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import passerby
from passerby import InputError
from passerby.detect.exports import ExportedDetector

PICTURE = np.zeros((360, 1280, 3), np.uint8)
# At 640 × 640 the picture is halved and lies 230 pixels down, so these are all the box from (200, 60) to (280, 260).
CENTRE_AND_SIZE, CORNERS, FRACTIONS = (
    [120, 310, 40, 100],
    [100, 260, 140, 360],
    [240 / 1280, 160 / 360, 80 / 1280, 200 / 360],
)


def export(path, *outputs, shape=(1, 3, 640, 640), names=None):
    nodes = [
        helper.make_node("Constant", [], [f"out{k}"], value=numpy_helper.from_array(o[None].astype(np.float32)))
        for k, o in enumerate(outputs)
    ]
    results = [helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None) for node in nodes]
    graph = helper.make_graph(
        nodes, "fixed", [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)], results
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"names": names} if names else {})
    onnx.save(model, path)
    return path


def rows(count, width, *filled):
    table = np.zeros((count, width))
    for number, values in enumerate(filled):
        table[number, : len(values)] = values
    return table


def detr_logits():
    logits = np.full((100, 92), -30.0)
    logits[:, -1], logits[0, 1] = 0, np.log(9)
    return logits


@pytest.mark.parametrize(
    "outputs",
    [
        [rows(8400, 84, [*CENTRE_AND_SIZE, 0.9], [121, 311, 40, 100, 0.8], [50, 300, 20, 20, 0, 0, 0.9]).T],
        [rows(25200, 85, [*CENTRE_AND_SIZE, 0.95, 0.9 / 0.95])],
        [rows(300, 6, [*CORNERS, 0.9, 0], [0, 240, 30, 280, 0.9, 2])],
        [detr_logits(), rows(100, 4, FRACTIONS)],
    ],
    ids=["yolov8", "yolov5", "final boxes", "detr"],
)
def test_each_layout_gives_the_person_in_the_pictures_pixels(outputs, tmp_path):
    found = ExportedDetector(export(tmp_path / "a.onnx", *outputs), ())(PICTURE)
    assert found.label.tolist() == ["person"]
    assert [*found.corners[0], found.score[0]] == pytest.approx([200, 60, 280, 260, 0.9], abs=1e-3)


def test_an_export_tracks_its_own_classes(sequence, tmp_path):
    model = export(tmp_path / "a.onnx", rows(8400, 6, [*CENTRE_AND_SIZE, 0, 0.9]).T, names="{0: 'cow', 1: 'sheep'}")
    assert set(passerby.track(sequence, detector=model, classes="sheep", end=2).label) == {"sheep"}
    with pytest.raises(InputError, match="knows no 'person'; it knows cow, sheep"):
        passerby.track(sequence, detector=model)


def test_anything_else_is_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    for path, message in [
        (export(tmp_path / "yolox.onnx", rows(8400, 85)), r"outputs of shapes \[\(1, 8400, 85\)\]"),
        (export(tmp_path / "last.onnx", rows(300, 6), shape=(1, 640, 640, 3)), "fails on a picture"),
        (export(tmp_path / "flat.onnx", rows(300, 6), shape=(1, 10)), "does not take one float32 picture"),
        (tmp_path / "text.onnx", "cannot be loaded"),
    ]:
        with pytest.raises(InputError, match=message):
            ExportedDetector(path, ())
