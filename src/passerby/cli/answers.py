"""`passerby count`, `report` and `correct`: the commands that read a finished run."""

import json
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import passerby
from passerby.cli import options
from passerby.errors import InputError

Run = Annotated[Path, Argument(help="A run folder.")]
Replace = Annotated[bool, Option("--overwrite", help="Replace the file at -o.")]


def count(
    run: Annotated[Path, Argument(help="A run folder, or any tracker's file of tracks.")],
    line: Annotated[
        list[str] | None, Option(metavar="[NAME:]X1,Y1,X2,Y2", help="A line to count crossings of.")
    ] = None,
    zone: Annotated[
        list[str] | None, Option(metavar="[NAME:]X,Y,...", help="X,Y,W,H or a polygon to count visits to.")
    ] = None,
    regions: Annotated[Path | None, Option(metavar="FILE", help="Lines and zones, as the report saves them.")] = None,
    ground_point: Annotated[
        list[str] | None, Option(metavar="X,Y=X,Y", help="A pixel and its place in metres; give four.")
    ] = None,
    every: Annotated[str | None, Option(metavar="15min", help="Also count in intervals of this length.")] = None,
    start_time: options.StartTime = None,
    exclude: Annotated[list[str] | None, Option(metavar="ID,...", help="Ids or names to leave out.")] = None,
    classes: Annotated[list[str] | None, Option(metavar="NAME,...", help="The classes to count [person].")] = None,
    fps: Annotated[float | None, Option(metavar="N", help="The frame rate, for a file that has no times.")] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="PATH", help="A .json, a .csv, or a folder for all tables.")
    ] = None,
    overwrite: Replace = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
) -> None:
    """Count the people, their crossings of lines and their visits to zones.

    Example: passerby count runs/walk --line door:400,130,400,420 --every 15min
    """
    counts = passerby.count(
        run,
        out,
        lines=line or (),
        zones=zone or (),
        regions=regions,
        ground_points=ground_point or None,
        every=every,
        start_time=start_time,
        exclude=exclude or (),
        classes=classes or (),
        fps=fps,
        overwrite=overwrite,
    )
    print(json.dumps(counts.to_json()) if as_json else counts)


def report(
    run: Run,
    out: Annotated[Path | None, Option("-o", "--out", metavar="FILE", help="The page [RUN/report.html].")] = None,
    blur: Annotated[
        bool, Option("--blur", help="Insist that people are hidden, as they are if the run had --blur.")
    ] = False,
    overwrite: Replace = False,
) -> None:
    """Write a run's report again: one page that needs no server.

    Example: passerby report runs/walk
    """
    print(passerby.report(run, out, blur=blur, overwrite=overwrite))


def correct(
    run: Run,
    join: Annotated[list[str] | None, Option(metavar="ID,ID", help="Two ids that are one person.")] = None,
    cut: Annotated[
        list[str] | None, Option(metavar="ID@SECONDS", help="An id that is someone else from then on.")
    ] = None,
    name: Annotated[list[str] | None, Option(metavar="ID=NAME", help="A name for a person.")] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE", help="The file to add to [RUN/corrections.json].")
    ] = None,
) -> None:
    """Write corrections down, for track or scene to take with --corrections.

    Example: passerby correct runs/walk --join 3,7 --cut 5@12.5 --name 3=Ann
    """
    joins = [(one, int(other)) for one, other in _parsed("--join", join, r"[,; ]\s*(\d{1,15})", "ID,ID")]
    cuts = [
        (one, float(at.replace(",", ".")))
        for one, at in _parsed("--cut", cut, r"[@:]\s*(\d+[.,]?\d*)\s*s?", "ID@SECONDS")
    ]
    path = passerby.correct(
        run, out, join=joins, cut=cuts, names=dict(_parsed("--name", name, r"[=:]\s*(.+)", "ID=NAME"))
    )
    print(f"Wrote {path}. Run your command again with --overwrite --corrections {path}")


def _parsed(option: str, texts: list[str] | None, rest: str, form: str) -> list[tuple[int, str]]:
    found = []
    for text in texts or ():
        if not (match := re.fullmatch(r"\s*(\d{1,15})\s*?" + rest + r"\s*", text)):
            raise InputError(f"{option} {text}: cannot be read; write it as {form}")
        found.append((int(match[1]), match[2]))
    return found
