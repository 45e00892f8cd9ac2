"""`passerby scene` and `passerby calibrate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar

Sources = Annotated[list[str], Argument(help="Two or more videos, folders of images, MOTChallenge folders or streams.")]
Detections = Annotated[
    list[str] | None, Option(metavar="FILE|NAME", help="Boxes to use: once, or once for each source.")
]
Rates = Annotated[list[float] | None, Option(metavar="N", help="The frame rate: once, or once for each source.")]


@options.with_groups
def scene(
    sources: Sources,
    out: options.Out = None,
    rig: options.Rig = None,
    detections: Detections = None,
    fps: Rates = None,
    *,
    output: options.OutputOptions,
    span: options.SpanOptions,
    finding: options.FindingOptions,
    linking: options.LinkingOptions,
) -> None:
    """Give each person one identity in several overlapping views. Needs no calibration.

    Example: passerby scene door.mp4 hall.mp4 yard.mp4 --video
    """
    out = options.run_folder(sources, out)
    given: dict[str, Any] = output.named() | span.named() | finding.named() | linking.named()
    with progress_bar() as progress:
        passerby.scene(
            sources, out, rig=rig, detections=detections, fps=fps, keep_rows=False, progress=progress, **given
        )
    options.print_summary(out)


@options.with_groups
def calibrate(
    sources: Sources,
    out: Annotated[Path, Option("-o", "--out", metavar="FILE", help="The rig; its picture goes beside it.")] = Path(
        "rig.json"
    ),
    points: Annotated[Path | None, Option(metavar="FILE", help="Marked points: point, view, x, y, ground.")] = None,
    cameras: Annotated[Path | None, Option(metavar="FILE", help="Each view's OpenCV size, K, dist, R and t.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the rig and its picture.")] = False,
    detections: Detections = None,
    fps: Rates = None,
    *,
    span: options.SpanOptions,
    finding: options.FindingOptions,
) -> None:
    """Find the cameras of a scene and their clocks, from the people in it.

    Example: passerby calibrate door.mp4 hall.mp4 --end 120 -o rig.json
    """
    given: dict[str, Any] = span.named() | finding.named() | {"detections": detections, "fps": fps}
    with progress_bar() as progress:
        rig = passerby.calibrate(
            sources, out, points=points, cameras=cameras, overwrite=overwrite, progress=progress, **given
        )
    print(f"{rig}\nWrote {out}. Judge it by {out.with_suffix('.png')}.")
