"""`passerby demo`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import passerby
from passerby.cli.terminal import progress_bar, score_table

_OWN_FOLDER = Path("runs/passerby-demo")


def demo(
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="The run folder.")] = _OWN_FOLDER,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a finished run in DIR.")] = False,
    seed: Annotated[int, Option(min=0, help="Varies the simulated detector's errors.")] = 0,
) -> None:
    """Track a simulated scene, write its video and print the scores. Needs no model.

    Example: passerby demo
    """
    print("Tracking a simulated plaza.", flush=True)
    with progress_bar() as progress:
        scores = passerby.demo(out, seed=seed, overwrite=overwrite or out == _OWN_FOLDER, progress=progress)
    print(score_table({"plaza": {key: scores[key] for key in ("HOTA", "IDF1", "MOTA", "IDSW", "GT", "IDs")}}))
    program = Path(sys.argv[0]) if Path(sys.argv[0]).parts[:1] == (".venv",) else "passerby"
    print(f"Watch {out / 'tracks.mp4'}. Then, for your own video:\n\n    {program} track your-video.mp4 --video")
