"""`passerby eval`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import passerby
from passerby.cli.terminal import score_table


def evaluate(
    truth: Annotated[Path, Argument(help="A file of ground truth, a MOTChallenge sequence, or a folder of either.")],
    result: Annotated[Path, Argument(help="A file of tracks, a run folder, or a folder with one for each sequence.")],
    rules: Annotated[
        Literal["plain", "mot17", "mot20"] | None,
        Option(case_sensitive=False, help="Whose distractor rules apply. By default they follow from the truth."),
    ] = None,
    views: Annotated[bool, Option("--views", help="The sequences are cameras of one scene, with shared ids.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
) -> None:
    """Score tracks against ground truth: HOTA, CLEAR and IDF1.

    Example: passerby eval gt.txt runs/walk
    """
    scores = passerby.eval(truth, result, rules, views=views)
    print(json.dumps(scores) if as_json else score_table(scores))
