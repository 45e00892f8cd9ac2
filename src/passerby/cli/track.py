"""`passerby track`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import passerby
from passerby.cli.terminal import progress_bar
from passerby.errors import InputError


def track(
    source: Annotated[Path, Argument(help="A video, a folder of images, a MOTChallenge folder, or a file of boxes.")],
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="DIR", help="The run folder [runs/<source name>].")
    ] = None,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="csv|mot|parquet", help="A table besides tracks.csv; may be repeated."),
    ] = None,
    video: Annotated[bool, Option("--video", help="Also write tracks.mp4, with ids and trails.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a finished run, reusing its boxes.")] = False,
    start: Annotated[float, Option(metavar="SECONDS", help="Where to begin.")] = 0.0,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Where to stop.")] = None,
    fps: Annotated[float | None, Option(metavar="N", help="The frame rate, in place of the source's own.")] = None,
    delay: Annotated[
        float | None, Option(metavar="SECONDS", help="The longest wait until a row is final [120].")
    ] = None,
    detections: Annotated[
        str | None, Option(metavar="FILE|NAME", help="Boxes to use in place of the detector; NAME is det/NAME.txt.")
    ] = None,
    detector: Annotated[Path | None, Option(metavar="FOLDER", help="DETR's weights, in place of the download.")] = None,
    classes: Annotated[list[str] | None, Option(metavar="NAME,...", help="COCO classes to track [person].")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="REGION", help="X,Y,W,H or a polygon's X,Y,... to leave out; may be repeated.")
    ] = None,
    detect_every: Annotated[
        float, Option(metavar="SECONDS", help="How often the detector runs; 0 is each frame.")
    ] = 0.0,
    method: Annotated[Literal["auto", "gcast", "bqpt"], Option(case_sensitive=False, help="How to link.")] = "auto",
    solver: Annotated[
        Literal["assignment", "flow", "sdp", "exact"], Option(case_sensitive=False, help="The solver of bqpt.")
    ] = "sdp",
    no_reentry: Annotated[bool, Option("--no-reentry", help="Give a new id to whoever left and came back.")] = False,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated.")
    ] = None,
) -> None:
    """Find the people in a video, and give each one identity."""
    from passerby.io.sources import source_name

    out = out or Path("runs") / source_name(source)
    kinds: Any = [kind.strip().lower() for typed in formats or () for kind in typed.split(",")]
    with progress_bar() as progress:
        passerby.track(
            source,
            out,
            format=kinds,
            video=video,
            overwrite=overwrite,
            start=start,
            end=end,
            fps=fps,
            delay=delay,
            detections=detections,
            detector=detector,
            classes=classes or (),
            ignore=ignore or (),
            detect_every=detect_every,
            method=method,
            solver=solver,
            reentry=not no_reentry,
            settings=dict(map(_key_and_value, changes or ())),
            keep_rows=False,
            progress=progress,
        )
    record = json.loads((out / "run.json").read_bytes())
    people = f"{record['identities']} {'identity' if record['identities'] == 1 else 'identities'}"
    print(f"{people} in {record['frames']} frames ({record['seconds']['total']:.1f} s): {out / 'tracks.csv'}")


def _key_and_value(typed: str) -> tuple[str, str]:
    key, equals, value = typed.partition("=")
    if not equals:
        raise InputError(f"--set {typed}: has no value; write it as KEY=VALUE")
    return key.strip(), value
