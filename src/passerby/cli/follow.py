"""`passerby follow`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar

Method = Literal["auto", "constellation", "covariance"]


def follow(
    source: Annotated[Path, Argument(help="A video, or a folder of images.")],
    box: Annotated[list[str], Option(metavar="X,Y,W,H", help="The target on the first frame; may be repeated.")],
    out: options.Out = None,
    formats: options.Formats = None,
    video: options.Video = False,
    overwrite: options.Overwrite = False,
    start: options.Start = 0.0,
    end: options.End = None,
    fps: options.Fps = None,
    method: Annotated[Method, Option(case_sensitive=False, help="How to follow.")] = "auto",
    changes: options.Changes = None,
) -> None:
    """Follow one chosen target, whatever it is."""
    out = options.run_folder(source, out)
    with progress_bar() as progress:
        passerby.follow(
            source,
            box,
            out,
            format=options.format_names(formats),
            video=video,
            overwrite=overwrite,
            start=start,
            end=end,
            fps=fps,
            method=method,
            settings=options.named_settings(changes),
            keep_rows=False,
            progress=progress,
        )
    print(options.summary(out))
