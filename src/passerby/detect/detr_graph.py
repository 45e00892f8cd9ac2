"""DETR (Carion et al., 2020) as an ONNX graph, built straight from its published weights."""

import json
from collections.abc import Mapping

import numpy as np
import onnx
from onnx import TensorProto, helper

from passerby.detect.network import Network
from passerby.tables import Array

_BACKBONE = "model.backbone.conv_encoder.model."
_WIDTH, _HEADS = 256, 8


def build_graph(weights: Mapping[str, Array], labels: list[str]) -> onnx.ModelProto:
    """Takes `images` (n, height, width, 3) in 8-bit RGB and their `positions` (cells, 256).

    Gives each query's `chances` (n, queries, classes + 1) and `boxes` (n, queries, 4): centre and size as fractions.
    """
    net = _Detr(weights)
    features = net.convolution(net.resnet(net.standard_pixels("images"), _BACKBONE)[-1], "model.input_projection")
    cells = net.op("Transpose", net.op("Reshape", features, np.array([0, _WIDTH, -1])), perm=[0, 2, 1])
    answers = net.decoder(net.encoder(cells))
    hidden = net.op("Relu", net.linear(answers, "bbox_predictor.layers.0"))
    hidden = net.op("Relu", net.linear(hidden, "bbox_predictor.layers.1"))
    net.nodes += [
        helper.make_node("Softmax", [net.linear(answers, "class_labels_classifier")], ["chances"], axis=-1),
        helper.make_node("Sigmoid", [net.linear(hidden, "bbox_predictor.layers.2")], ["boxes"]),
    ]
    describe = helper.make_tensor_value_info
    inputs = [
        describe("images", TensorProto.UINT8, ["n", "height", "width", 3]),
        describe("positions", TensorProto.FLOAT, ["cells", _WIDTH]),
    ]
    outputs = [describe(name, TensorProto.FLOAT, ["n", "queries", None]) for name in ("chances", "boxes")]
    model = net.model("detr", inputs, outputs)
    helper.set_model_props(model, {"labels": json.dumps(labels)})
    return model


class _Detr(Network):
    def _attend(self, x: str, name: str, query: str, key: str, value: str) -> str:
        mixed = self.attention((query, key, value), [f"{name}.{role}_proj" for role in "qkv"], _HEADS)
        return self.normalised(self.op("Add", x, self.linear(mixed, f"{name}.out_proj")), f"{name}_layer_norm")

    def _feed_forward(self, x: str, layer: str) -> str:
        change = self.linear(self.op("Relu", self.linear(x, f"{layer}.fc1")), f"{layer}.fc2")
        return self.normalised(self.op("Add", x, change), f"{layer}.final_layer_norm")

    def encoder(self, x: str) -> str:
        for layer in self.layers("model.encoder.layers"):
            placed = self.op("Add", x, "positions")
            x = self._feed_forward(self._attend(x, f"{layer}.self_attn", placed, placed, x), layer)
        return x

    def decoder(self, memory: str) -> str:
        queries = self.weights["model.query_position_embeddings.weight"][None]
        keys, x = self.op("Add", memory, "positions"), self.op("Identity", np.zeros_like(queries))
        for layer in self.layers("model.decoder.layers"):
            placed = self.op("Add", x, queries)
            x = self._attend(x, f"{layer}.self_attn", placed, placed, x)
            x = self._feed_forward(
                self._attend(x, f"{layer}.encoder_attn", self.op("Add", x, queries), keys, memory), layer
            )
        return self.normalised(x, "model.decoder.layernorm")
