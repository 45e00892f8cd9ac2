"""Folders of registered crops: DIR/<band>/<class>/<name>.<ext>, paired across the bands by class and name."""

import unicodedata
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from passerby.errors import InputError
from passerby.io.images import list_images
from passerby.limits import MAX_BANDS, MAX_CLASSES, MAX_TRAINING_CROPS

_LAYOUT = "lay it out as <band>/<class>/<name>.png, such as visible/person/1.png and thermal/person/1.png"


class Sample(NamedTuple):
    label: str
    """The class's folder, or '' for a picture that lies in the band's own."""
    name: str
    files: dict[str, Path]
    """By band."""


def find_bands(folder: Path, wanted: Collection[str] = ()) -> dict[str, Path]:
    """The folders of the `wanted` bands, or of all."""
    found = _subfolders(folder)
    if not found:
        raise InputError(f"{folder}: has no folder of a band; {_LAYOUT}")
    if lacking := [band for band in wanted if _plain(band) not in found]:
        raise InputError(f"{folder}: has no band '{lacking[0]}'; choose among {', '.join(found)}")
    return {_plain(band): found[_plain(band)] for band in wanted} or found


def find_bands_of_model(folder: Path, known: Collection[str]) -> dict[str, Path]:
    """A band may be missing, unless another stands in its place."""
    found = find_bands(folder)
    if lacking := ", ".join(band for band in known if band not in found):
        if set(found) - set(known):
            raise InputError(
                f"{folder}: has the bands {', '.join(found)}, but the model was made for {', '.join(known)}; "
                "rename the folders, or train a model on these"
            )
        warnings.warn(f"{folder}: lacks {lacking}, so the answers rest on {', '.join(found)} alone", stacklevel=2)
    return {band: found[band] for band in known if band in found}


def list_samples(bands: Mapping[str, Path]) -> list[Sample]:
    """Every picture, with or without a class or its partners."""
    samples: dict[tuple[str, str], dict[str, Path]] = {}
    for band, root in bands.items():
        for label, folder in {"": root, **_subfolders(root)}.items():
            with _listing(folder):
                images = list_images(folder)
            for file in images:
                if (other := samples.setdefault((label, _plain(file.stem)), {}).setdefault(band, file)) != file:
                    raise InputError(f"{file}: has the same name as {other.name}; remove or rename one of them")
    if not samples:
        raise InputError(f"{root.parent}: has no pictures; {_LAYOUT}")
    return [Sample(*key, files) for key, files in samples.items()]


def check_labelled_and_paired(samples: Sequence[Sample], bands: Mapping[str, Path]) -> None:
    for label, name, files in samples:
        file = next(iter(files.values()))
        if not label:
            raise InputError(f"{file}: is in no class's folder within a band's; {_LAYOUT}")
        if lacking := [root for band, root in bands.items() if band not in files]:
            raise InputError(f"{file}: has no partner named {name} in {lacking[0] / label}; add it, or remove this one")


def list_training_samples(bands: Mapping[str, Path]) -> list[Sample]:
    samples, folder = list_samples(bands), next(iter(bands.values())).parent
    filled = {(band, sample.label) for sample in samples for band in sample.files}
    for band, root in bands.items():
        for label, path in _subfolders(root).items():
            if (band, label) not in filled:
                raise InputError(f"{path}: the class has no pictures; add some, or remove it from every band")
    check_labelled_and_paired(samples, bands)
    if len(classes := {sample.label for sample in samples}) < 2:
        raise InputError(f"{folder}: has only the class {samples[0].label}; add a folder of another to each band")
    counts = {"bands": len(bands), "classes": len(classes), "pictures": len(samples) * len(bands)}
    for (things, count), most in zip(counts.items(), (MAX_BANDS, MAX_CLASSES, MAX_TRAINING_CROPS), strict=True):
        if count > most:
            raise InputError(f"{folder}: has {count:,} {things}, over the limit of {most:,}; train on fewer")
    return samples


def _subfolders(folder: Path) -> dict[str, Path]:
    with _listing(folder):
        shown = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX", "@eaDir"))]
        return {_plain(path.name): path for path in sorted(shown) if path.is_dir()}


@contextmanager
def _listing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder}: cannot be opened as a folder ({error.strerror}); check the name") from error


def _plain(name: str) -> str:
    """One spelling of accents, which macOS writes apart from their letters, and nothing that is not Unicode."""
    return unicodedata.normalize("NFC", name).encode(errors="backslashreplace").decode()
