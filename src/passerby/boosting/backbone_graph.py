"""The backbone: DINOv2 (Oquab et al., 2023) beside half a ResNet-18, in one ONNX graph built from their weights."""

import math
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors.numpy import load_file
from scipy.linalg import block_diag

from passerby.detect.model_store import cache_folder, download
from passerby.detect.network import Network
from passerby.detect.quantise import quantise_products
from passerby.io.atomic import whole_file
from passerby.tables import Array

HUB_MODELS = ("facebook/dinov2-small", "timm/resnet18.a1_in1k")
SIDE_PX, WIDTH = 98, 7680
"""Of a crop, and of its features."""
_GRAPH_VERSION = 1
_PATCH_PX, _HEADS, _EPSILON = 14, 6, 1e-6
_GRID = SIDE_PX // _PATCH_PX
_TAPPED_LAYERS = (7, 9, 11)
_TAPPED_STAGES = {1: 13, 2: 7}
"""And the cells along a side of each."""
_REGIONS = [(0, 0, 0.18, 0.18), (-0.35, 0, 0.12, 0.15), (0.35, 0, 0.12, 0.15), (0, 0.35, 0.2, 0.12)]
"""The middle, the top, the bottom and both sides: Gaussians in y and |x|, as centres and spreads in crop sides."""


def ensure_backbone() -> Path:
    """Build the graph at first use. Once it is there, the network is never touched."""
    path = cache_folder() / f"band-backbone.int8.v{_GRAPH_VERSION}.onnx"
    if not path.is_file():
        remedy = f"copy {path} from a machine that has it, or train with --features gabor"
        transformer, resnet = (load_file(download(model, "model.safetensors", remedy)) for model in HUB_MODELS)
        graph = build_backbone(transformer | resnet)
        with whole_file(path) as draft:
            quantise_products(graph, draft)
    return path


def build_backbone(weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Takes `crops` (n, 98, 98, 3) in RGB from 0 to 255.

    Gives the means over four regions of five layers, and DINOv2's class tokens or the ResNet's overall means.
    """
    net, taps = Network(weights), []
    x = _tokens(net, pixels := net.standard_pixels("crops"))
    token_pooling = block_diag(1.0, _pooling(_GRID)[1:])
    for number, layer in enumerate(net.layers("encoder.layer")):
        x = _layer(net, x, layer)
        if number in _TAPPED_LAYERS:
            tokens = net.normalised(x, "layernorm", _EPSILON)
            taps.append(net.op("Einsum", token_pooling, tokens, equation="rt,ntc->nrc"))
    stages = net.resnet(pixels, "", max(_TAPPED_STAGES) + 1)
    for stage, side in _TAPPED_STAGES.items():
        cells = net.op("Reshape", stages[stage], np.array([0, 0, -1]))
        taps.append(net.op("Einsum", _pooling(side), cells, equation="rt,nct->nrc"))
    features = net.op("Flatten", net.op("Concat", *taps, axis=2))
    crops = helper.make_tensor_value_info("crops", TensorProto.FLOAT, ["n", SIDE_PX, SIDE_PX, 3])
    return net.model("backbone", [crops], [helper.make_tensor_value_info(features, TensorProto.FLOAT, ["n", WIDTH])])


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


def _pooling(side: int) -> Array:
    """(5, cells): the weights of the overall mean, and of each region's."""
    y, x = (np.mgrid[:side, :side].reshape(2, -1) + 0.5) / side - 0.5
    bells = [np.exp(-0.5 * np.hypot((y - y0) / high, (abs(x) - x0) / wide) ** 2) for y0, x0, high, wide in _REGIONS]
    rows = np.array([np.ones(side**2), *bells])
    return rows / rows.sum(axis=1, keepdims=True)
