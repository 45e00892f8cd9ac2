"""`passerby follow`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar

Method = Literal["auto", "constellation", "covariance"]


@options.with_groups
def follow(
    sources: Annotated[list[Path], Argument(help="A video or a folder of images; or several views of one scene.")],
    box: Annotated[
        list[str], Option(metavar="X,Y,W,H", help="The target on the first frame; again for more targets or views.")
    ],
    out: options.Out = None,
    fps: options.Fps = None,
    method: Annotated[Method, Option(case_sensitive=False, help="How to follow.")] = "auto",
    rig: options.Rig = None,
    *,
    output: options.OutputOptions,
    span: options.SpanOptions,
) -> None:
    """Follow one chosen target, whatever it is.

    Example: passerby follow walk.mp4 --box 198,214,34,81 --video
    """
    out = options.run_folder(sources, out)
    given: dict[str, Any] = output.named() | span.named()
    with progress_bar() as progress:
        passerby.follow(sources, box, out, fps=fps, method=method, rig=rig, keep_rows=False, progress=progress, **given)
    options.print_summary(out)
