"""`passerby.track`: from a source to tracks."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path

from passerby.addresses import Address
from passerby.detect.given import Detector
from passerby.detect.model_store import Precision
from passerby.detect.selection import Region
from passerby.io.sources import as_list
from passerby.link.settings import Method, Solver
from passerby.pipelines.delivery import Delivery, Format
from passerby.pipelines.job import Progress
from passerby.pipelines.tracking import Options, Tracking
from passerby.tracks import Tracks


def track(
    source: str | PathLike[str] | Sequence[str | PathLike[str]],
    out: str | PathLike[str] | None = None,
    *,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    blur: bool = False,
    report: bool = True,
    overwrite: bool = False,
    start: float = 0.0,
    end: float | None = None,
    fps: float | None = None,
    start_time: str | datetime | None = None,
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
    corrections: str | PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    keep_rows: bool = True,
    progress: Progress | None = None,
) -> Tracks:
    """Find the people in a video, a folder or a file of boxes, and give each one identity.

    Several videos are the consecutive parts of one recording. A stream's address or a webcam's number is followed
    live, for `end` seconds or until Ctrl-C; its rows are returned only if there is no `out`.

    The arguments are the options of `passerby track`; `settings` is its `--set`. Nothing is written unless `out`
    names a run folder. With `keep_rows=False` the rows go only there, so that memory stays flat however long the video.
    """
    finding = detections, detector, classes, ignore, detect_every, precision
    options = Options(start, end, fps, delay, *finding, method, solver, reentry, corrections, settings)
    delivery = Delivery(out, format, video, blur, report, start_time, overwrite, keep_rows)
    sources = as_list(source)
    if len(sources) == 1 and (address := Address.of(sources[0])):
        from passerby.pipelines.live.run import track_live

        return track_live([address], options, delivery)
    return delivery.of(Tracking.of([Path(path) for path in sources], options, progress))
