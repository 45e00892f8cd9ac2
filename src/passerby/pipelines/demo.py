"""`passerby.demo`: the whole job on a simulated scene, with no model."""

from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from passerby.pipelines.evaluation import TOTAL, eval
from passerby.pipelines.job import Progress
from passerby.pipelines.track import track
from passerby.simulate import plaza


def demo(
    out: str | PathLike[str] | None = None, *, seed: int = 0, overwrite: bool = False, progress: Progress | None = None
) -> dict[str, float]:
    """Simulate a plaza, track it from noisy boxes and its pictures, and give the scores.

    With `out`, the run and its annotated video are written there.
    """
    with TemporaryDirectory() as scratch:
        sequence = Path(scratch) / "plaza"
        plaza(seed).write(sequence)
        tracks = track(sequence, out, detections="det", video=out is not None, overwrite=overwrite, progress=progress)
        return eval(sequence, tracks)[TOTAL]
