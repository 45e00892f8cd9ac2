"""`passerby track`."""

from typing import Annotated, Any

from typer import Argument

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar


@options.with_groups
def track(
    sources: Annotated[
        list[str],
        Argument(
            help="A video or its parts; a folder of images or a MOTChallenge one; a file of boxes; a stream; a webcam."
        ),
    ],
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
    out = options.run_folder(sources[:1], out)
    given: dict[str, Any] = output.named() | span.named() | finding.named() | linking.named()
    with progress_bar() as progress:
        passerby.track(sources, out, detections=detections, fps=fps, keep_rows=False, progress=progress, **given)
    options.print_summary(out)
