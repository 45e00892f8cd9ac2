"""`passerby track`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar


def track(
    source: Annotated[Path, Argument(help="A video, a folder of images, a MOTChallenge folder, or a file of boxes.")],
    out: options.Out = None,
    formats: options.Formats = None,
    video: options.Video = False,
    overwrite: options.Overwrite = False,
    start: options.Start = 0.0,
    end: options.End = None,
    fps: options.Fps = None,
    delay: Annotated[
        float | None, Option(metavar="SECONDS", help="The longest wait until a row is final [120].")
    ] = None,
    detections: Annotated[
        str | None, Option(metavar="FILE|NAME", help="Boxes to use in place of the detector; NAME is det/NAME.txt.")
    ] = None,
    detector: Annotated[
        Path | None, Option(metavar="FILE", help="An .onnx export, or a folder of DETR's weights.")
    ] = None,
    classes: Annotated[list[str] | None, Option(metavar="NAME,...", help="COCO classes to track [person].")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="REGION", help="X,Y,W,H or a polygon's X,Y,... to leave out; may be repeated.")
    ] = None,
    detect_every: Annotated[
        float | None, Option(metavar="SECONDS", help="A fixed time between detections; 0 is each frame.")
    ] = None,
    precision: Annotated[
        Literal["int8", "float32"] | None, Option(case_sensitive=False, help="The built-in detector's [int8].")
    ] = None,
    method: Annotated[
        Literal["auto", "gcast", "bqpt", "hybrid"], Option(case_sensitive=False, help="How to link.")
    ] = "auto",
    solver: Annotated[
        Literal["assignment", "flow", "sdp", "exact"], Option(case_sensitive=False, help="The solver of bqpt.")
    ] = "sdp",
    no_reentry: Annotated[bool, Option("--no-reentry", help="Give a new id to whoever left and came back.")] = False,
    changes: options.Changes = None,
) -> None:
    """Find the people in a video, and give each one identity."""
    out = options.run_folder(source, out)
    with progress_bar() as progress:
        passerby.track(
            source,
            out,
            format=options.format_names(formats),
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
            precision=precision,
            method=method,
            solver=solver,
            reentry=not no_reentry,
            settings=options.named_settings(changes),
            keep_rows=False,
            progress=progress,
        )
    print(options.summary(out))
