"""Training, testing and predicting on folders of crops."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from passerby.boosting.features import BandFeatures
from passerby.boosting.model import Method, Model, new_classifier
from passerby.errors import InputError
from passerby.io import band_folders
from passerby.io.atomic import check_free
from passerby.io.label_files import TABLE_SUFFIXES, label_table, write_labels
from passerby.pipelines.classify.crops import Place, Progress, described, opened, read_crop, read_crops
from passerby.tables import Array

_CROPS_FOR_LEVELS = 3000


def train(
    folder: Place,
    out: Place | None = None,
    *,
    method: Method = "auto",
    bands: str | Sequence[str] = (),
    features: Literal["backbone", "gabor"] | None = None,
    settings: Mapping[str, object] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Model:
    """Learn the classes of `folder`/<band>/<class>/<name>.<ext>, from all its bands or from those named."""
    if out is not None:
        check_free(Path(out), overwrite)
    roots = band_folders.find_bands(Path(folder), [bands] if isinstance(bands, str) else bands)
    samples = band_folders.list_training_samples(roots)
    classifier = new_classifier(method, len(roots), settings or {})
    transformer = BandFeatures(features or ("backbone" if method == "auto" else "gabor"))
    depths = {band: read_crop(file).dtype.name for band, file in samples[0].files.items()}
    some = samples[:: -(-len(samples) * len(roots) // _CROPS_FOR_LEVELS)]
    transformer.fit(read_crops(some, depths, transformer.side_px))
    rows = np.vstack(list(described(samples, depths, transformer, progress)))
    for root, band in zip(roots.values(), np.split(rows, len(roots), axis=1), strict=True):
        if np.isnan(band[:, 0]).all():
            raise InputError(f"{root}: every picture is blank; choose the other bands with --band")
    if progress:
        progress("Boosting", 0, None)
    model = Model(method, depths, transformer, classifier.fit(rows, [sample.label for sample in samples]))
    if out is not None:
        model.save(out)
    return model


def test(
    model: Model | Place, folder: Place, out: Place | None = None, *, overwrite: bool = False, progress: Progress = None
) -> dict[str, Any]:
    """Score a model on a folder laid out as for training. `out` gets the confusion matrix and the error curve.

    Gives `accuracy`, `samples`, `classes` (each one's counts and rates), `confusion` (a row for each true class) and
    `error_by_round`. Rates run from 0 to 1, and are None where nothing could be counted.
    """
    from passerby.render.classifier_chart import SUFFIXES, draw_test  # only this needs Matplotlib, which loads slowly

    if out is not None:
        check_free(Path(out), overwrite, SUFFIXES)
    model = opened(model)
    roots = band_folders.find_bands_of_model(Path(folder), model.bands)
    band_folders.check_labelled_and_paired(samples := band_folders.list_samples(roots), roots)
    numbers = {name: number for number, name in enumerate(model.classes)}
    if stranger := next((sample for sample in samples if sample.label not in numbers), None):
        place = next(iter(stranger.files.values())).parent
        raise InputError(f"{place}: is not among the model's classes ({', '.join(numbers)}); rename or remove it")
    truth, done = np.array([numbers[sample.label] for sample in samples]), 0
    confusion, mistakes = np.zeros((len(numbers), len(numbers)), int), np.array(0)
    for rows in described(samples, model.bands, model.features, progress):
        said = np.array([chances.argmax(axis=1) for chances in model.classifier.staged_predict_proba(rows)])
        true, done = truth[done : done + len(rows)], done + len(rows)
        mistakes = mistakes + (said != true).sum(axis=1)
        np.add.at(confusion, (true, said[-1]), 1)
    errors = (mistakes / len(samples)).tolist()
    if out is not None:
        draw_test(Path(out), model.classes, confusion, errors)
    return {
        "accuracy": float(confusion.trace() / len(samples)),
        "samples": len(samples),
        "classes": {name: _rates(confusion, number) for name, number in numbers.items()},
        "confusion": confusion.tolist(),
        "error_by_round": errors,
    }


def predict(
    model: Model | Place, folder: Place, out: Place | None = None, *, overwrite: bool = False, progress: Progress = None
) -> pl.DataFrame:
    """A row for each name in `folder`/<band>/, or a folder within that: its label, and each class's probability."""
    if out is not None:
        check_free(Path(out), overwrite, TABLE_SUFFIXES)
    model = opened(model)
    roots = band_folders.find_bands_of_model(Path(folder), model.bands)
    samples = band_folders.list_samples(roots)
    if lonely := [next(iter(sample.files.values())) for sample in samples if len(sample.files) < len(roots)]:
        note = f"{lonely[0]}: lacks a partner, so it is judged by the bands that it has ({len(lonely)} such in all)"
        warnings.warn(note, stacklevel=2)
    parcels = described(samples, model.bands, model.features, progress)
    chances = np.vstack([model.classifier.predict_proba(rows) for rows in parcels])
    table = label_table({"name": [f"{s.label}/{s.name}".lstrip("/") for s in samples]}, model.classes, chances)
    if out is not None:
        write_labels(table, Path(out))
    return table


def _rates(confusion: Array, number: int) -> dict[str, float | None]:
    right, own, named = int(confusion[number, number]), int(confusion[number].sum()), int(confusion[:, number].sum())
    others = int(confusion.sum()) - own
    return {
        "samples": own,
        "false_positive_rate": (named - right) / others if others else None,
        "false_negative_rate": (own - right) / own if own else None,
        "false_discovery_rate": (named - right) / named if named else None,
    }
