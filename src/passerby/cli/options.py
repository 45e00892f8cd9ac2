"""The options that several commands share, and their closing line."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from passerby.errors import InputError

Out = Annotated[Path | None, Option("-o", "--out", metavar="DIR", help="The run folder [runs/<source name>].")]
Formats = Annotated[list[str] | None, Option("--format", metavar="csv|mot|parquet", help="A table besides tracks.csv.")]
Video = Annotated[bool, Option("--video", help="Also write tracks.mp4, with ids and trails.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a finished run, reusing what is still valid.")]
Start = Annotated[float, Option(metavar="SECONDS", help="Where to begin.")]
End = Annotated[float | None, Option(metavar="SECONDS", help="Where to stop.")]
Fps = Annotated[float | None, Option(metavar="N", help="The frame rate, in place of the source's own.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated.")]


def run_folder(source: Path, out: Path | None) -> Path:
    from passerby.io.sources import source_name

    return out or Path("runs") / source_name(source)


def format_names(formats: list[str] | None) -> Any:
    return [kind.strip().lower() for typed in formats or () for kind in typed.split(",")]


def named_settings(changes: list[str] | None) -> dict[str, str]:
    for typed in changes or ():
        if "=" not in typed:
            raise InputError(f"--set {typed}: has no value; write it as KEY=VALUE")
    return {key.strip(): value for key, value in (typed.split("=", 1) for typed in changes or ())}


def summary(out: Path) -> str:
    record = json.loads((out / "run.json").read_bytes())
    people = f"{record['identities']} {'identity' if record['identities'] == 1 else 'identities'}"
    return f"{people} in {record['frames']} frames ({record['seconds']['total']:.1f} s): {out / 'tracks.csv'}"
