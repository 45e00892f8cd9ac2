"""`passerby track`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar


@options.with_groups
def track(
    source: Annotated[Path, Argument(help="A video, a folder of images, a MOTChallenge folder, or a file of boxes.")],
    out: options.Out = None,
    detections: options.Detections = None,
    fps: options.Fps = None,
    *,
    output: options.OutputOptions,
    span: options.SpanOptions,
    finding: options.FindingOptions,
    linking: options.LinkingOptions,
) -> None:
    """Find the people in a video, and give each one identity.

    Example: passerby track walk.mp4 --video
    """
    out = options.run_folder([source], out)
    given: dict[str, Any] = output.named() | span.named() | finding.named() | linking.named()
    with progress_bar() as progress:
        passerby.track(source, out, detections=detections, fps=fps, keep_rows=False, progress=progress, **given)
    print(options.summary(out))
