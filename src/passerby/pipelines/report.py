"""`passerby.report`: a finished run's page, made again."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.io.atomic import check_free
from passerby.io.sources import Source, open_footage
from passerby.multiview.rig_file import read_rig
from passerby.pipelines.run_folder import REPORT, RIG, VEIL
from passerby.pipelines.saved_run import open_run
from passerby.render.blur import read_veils
from passerby.render.report.page import write_report


def report(
    run: str | PathLike[str], out: str | PathLike[str] | None = None, *, blur: bool = False, overwrite: bool = False
) -> Path:
    """Write RUN/report.html, or `out`. A run that was made with `blur` stays blurred."""
    folder, opened = Path(run), open_run(Path(run))
    path = folder / REPORT if out is None else Path(out)
    check_free(path, overwrite or out is None, (".html",))
    is_blurred = VEIL in opened.record["files"]
    if blur and not is_blurred:
        raise InputError(
            f"{folder}: did not keep the people who were detected but not tracked; run it again with --blur --overwrite"
        )
    sources = {about["name"]: _reopen(about) for about in opened.sources}
    rig = None if opened.ground is None else read_rig(folder / RIG)
    write_report(opened, sources, rig, read_veils(folder / VEIL) if is_blurred else {}, path, folder)
    return path


def _reopen(about: Mapping[str, Any]) -> Source | None:
    if about.get("has_pictures") is False:
        return None
    try:
        source = open_footage([Path(path) for path in about.get("files", [about["path"]])], about["fps"])
    except InputError as error:
        warnings.warn(f"{error}. The report has no pictures of it", stacklevel=4)
        return None
    # Other footage would show people where the blur does not expect them.
    if about.get("stamp", source.stamp) != source.stamp:
        warnings.warn(f"{source.path}: has changed since the run. The report has no pictures of it", stacklevel=4)
        return None
    return source
