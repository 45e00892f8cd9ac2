"""The options that several commands share, in groups, and their closing line."""

import functools
import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from passerby.addresses import Address
from passerby.errors import InputError

Out = Annotated[
    Path | None, Option("-o", "--out", metavar="DIR", help="The run folder [runs/<source name>], or - for a pipe.")
]
Fps = Annotated[float | None, Option(metavar="N", help="The frame rate, in place of the source's own.")]
Detections = Annotated[
    str | None, Option(metavar="FILE|NAME", help="Boxes to use in place of the detector; NAME is det/NAME.txt.")
]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated.")]
StartTime = Annotated[
    str | None, Option(metavar="CLOCK", help="The clock time of the first frame, as 2026-05-04T09:30.")
]
Rig = Annotated[Path | None, Option(metavar="FILE", help="The cameras, from calibrate or as OpenCV gives them.")]


@dataclass(frozen=True)
class Group:
    def named(self) -> dict[str, Any]:
        """As the Python functions take them. Those that were not given are left out."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        named = {name: value for name, value in given.items() if value is not None and not name.startswith("no_")}
        return named | {name[3:]: False for name, value in given.items() if name.startswith("no_") and value}


@dataclass(frozen=True)
class OutputOptions(Group):
    format: Annotated[
        list[str] | None, Option(metavar="csv|mot|parquet|cvat|jsonl", help="A table besides tracks.csv.")
    ] = None
    video: Annotated[bool, Option("--video", help="Also write tracks.mp4, with ids and trails.")] = False
    blur: Annotated[bool, Option("--blur", help="Hide people in the video and in the report.")] = False
    no_report: Annotated[bool, Option("--no-report", help="Do not write report.html.")] = False
    start_time: StartTime = None
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a finished run, reusing what is still valid.")] = (
        False
    )

    def named(self) -> dict[str, Any]:
        return super().named() | {
            "format": [kind.strip().lower() for typed in self.format or () for kind in typed.split(",")]
        }


@dataclass(frozen=True)
class SpanOptions(Group):
    start: Annotated[float, Option(metavar="SECONDS", help="Where to begin.")] = 0.0
    end: Annotated[float | None, Option(metavar="SECONDS", help="Where to stop.")] = None
    settings: Changes = None

    def named(self) -> dict[str, Any]:
        return super().named() | {"settings": named_settings(self.settings)}


@dataclass(frozen=True)
class FindingOptions(Group):
    detector: Annotated[Path | None, Option(metavar="FILE", help="An .onnx export, or a folder of DETR's weights.")] = (
        None
    )
    classes: Annotated[list[str] | None, Option(metavar="NAME,...", help="COCO classes to track [person].")] = None
    ignore: Annotated[
        list[str] | None, Option(metavar="REGION", help="X,Y,W,H or a polygon's X,Y,... to leave out; may be repeated.")
    ] = None
    detect_every: Annotated[
        float | None, Option(metavar="SECONDS", help="A fixed time between detections; 0 is each frame.")
    ] = None
    precision: Annotated[
        Literal["int8", "float32"] | None, Option(case_sensitive=False, help="The built-in detector's [int8].")
    ] = None


@dataclass(frozen=True)
class LinkingOptions(Group):
    delay: Annotated[
        float | None, Option(metavar="SECONDS", help="The longest wait until a row is final [120; live, 5].")
    ] = None
    method: Annotated[Literal["auto", "gcast", "bqpt", "hybrid"], Option(case_sensitive=False, help="How to link.")] = (
        "auto"
    )
    solver: Annotated[
        Literal["assignment", "flow", "sdp", "exact"], Option(case_sensitive=False, help="The solver of bqpt.")
    ] = "sdp"
    corrections: Annotated[Path | None, Option(metavar="FILE", help="From the report, or from correct.")] = None
    no_reentry: Annotated[bool, Option("--no-reentry", help="Give a new id to whoever left and came back.")] = False


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the options of the command's keyword-only groups as if they were its own."""
    parameters = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in parameters if p.kind == p.KEYWORD_ONLY}

    @functools.wraps(command)
    def ungrouped(**given: Any) -> None:
        built = {
            name: group(**{field.name: given.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**given, **built)

    flat = [p for p in parameters if p.name not in groups]
    flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]
    ungrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    ungrouped.__annotations__ = {p.name: p.annotation for p in flat}
    return ungrouped


def named_settings(changes: list[str] | None) -> dict[str, str]:
    for typed in changes or ():
        if "=" not in typed:
            raise InputError(f"--set {typed}: has no value; write it as KEY=VALUE")
    return {key.strip(): value for key, value in (typed.split("=", 1) for typed in changes or ())}


def run_folder(sources: Sequence[str | Path], out: Path | None) -> Path:
    from passerby.io.sources import source_name

    name = address.name if (address := Address.of(sources[0])) else source_name(Path(sources[0]))
    return out or Path("runs") / (name + "-scene" * (len(sources) > 1))


def print_summary(out: Path) -> None:
    if str(out) == "-":
        return
    record = json.loads((out / "run.json").read_bytes())
    people = f"{record['identities']} {'identity' if record['identities'] == 1 else 'identities'}"
    files = " and ".join(str(out / name) for name in ("tracks.csv", "report.html") if name in record["files"]) or out
    print(f"{people} in {record['frames']} frames ({record['seconds']['total']:.1f} s): {files}")
