"""`passerby classify`."""

import itertools
import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import passerby
from passerby.cli import options
from passerby.cli.terminal import progress_bar, score_table
from passerby.errors import InputError

classify = Typer(
    help="Classify crops of visible and thermal bands, fused by boosting.",
    epilog="Example: passerby classify train crops/train -o crops.model",
    no_args_is_help=True,
    rich_markup_mode=None,
)
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `classify train` wrote.")]
Labelled = Annotated[Path, Argument(metavar="DIR", help="Holds <band>/<class>/<name>.<ext>, paired by name.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the file that is written, if it exists.")]


def _out(about: str) -> Any:
    return Option("-o", "--out", metavar="FILE", help=about)


@classify.command(epilog="Example: passerby classify train crops/train -o crops.model")
def train(
    folder: Labelled,
    out: Annotated[Path, _out("The model to write.")],
    method: Annotated[
        Literal["auto", "paper", "late", "samme"],
        Option(case_sensitive=False, help="auto measures best; late and samme are the paper's baselines."),
    ] = "auto",
    band: Annotated[list[str] | None, Option(metavar="NAME", help="Use only this band; may be repeated.")] = None,
    features: Annotated[
        Literal["backbone", "gabor"] | None,
        Option(case_sensitive=False, help="In place of the method's own. gabor needs no download."),
    ] = None,
    changes: options.Changes = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn the classes of a folder of crops."""
    chosen: dict[str, Any] = {"bands": band or (), "features": features, "settings": options.named_settings(changes)}
    with progress_bar() as progress:
        model = passerby.classify.train(folder, out, method=method, overwrite=overwrite, progress=progress, **chosen)
    print(f"Learned {', '.join(model.classes)} from {', '.join(model.bands)}: {out}")


@classify.command(epilog="Example: passerby classify test crops.model crops/test")
def test(
    model: ModelFile,
    folder: Labelled,
    out: Annotated[
        Path | None, _out("The chart: .png, .svg or .pdf [runs/<model>-test.png; none with --json].")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Print the accuracy and each class's error rates, and draw them."""
    if out is None and not as_json:
        charts = (Path("runs", f"{model.stem}-test{f'-{n}' * (n > 1)}.png") for n in itertools.count(1))
        out = next(chart for chart in charts if overwrite or not chart.exists())
    with progress_bar() as progress:
        scores = passerby.classify.test(model, folder, out, overwrite=overwrite, progress=progress)
    if as_json:
        print(json.dumps(scores))
        return
    print(score_table({name: _in_percent(rates) for name, rates in scores["classes"].items()}))
    print(f"Accuracy {scores['accuracy']:.2%} on {scores['samples']} samples: {out}")


def _in_percent(rates: dict[str, Any]) -> dict[str, Any]:
    shares = {f"false {kind} %": rates[f"false_{kind}_rate"] for kind in ("positive", "negative", "discovery")}
    return {"samples": rates["samples"]} | {name: "-" if rate is None else 100 * rate for name, rate in shares.items()}


@classify.command(epilog="Example: passerby classify predict crops.model crops/new -o predictions.csv")
def predict(
    model: ModelFile,
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds <band>/<name>.<ext>, or folders of such names.")],
    out: Annotated[Path | None, _out("The table: .csv or .parquet. Without it, CSV is printed.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each crop's class and probabilities."""
    from passerby.io.label_files import as_csv

    with progress_bar() as progress:
        table = passerby.classify.predict(model, folder, out, overwrite=overwrite, progress=progress)
    print(f"Classified {len(table)}: {out}" if out else as_csv(table).removesuffix("\n"))


@classify.command(epilog="Example: passerby classify label crops.model runs/walk thermal=heat.mkv")
def label(
    model: ModelFile,
    run: Annotated[Path, Argument(metavar="RUN", help="The folder of a finished run.")],
    videos: Annotated[
        list[str] | None, Argument(metavar="[BAND=]VIDEO...", help="The bands besides the tracked one.")
    ] = None,
    out: Annotated[Path | None, _out("The table: .csv or .parquet [RUN/labels.csv].")] = None,
    every: Annotated[float, Option(metavar="SECONDS", help="How often a track is looked at; 0 is each frame.")] = 0.5,
    smooth: Annotated[float, Option(metavar="SECONDS", help="How far, each way, the looks are averaged.")] = 2.0,
    square: Annotated[bool, Option(help="Cut a square about each box, or else the box's own shape.")] = True,
    margin: Annotated[float, Option(metavar="SHARE", help="How much larger than its box a crop is.")] = 0.1,
    overwrite: Overwrite = False,
) -> None:
    """Give each track of a run a label over time."""
    out = out or run / "labels.csv"
    chosen: dict[str, Any] = {"every": every, "smooth": smooth, "square": square, "margin": margin}
    with progress_bar() as progress:
        given = _by_band(videos or [])
        table = passerby.classify.label(model, run, given, out, overwrite=overwrite, progress=progress, **chosen)
    print(f"Labelled the {len(table)} rows of {table['id'].n_unique()} track(s): {out}")


def _by_band(videos: list[str]) -> str | dict[str, str]:
    bare = [typed for typed in videos if "=" not in typed or Path(typed).exists()]
    if bare and len(videos) > 1:
        raise InputError(f"{bare[0]}: is one of several videos; give each as BAND=VIDEO")
    return bare[0] if bare else dict(typed.split("=", 1) for typed in videos)
