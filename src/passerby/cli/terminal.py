"""What the commands show: a progress bar, and tables of scores."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float | None], None] | None]:
    """A callback that moves a bar, on a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task, current = bar.add_task("Starting", total=None), ""

        def show(stage: str, done: float, total: float | None) -> None:
            nonlocal current
            if stage != current:
                bar.reset(task, description=(current := stage), total=total)
            bar.update(task, completed=done)

        yield show


def score_table(scores: Mapping[str, Mapping[str, float]]) -> str:
    cells = [["", *next(iter(scores.values()))]]
    cells += [
        [name, *(f"{v:.2f}" if isinstance(v, float) else str(v) for v in row.values())] for name, row in scores.items()
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells)
