"""ONNX Runtime, with its telemetry off."""

import os
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.parallel import thread_limit

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")


def load_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the runtime loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


def gpus() -> list[str]:
    return [name for name in _GPUS if name in load_runtime().get_available_providers()]


def open_session(graph: Path, remedy: str) -> Any:
    runtime = load_runtime()
    options = runtime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, thread_limit()
    options.enable_mem_pattern = False  # a plan for each size of picture would add up
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would starve the decoder
    try:
        return runtime.InferenceSession(str(graph), options, providers=[*gpus(), _CPU])
    except Exception as error:  # the runtime's errors have no base class of their own
        raise InputError(f"{graph}: cannot be loaded as an ONNX model ({type(error).__name__}); {remedy}") from error
