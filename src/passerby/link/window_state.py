"""A window's whole state as JSON and arrays."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from passerby.io.archive import table_from_arrays, table_to_arrays
from passerby.link.gallery import People
from passerby.link.learned import Learned
from passerby.link.settings import Settings
from passerby.link.solvers.record import SolverRecord
from passerby.link.window import Window
from passerby.tables import Array, Detections, Frames

_PLAIN = ("size", "final_frames", "next_id", "learned_at_s", "reach", "pending_boxes", "oldest_pending_s")
_TABLES = {"frames": Frames, "detections": Detections, "gallery": People}


def window_state(window: Window) -> tuple[dict[str, Any], dict[str, Array]]:
    window.gather()
    header = {name: getattr(window, name) for name in _PLAIN}
    header |= {"learned": window.learned.to_json(), "solver_record": asdict(window.solver_record)}
    arrays = {"owner": window.owner}
    for name in _TABLES:
        arrays |= table_to_arrays(name, getattr(window, name))
    return header, arrays


def restore_window(settings: Settings, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Window:
    parts: dict[str, Any] = {
        name: tuple(header[name]) if isinstance(header[name], list) else header[name] for name in _PLAIN
    }
    parts |= {name: table_from_arrays(name, kind, arrays) for name, kind in _TABLES.items()}
    parts |= {"learned": Learned.from_json(header["learned"]), "solver_record": SolverRecord(**header["solver_record"])}
    return Window(settings, owner=arrays["owner"], **parts)
