"""Networks in 8 bits. DETR is calibrated on four free pictures that come with scikit-image, alike for all users."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import skimage.data

from passerby.detect.detr_inputs import network_inputs
from passerby.detect.runtime import load_runtime
from passerby.tables import Array

_PICTURES = (skimage.data.astronaut, skimage.data.chelsea, skimage.data.coffee, skimage.data.rocket)
# Weights of 7 bits, whose products cannot overflow on a processor with only AVX2.
_WEIGHTS = {"per_channel": True, "reduce_range": True}


class _Samples:
    def __init__(self) -> None:
        self._inputs = (network_inputs(picture()) for picture in _PICTURES)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def quantise(graph: Path, to: Path) -> None:
    """DETR's backbone."""
    nodes = onnx.load(graph).graph.node
    convolutions = [place for place, node in enumerate(nodes) if node.op_type == "Conv"]
    with _quantisation() as tools:
        tools.quantize_static(
            graph,
            to,
            _Samples(),
            nodes_to_quantize=[node.name for node in nodes[convolutions[0] : convolutions[-1] + 1]],
            activation_type=tools.QuantType.QUInt8,
            **_WEIGHTS,
        )


def quantise_products(graph: onnx.ModelProto, to: Path) -> None:
    """A transformer's matrix products. Their inputs are scaled as they come, so no calibration is needed."""
    with _quantisation() as tools:
        tools.quantize_dynamic(graph, to, op_types_to_quantize=["MatMul"], **_WEIGHTS)


@contextmanager
def _quantisation() -> Iterator[Any]:
    load_runtime()
    from onnxruntime import quantization

    logging.disable(logging.WARNING)  # the library advises steps that these graphs do not need
    try:
        yield quantization
    finally:
        logging.disable(logging.NOTSET)
