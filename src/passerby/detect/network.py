"""Building an ONNX graph, layer by layer, from published weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from passerby.detect.detr_inputs import IMAGENET_MEAN, IMAGENET_SPREAD
from passerby.tables import Array

_EPSILON = 1e-5


class Network:
    """A graph in the making. A layer's method adds nodes, and gives the name of its result."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self, name: str, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> onnx.ModelProto:
        graph = helper.make_graph(self.nodes, name, inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], name=result, **attributes))
        return result

    def _constant(self, value: Array) -> str:
        value = value.astype(np.float32 if value.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def layers(self, prefix: str) -> list[str]:
        numbers = {
            int(key[len(prefix) + 1 :].partition(".")[0]) for key in self.weights if key.startswith(prefix + ".")
        }
        return [f"{prefix}.{number}" for number in sorted(numbers)]

    def convolution(self, x: str, name: str, norm: str | None = None, stride: int = 1) -> str:
        """With the batch normalisation `norm` folded in."""
        kernel = self.weights[f"{name}.weight"]
        if norm is None:
            bias = self.weights[f"{name}.bias"]
        else:
            gain = self.weights[f"{norm}.weight"] / np.sqrt(self.weights[f"{norm}.running_var"] + _EPSILON)
            kernel = kernel * gain[:, None, None, None]
            bias = self.weights[f"{norm}.bias"] - gain * self.weights[f"{norm}.running_mean"]
        return self.op("Conv", x, kernel, bias, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)

    def standard_pixels(self, images: str) -> str:
        """From RGB (n, height, width, 3) of 0 to 255, what networks trained on ImageNet take."""
        pixels = self.op("Cast", self.op("Transpose", images, perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
        mean, spread = (255 * np.array(rgb, np.float32)[:, None, None] for rgb in (IMAGENET_MEAN, IMAGENET_SPREAD))
        return self.op("Div", self.op("Sub", pixels, mean), spread)

    def resnet(self, x: str, prefix: str, stage_count: int = 4) -> list[str]:
        """Each stage's result. Blocks may be bottlenecks, or plain pairs of convolutions."""
        x = self.op("Relu", self.convolution(x, f"{prefix}conv1", f"{prefix}bn1", 2))
        x, stages = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), []
        for stage in range(1, stage_count + 1):
            for number, block in enumerate(self.layers(f"{prefix}layer{stage}")):
                stride = 2 if stage > 1 and number == 0 else 1
                y, last = x, 3 if f"{block}.conv3.weight" in self.weights else 2
                for k in range(1, last + 1):
                    y = self.convolution(y, f"{block}.conv{k}", f"{block}.bn{k}", stride if k == last - 1 else 1)
                    y = y if k == last else self.op("Relu", y)
                if f"{block}.downsample.0.weight" in self.weights:
                    x = self.convolution(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
                x = self.op("Relu", self.op("Add", y, x))
            stages.append(x)
        return stages

    def linear(self, x: str, name: str, gain: float = 1.0) -> str:
        product = self.op("MatMul", x, gain * self.weights[f"{name}.weight"].T)
        return self.op("Add", product, gain * self.weights[f"{name}.bias"])

    def normalised(self, x: str, name: str, epsilon: float = _EPSILON) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, gain, bias, epsilon=epsilon)

    def attention(self, sources: Sequence[str], projections: Sequence[str], head_count: int) -> str:
        """The sources and the layers that project them are those of the query, the key and the value."""
        width = len(self.weights[f"{projections[0]}.bias"])

        def heads(role: int, order: list[int], gain: float = 1.0) -> str:
            projected = self.linear(sources[role], projections[role], gain)
            return self.op("Transpose", self.op("Reshape", projected, np.array([0, 0, head_count, -1])), perm=order)

        asked = heads(0, [0, 2, 1, 3], (width // head_count) ** -0.5)
        attention = self.op("Softmax", self.op("MatMul", asked, heads(1, [0, 2, 3, 1])), axis=-1)
        mixed = self.op("Transpose", self.op("MatMul", attention, heads(2, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        return self.op("Reshape", mixed, np.array([0, 0, width]))
