"""passerby: who went where in video."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from passerby.errors import InputError
    from passerby.pipelines import classify
    from passerby.pipelines.batch import batch
    from passerby.pipelines.calibrate import calibrate
    from passerby.pipelines.correct import correct
    from passerby.pipelines.count import count
    from passerby.pipelines.demo import demo
    from passerby.pipelines.evaluation import eval
    from passerby.pipelines.follow import follow
    from passerby.pipelines.follower import Follower
    from passerby.pipelines.report import report
    from passerby.pipelines.scene import scene
    from passerby.pipelines.track import track
    from passerby.pipelines.tracker import Tracker
    from passerby.tracks import SceneTracks, Tracks

__all__ = [
    "Follower",
    "InputError",
    "SceneTracks",
    "Tracker",
    "Tracks",
    "batch",
    "calibrate",
    "classify",
    "correct",
    "count",
    "demo",
    "eval",
    "follow",
    "report",
    "scene",
    "track",
]

# Loaded on first use, so that `passerby --help` need not wait for Numba and OpenCV.
_HOMES = {
    "Follower": "pipelines.follower",
    "InputError": "errors",
    "SceneTracks": "tracks",
    "Tracker": "pipelines.tracker",
    "Tracks": "tracks",
    "batch": "pipelines.batch",
    "calibrate": "pipelines.calibrate",
    "correct": "pipelines.correct",
    "count": "pipelines.count",
    "demo": "pipelines.demo",
    "eval": "pipelines.evaluation",
    "follow": "pipelines.follow",
    "report": "pipelines.report",
    "scene": "pipelines.scene",
    "track": "pipelines.track",
}


def __getattr__(name: str) -> object:
    if name == "simulate":
        return import_module("passerby.simulate")
    if name == "classify":
        return import_module("passerby.pipelines.classify")
    if name not in _HOMES:
        raise AttributeError(f"module 'passerby' has no attribute '{name}'")
    return getattr(import_module(f"passerby.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "simulate"]
