"""The `passerby` command. Each subcommand is a thin call of the public function of its name."""

import io
import logging
import signal
import sys
import warnings

import typer

from passerby.cli.answers import correct, count, report
from passerby.cli.batch import batch
from passerby.cli.classify import classify
from passerby.cli.demo import demo
from passerby.cli.evaluation import evaluate
from passerby.cli.follow import follow
from passerby.cli.scene import calibrate, scene
from passerby.cli.track import track
from passerby.errors import InputError

app = typer.Typer(
    help="Who went where in video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(track)
app.command()(scene)
app.command()(calibrate)
app.command()(follow)
app.command()(batch)
app.command()(count)
app.command()(report)
app.command()(correct)
app.add_typer(classify, name="classify")
app.command("eval")(evaluate)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"note: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="note: %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that files are closed on the way out
    try:
        app()
    except InputError as error:
        sys.exit(f"passerby: {' '.join(str(error).splitlines())}")
