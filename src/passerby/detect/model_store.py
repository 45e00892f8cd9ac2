"""Where the networks' weights come from, and where their graphs are kept."""

import hashlib
import json
import logging
import os
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

from passerby.errors import InputError
from passerby.io.atomic import whole_file

Precision = Literal["int8", "float32"]
log = logging.getLogger("passerby")
HUB_MODEL = "facebook/detr-resnet-50"
_FILES = ("config.json", "model.safetensors")
_GRAPH_VERSION = 1


def cache_folder() -> Path:
    return Path(os.environ.get("PASSERBY_CACHE") or user_cache_path("passerby"))


def graph_path(folder: Path | None, precision: Precision) -> Path:
    """Where the graph of the weights in `folder`, or of the hub's, is kept. The name changes when they do."""
    name = HUB_MODEL.replace("/", "--")
    if folder is not None:
        if not all((folder / file).is_file() for file in _FILES):
            raise InputError(f"{folder}: is not a model folder; give one with {' and '.join(_FILES)} of {HUB_MODEL}")
        stamps = [(status.st_size, status.st_mtime_ns) for status in ((folder / file).stat() for file in _FILES)]
        name = hashlib.sha256(repr((folder.resolve(), stamps)).encode()).hexdigest()[:16]
    return cache_folder() / f"{name}.{precision}.v{_GRAPH_VERSION}.onnx"


def ensure_graph(folder: Path | None, precision: Precision) -> Path:
    """Build the graph at first use. Once it is there, the network is never touched."""
    if (path := graph_path(folder, precision)).is_file():
        return path
    if precision == "int8":
        from passerby.detect.quantise import quantise

        whole = ensure_graph(folder, "float32")
        log.warning("making the detector's 8-bit form, which happens once")
        with whole_file(path) as draft:
            quantise(whole, draft)
        return path
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from passerby.detect.detr_graph import build_graph

    remedy = f"copy its {' and '.join(_FILES)} to a folder and give that as --detector"
    config_file, weights_file = (folder / file if folder else download(HUB_MODEL, file, remedy) for file in _FILES)
    try:
        config = json.loads(config_file.read_bytes())
        if config.get("dilation"):
            raise ValueError("a dilated backbone")
        names = config["id2label"]
        graph = build_graph(
            load_file(weights_file), [names.get(str(k), "N/A") for k in range(max(map(int, names)) + 1)]
        )
    except (KeyError, ValueError, TypeError, OSError, SafetensorError) as error:
        raise InputError(
            f"{weights_file.parent}: is not a DETR laid out as {HUB_MODEL} is ({error}); copy that"
        ) from error
    with whole_file(path) as draft:
        draft.write_bytes(graph.SerializeToString())
    return path


def download(model: str, file: str, remedy: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # its retries would bury the one line below
    if file.endswith(".safetensors"):
        log.warning("fetching %s, which happens once", model)
    try:
        return Path(hf_hub_download(model, file, token=False))
    except Exception as error:  # the hub's client lets through the errors of whichever transport it uses
        raise InputError(
            f"{model}: cannot be downloaded ({type(error).__name__}); connect to the network once, or {remedy}"
        ) from error
