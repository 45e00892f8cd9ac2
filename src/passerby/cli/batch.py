"""`passerby batch`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar
from passerby.errors import InputError


@options.with_groups
def batch(
    sources: Annotated[list[Path], Argument(help="Videos and MOTChallenge folders, or folders that hold them.")],
    out: Annotated[
        Path, Option("-o", "--out", metavar="DIR", help="Gets a run folder for each, and summary.csv.")
    ] = Path("runs"),
    workers: Annotated[int | None, Option(metavar="N", help="Local processes [one a core, up to 8].")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    piece: Annotated[
        float | None, Option(metavar="SECONDS", help="Cut videos into pieces this long [600 on a cluster].")
    ] = None,
    detections: Annotated[str | None, Option(metavar="NAME", help="Use each sequence's det/NAME.txt.")] = None,
    fps: options.Fps = None,
    *,
    output: options.OutputOptions,
    span: options.SpanOptions,
    finding: options.FindingOptions,
    linking: options.LinkingOptions,
) -> None:
    """Track many videos. A second call does only what is missing.

    Example: passerby batch archive/ -o runs
    """
    given: dict[str, Any] = output.named() | span.named() | finding.named() | linking.named()
    given |= {"workers": workers, "scheduler": scheduler, "piece": piece, "detections": detections, "fps": fps}
    with progress_bar() as progress:
        summary = passerby.batch(sources, out, progress=progress, **given)
    tally = ", ".join(
        f"{count} {status}" for status, count in summary["status"].value_counts().sort("status").iter_rows()
    )
    print(f"{tally}: {out / 'summary.csv'}")
    if errors := summary["error"].drop_nulls().to_list():
        raise InputError(errors[0] + (f" (and {len(errors) - 1} more, in summary.csv)" if len(errors) > 1 else ""))
