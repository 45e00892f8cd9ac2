"""`passerby.count`: how many, where and how long."""

from collections.abc import Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path

import polars as pl

from passerby.analyze.counts import TABLES, Counts, Timing, tally
from passerby.analyze.distances import on_ground
from passerby.analyze.regions import Named, Regions
from passerby.analyze.run import Run
from passerby.analyze.steps import Steps
from passerby.errors import InputError
from passerby.io.atomic import check_free, whole_file
from passerby.io.clock import as_clock, as_seconds
from passerby.io.json_files import write_json
from passerby.io.track_files import as_spreadsheet_text
from passerby.pipelines.saved_run import open_tracks
from passerby.tables import DEFAULT_LABEL
from passerby.tracks import Tracks


def count(
    run: str | PathLike[str] | Tracks,
    out: str | PathLike[str] | None = None,
    *,
    lines: Named = (),
    zones: Named = (),
    regions: str | PathLike[str] | None = None,
    ground_points: object = None,
    every: str | float | None = None,
    start_time: str | datetime | None = None,
    exclude: str | Sequence[int | str] = (),
    classes: str | Sequence[str] = (),
    fps: float | None = None,
    overwrite: bool = False,
) -> Counts:
    """Count the people of a run folder, of a table, or of any tracker's file.

    `lines` and `zones` map names to points, and `regions` is a file of them. `ground_points` are four or more rows of
    x, y in pixels and x, y in metres. `exclude` takes ids and names.
    `out` is a .json, a .csv, or a folder for all tables.
    """
    files = _files(out, overwrite)
    opened = open_tracks(run if isinstance(run, Tracks) else Path(run), fps)
    drawn = Regions() if regions is None else Regions.read(Path(regions), opened.sources[0]["name"])
    drawn = drawn.with_more(lines, zones, ground_points)
    span_s = _span(opened)
    opened = _without(_of_classes(opened, classes), exclude)
    steps, metres = _steps(opened, drawn)
    timing = Timing(span_s, as_clock(start_time) or opened.start, None if every is None else as_seconds(every))
    counts = tally(
        opened.stays(steps),
        steps,
        metres,
        drawn,
        timing,
        opened.names,
        y_up=opened.ground is not None and drawn.view is None,
    )
    tables = counts.tables()
    tables[""] = tables["people" if every is None else "intervals"]
    for table, file in files.items():
        if file.suffix.lower() == ".json":
            write_json(file, counts.to_json())
        else:
            with whole_file(file) as draft:
                as_spreadsheet_text(tables[table].lazy()).sink_csv(draft)
    return counts


def _files(out: str | PathLike[str] | None, overwrite: bool) -> dict[str, Path]:
    if out is None:
        return {}
    is_folder = Path(out).is_dir() or not Path(out).suffix
    files = {name: Path(out) / f"{name}.csv" for name in TABLES} if is_folder else {"": Path(out)}
    for file in files.values():
        check_free(file, overwrite, (".csv", ".json"))
        if file.name in ("tracks.csv", "run.json"):
            raise InputError(f"{file}: is the name of a run's own file; give another -o")
    return files


def _span(run: Run) -> tuple[float, float]:
    times_s, start_s = run.rows[run.clock].to_numpy(), run.record["start_s"]
    ends_s = [source.get("last_s") or start_s for source in run.sources[:1]]
    return float(times_s.min(initial=start_s)), float(times_s.max(initial=ends_s[0])) + 1e-6


def _typed(given: str | Sequence[int | str]) -> list[str]:
    return [
        part.strip()
        for item in ([given] if isinstance(given, str) else given)
        for part in str(item).split(",")
        if part.strip()
    ]


def _of_classes(run: Run, classes: str | Sequence[str]) -> Run:
    """People, where there are any, unless others are asked for."""
    present = run.rows["class"].unique().to_list() if "class" in run.rows.columns else [DEFAULT_LABEL]
    wanted = [name.lower() for name in _typed(classes)]
    kept = [name for name in present if name.lower() in (wanted or [DEFAULT_LABEL])]
    if wanted and not kept:
        raise InputError(
            f"--classes {','.join(wanted)}: the run has none; its classes are {', '.join(sorted(present))}"
        )
    return (
        run
        if len(kept) in (0, len(present))
        else run.only(pl.col("id").is_in(run.rows.filter(pl.col("class").is_in(kept))["id"].implode()))
    )


def _without(run: Run, exclude: str | Sequence[int | str]) -> Run:
    ids = []
    for typed in _typed(exclude):
        found = [identity for identity, name in run.names.items() if name.casefold() == typed.casefold()]
        found += [int(typed)] if typed.isdecimal() and len(typed) < 16 and int(typed) in run.rows["id"] else []
        if not found:
            raise InputError(f"--exclude {typed}: nobody has that id or name; see them with passerby count RUN")
        ids += found
    return run.only(~pl.col("id").is_in(ids)) if ids else run


def _steps(run: Run, drawn: Regions) -> tuple[Steps, Steps | None]:
    """Where people stand in the units of the regions, and in metres if that is known."""
    names = run.rows["view"].unique().sort().to_list() if "view" in run.rows.columns else None
    has_places = bool(drawn.lines or drawn.zones or drawn.ground_points is not None)
    if names is not None and drawn.view is None and run.ground is not None:
        if drawn.ground_points is not None:
            raise InputError("--ground-point is for one camera; a scene has its own metres, so leave it out")
        if has_places and not len(run.on_ground(drawn.ground)):
            raise InputError(
                'nobody is on this scene\'s map; draw on one view, which adds "view" to the file of regions'
            )
        return run.on_ground(drawn.ground if has_places else None), run.on_ground()
    if names and has_places and drawn.view not in names:
        raise InputError(f'the regions must say which "view" they are drawn on; give one of {", ".join(names)}')
    view = drawn.view or (names[0] if names else None)
    if has_places and any(source.get("camera_moves") and view in (None, source["name"]) for source in run.sources):
        raise InputError(
            "the camera moves, so a line or zone in its picture does not stay on one place; count without them, "
            "or use footage from a fixed camera"
        )
    steps = run.in_picture(view)
    return steps, run.on_ground() if run.ground is not None else None if drawn.ground_points is None else on_ground(
        steps, drawn.ground_points
    )
