"""DINOv2 (Oquab et al., 2023) as an ONNX graph for small crops, built straight from its published weights."""

import math
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from passerby.detect.detr_graph import Network
from passerby.detect.model_store import cache_folder, download
from passerby.detect.quantise import quantise_products
from passerby.io.atomic import whole_file
from passerby.tables import Array

HUB_MODEL = "facebook/dinov2-small"
SIDE_PX, WIDTH = 98, 3456
"""Of a crop, and of its features."""
_GRAPH_VERSION = 1
_PATCH_PX, _HEADS, _EPSILON = 14, 6, 1e-6
_GRID = SIDE_PX // _PATCH_PX
_TAPPED_LAYERS = (7, 9, 11)
_MIDDLE_SPREAD = 0.18


def ensure_backbone() -> Path:
    """Build the graph at first use. Once it is there, the network is never touched."""
    path = cache_folder() / f"{HUB_MODEL.replace('/', '--')}.int8.v{_GRAPH_VERSION}.onnx"
    if not path.is_file():
        remedy = f"copy {path} from a machine that has it, or train with --features gabor"
        graph = build_backbone(load_file(download(HUB_MODEL, "model.safetensors", remedy)))
        with whole_file(path) as draft:
            quantise_products(graph, draft)
    return path


def build_backbone(weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Takes `crops` (n, 98, 98, 3) in RGB from 0 to 255.

    Gives, of each of three layers, the class token, the patches' mean, and their mean about the crop's middle.
    """
    net, taps = Network(weights), []
    x = _tokens(net, net.standard_pixels("crops"))
    for number, layer in enumerate(net.layers("encoder.layer")):
        x = _layer(net, x, layer)
        if number in _TAPPED_LAYERS:
            taps.append(net.op("MatMul", _pooling(), net.normalised(x, "layernorm", _EPSILON)))
    features = net.op("Flatten", net.op("Concat", *taps, axis=1))
    crops = helper.make_tensor_value_info("crops", TensorProto.FLOAT, ["n", SIDE_PX, SIDE_PX, 3])
    return net.model("dinov2", [crops], [helper.make_tensor_value_info(features, TensorProto.FLOAT, ["n", WIDTH])])


def _tokens(net: Network, pixels: str) -> str:
    kernel, bias = (net.weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    patches = net.op("Conv", pixels, kernel, bias, strides=[_PATCH_PX] * 2)
    patches = net.op("Transpose", net.op("Reshape", patches, np.array([0, 0, -1])), perm=[0, 2, 1])
    positions = net.weights["embeddings.position_embeddings"][0]
    planes = positions[1:].T.reshape(len(bias), math.isqrt(len(positions) - 1), -1)
    resized = np.array([cv2.resize(plane, (_GRID, _GRID), interpolation=cv2.INTER_CUBIC).ravel() for plane in planes])
    offsets = np.vstack([positions[:1] + net.weights["embeddings.cls_token"][0], resized.T])
    return net.op("Add", net.op("Pad", patches, np.array([0, 1, 0, 0, 0, 0])), offsets)


def _layer(net: Network, x: str, name: str) -> str:
    projections = [f"{name}.attention.attention.{role}" for role in ("query", "key", "value")]
    mixed = net.attention([net.normalised(x, f"{name}.norm1", _EPSILON)] * 3, projections, _HEADS)
    change = net.linear(mixed, f"{name}.attention.output.dense")
    x = net.op("Add", x, net.op("Mul", change, net.weights[f"{name}.layer_scale1.lambda1"]))
    hidden = net.linear(net.normalised(x, f"{name}.norm2", _EPSILON), f"{name}.mlp.fc1")
    gate = net.op("Add", net.op("Erf", net.op("Div", hidden, np.array(math.sqrt(2)))), np.array(1.0))
    change = net.linear(net.op("Mul", net.op("Mul", hidden, gate), np.array(0.5)), f"{name}.mlp.fc2")
    return net.op("Add", x, net.op("Mul", change, net.weights[f"{name}.layer_scale2.lambda1"]))


def _pooling() -> Array:
    """(3, tokens)."""
    bell = np.exp(-0.5 * (((np.arange(_GRID) + 0.5) / _GRID - 0.5) / _MIDDLE_SPREAD) ** 2)
    rows = np.zeros((3, 1 + _GRID**2))
    rows[0, 0], rows[1, 1:], rows[2, 1:] = 1, 1, np.outer(bell, bell).ravel()
    return rows / rows.sum(axis=1, keepdims=True)
