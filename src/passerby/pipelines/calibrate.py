"""`passerby.calibrate`: the cameras of a scene and their clocks."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.io.atomic import check_free, whole_file
from passerby.multiview.calibration.marks import Marks, rig_from_marks
from passerby.multiview.rig import Rig
from passerby.multiview.rig_file import write_rig
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.viewing import Sources, Viewing, open_rig

_ENOUGH_S = 120.0


def calibrate(
    sources: Sources,
    out: str | PathLike[str] | None = None,
    *,
    points: str | PathLike[str] | None = None,
    cameras: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Rig:
    """Find a rig from the people in the views, from a table of `points` marked by hand, or from OpenCV `cameras`.

    With `out`, the rig is written there as JSON, with a PNG to judge it by. `options` are as for `scene`.
    """
    if points is not None and cameras is not None:
        raise InputError("--points and --cameras both give the geometry; leave out one")
    files = [] if out is None else [Path(out), Path(out).with_suffix(".png")]
    for file, suffix in zip(files, (".json", ".png"), strict=False):
        if cameras is not None and file.resolve() == Path(cameras).resolve():
            raise InputError(f"{file}: is an input, and the rig would replace it; give another -o")
        check_free(file, overwrite, [suffix])
    viewing = Viewing.of(sources, options, progress)
    height_m, marks = (
        viewing.settings.height_m,
        None if points is None else Marks.read(Path(points), list(viewing.jobs)),
    )
    known = None if cameras is None else open_rig(cameras, viewing.jobs, height_m)
    views = viewing.watch(None)[0]
    if points is not None and marks is not None:
        known = rig_from_marks(Path(points), marks, views, height_m)
    rig = viewing.rig(views, known)
    if not rig.grounds():
        raise InputError(f"no two views could be placed together. {'. '.join(rig.problems())}")
    if files:
        from passerby.render.rig_picture import draw_rig

        write_rig(rig, files[0])
        with whole_file(files[1]) as draft:
            draft.write_bytes(draw_rig(rig, views, [job.source for job in viewing.jobs.values()]))
    for note in [*(note for job in viewing.jobs.values() for note in job.source.notes), *rig.problems()]:
        warnings.warn(note, stacklevel=2)
    return rig


def find_rig_of(jobs: list[Job], fps: float | None, cache: Path | None) -> Rig:
    """From the people that the built-in detector finds in the first minutes of those spans."""
    first = jobs[0]
    span = {"start": first.start_s, "end": min(first.end_s, first.start_s + _ENOUGH_S), "fps": fps}
    viewing = Viewing.of([job.source.path for job in jobs], span, first.progress)
    return viewing.rig(viewing.watch(cache)[0], None)
