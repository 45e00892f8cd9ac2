"""`passerby.track`: from a source to tracks."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from passerby.detect.given import Detector
from passerby.detect.model_store import Precision
from passerby.detect.selection import Region
from passerby.link.settings import Method, Solver
from passerby.pipelines.delivery import Delivery, Format
from passerby.pipelines.job import Progress
from passerby.pipelines.tracking import Options, Tracking
from passerby.tracks import Tracks


def track(
    source: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    overwrite: bool = False,
    start: float = 0.0,
    end: float | None = None,
    fps: float | None = None,
    delay: float | None = None,
    detections: str | PathLike[str] | None = None,
    detector: Detector | str | PathLike[str] | None = None,
    classes: str | Sequence[str] = (),
    ignore: Sequence[Region] = (),
    detect_every: float | None = None,
    precision: Precision | None = None,
    method: Method = "auto",
    solver: Solver = "sdp",
    reentry: bool = True,
    settings: Mapping[str, object] | None = None,
    keep_rows: bool = True,
    progress: Progress | None = None,
) -> Tracks:
    """Find the people in a video, a folder or a file of boxes, and give each one identity.

    The arguments are the options of `passerby track`; `settings` is its `--set`. Nothing is written unless `out`
    names a run folder. With `keep_rows=False` the rows go only there, so that memory stays flat however long the video.
    """
    finding = detections, detector, classes, ignore, detect_every, precision
    options = Options(start, end, fps, delay, *finding, method, solver, reentry, settings)
    return Delivery(out, format, video, overwrite, keep_rows).of(Tracking.of(Path(source), options, progress))
