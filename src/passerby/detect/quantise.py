"""DETR's backbone in 8 bits. Calibrated on four free pictures that come with scikit-image, alike for all users."""

import logging
from pathlib import Path

import onnx
import skimage.data

from passerby.detect.detr_inputs import network_inputs
from passerby.detect.runtime import load_runtime
from passerby.tables import Array

_PICTURES = (skimage.data.astronaut, skimage.data.chelsea, skimage.data.coffee, skimage.data.rocket)


class _Samples:
    def __init__(self) -> None:
        self._inputs = (network_inputs(picture()) for picture in _PICTURES)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def quantise(graph: Path, to: Path) -> None:
    load_runtime()
    from onnxruntime import quantization

    nodes = onnx.load(graph).graph.node
    convolutions = [place for place, node in enumerate(nodes) if node.op_type == "Conv"]
    logging.disable(logging.WARNING)  # the library advises steps that this graph does not need
    try:
        quantization.quantize_static(
            graph,
            to,
            _Samples(),
            nodes_to_quantize=[node.name for node in nodes[convolutions[0] : convolutions[-1] + 1]],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # weights of 7 bits, whose products cannot overflow on a processor with only AVX2
        )
    finally:
        logging.disable(logging.NOTSET)
