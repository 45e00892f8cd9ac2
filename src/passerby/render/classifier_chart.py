"""A classifier's confusion matrix, and its error against the rounds of boosting."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from passerby.io.atomic import whole_file
from passerby.tables import Array

SUFFIXES = (".png", ".svg", ".pdf")
_MOST_NAMED_CLASSES, _LONGEST_NAME = 30, 24


def draw_test(path: Path, classes: Sequence[str], confusion: Array, errors: Sequence[float]) -> None:
    side = 4 + 0.25 * min(len(classes), _MOST_NAMED_CLASSES)
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks is still in the table
        figure = Figure((2 * side + 1, side), layout="constrained")
        left, right = figure.subplots(1, 2)
        _draw_confusion(left, classes, confusion)
        draw_errors(right, {"": errors})
        with whole_file(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=120)


def draw_errors(axes: Axes, curves: Mapping[str, Sequence[float]]) -> None:
    for name, errors in curves.items():
        axes.plot(np.arange(1, len(errors) + 1), 100 * np.array(errors), ".-", markersize=3, label=name)
    axes.set(title="Error against rounds", xlabel="Rounds of boosting", ylabel="Error (%)", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)


def _draw_confusion(axes: Axes, classes: Sequence[str], confusion: Array) -> None:
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(title=f"Accuracy {confusion.trace() / confusion.sum():.1%}", xlabel="Predicted class", ylabel="True class")
    if len(classes) <= _MOST_NAMED_CLASSES:
        names = [name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…" for name in classes]
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        axes.set_yticks(range(len(names)), names)
        for (row, column), count in np.ndenumerate(confusion):
            ink = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=ink)
