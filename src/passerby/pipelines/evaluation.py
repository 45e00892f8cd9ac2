"""`passerby.eval`: scores of tracks against ground truth."""

import functools
import operator
from os import PathLike
from pathlib import Path
from typing import cast, get_args

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.evaluate.metrics import Counts
from passerby.evaluate.pairing import Pairing, Rules, Truth
from passerby.io.sources import TABLE_SUFFIXES, open_footage, read_sequence_info, sequence_number, source_name
from passerby.io.target_files import TRUTH_NAME, is_target_file, read_target_file
from passerby.limits import MAX_FRAME_NUMBER
from passerby.pipelines.run_folder import TABLE
from passerby.tracks import Tracks

Given = str | PathLike[str] | Tracks
TOTAL = "ALL"
_TRUTH_PLACES = ("gt/gt.txt", "*/gt/gt.txt", TRUTH_NAME, f"*/{TRUTH_NAME}")


def eval(truth: Given, result: Given, rules: Rules | None = None) -> dict[str, dict[str, float]]:
    """Each sequence's scores by its name, and those of all together under 'ALL'.

    `truth` is a file, a MOTChallenge sequence, or a folder of either. `result` is a file or a run folder, or a folder
    with one for each sequence. `rules` are 'plain', 'mot17' or 'mot20'; by default they follow from the truth.
    A truth in OTB's form, with four numbers a line, gets the measures of a single target.
    """
    if rules not in (None, *get_args(Rules)):
        raise InputError(f"--rules {rules}: give one of {', '.join(get_args(Rules))}")
    sequences: dict[str, Path | Tracks] = (
        {"tracks": truth} if isinstance(truth, Tracks) else {**_find_truth(Path(truth))}
    )
    results = {name: _find_result(result, name, alone=len(sequences) == 1) for name in sequences}
    if all(isinstance(file, Path) and is_target_file(file) for file in sequences.values()):
        scores = {name: _target_scores(cast(Path, file), results[name]) for name, file in sequences.items()}
        shared = [key for key in next(iter(scores.values())) if all(key in row for row in scores.values())]
        return scores | {TOTAL: {key: float(np.mean([row[key] for row in scores.values()])) for key in shared}}
    counts = {name: _count(name, sequence, results[name], rules) for name, sequence in sequences.items()}
    counts[TOTAL] = functools.reduce(operator.add, counts.values())
    return {name: count.scores() for name, count in counts.items()}


def _count(name: str, given: Path | Tracks, result: Path | Tracks, rules: Rules | None) -> Counts:
    truth = Truth.of(given) if isinstance(given, Tracks) else Truth.read(given)
    tracks = result if isinstance(result, Tracks) else Tracks.load(result)
    frames = int(max(truth.frame.max(initial=-1), tracks.frame.max(initial=-1))) + 1
    if isinstance(given, Path) and (folder := _sequence_of(given)):
        length = sequence_number(folder, read_sequence_info(folder), "seqLength", 1, MAX_FRAME_NUMBER)
        if length and tracks.frame.max(initial=-1) >= length:
            place = "the result" if isinstance(result, Tracks) else result
            raise InputError(
                f"{place}: runs to {frames} frames, but {folder} has {length:g}; check that they belong together"
            )
        frames = int(length or frames)
    return Counts.of(Pairing.of(truth, tracks, rules or truth.likely_rules(name)), frames)


def _target_scores(file: Path, result: Path | Tracks) -> dict[str, float]:
    from passerby.evaluate.single import target_scores

    truth, place = read_target_file(file), "the result" if isinstance(result, Tracks) else result
    if isinstance(result, Path) and is_target_file(result):
        frame, corners = np.arange(len(listed := read_target_file(result))), listed
    else:
        tracks = result if isinstance(result, Tracks) else Tracks.load(result)
        if len(np.unique(tracks.id)) > 1:
            raise InputError(f"{place}: has several ids, but {file} is of one target; keep the rows of one")
        frame, corners = tracks.frame, tracks.corners
    found = np.full_like(truth, np.nan)
    found[frame[frame < len(truth)]] = corners[frame < len(truth)]
    if not (boxes.areas(truth)[~np.isnan(found[:, 0])] > 0).any():
        raise InputError(f"{place}: has no box in any frame that {file} has; check that they belong together")
    has_pictures = file.name == TRUTH_NAME and (any(file.parent.glob("video.*")) or (file.parent / "img").is_dir())
    footage = open_footage(file.parent).footage if has_pictures else None
    return target_scores(truth, found, footage.pictures() if footage else None)


def _sequence_of(file: Path) -> Path | None:
    if file.name == TRUTH_NAME:
        return file.absolute().parent
    return file.absolute().parents[1] if file.absolute().parent.name == "gt" else None


def _find_truth(path: Path) -> dict[str, Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; check the name")
    files = [path] if path.is_file() else sorted(file for place in _TRUTH_PLACES for file in path.glob(place))
    files = files or sorted(file for file in path.iterdir() if file.suffix.lower() in TABLE_SUFFIXES)
    found = {source_name(_sequence_of(file) or file): file for file in files}
    if not files or len(found) < len(files):
        raise InputError(f"{path}: has no clear ground truth; give a file, or a folder of sequences with gt/gt.txt")
    return found


def _find_result(result: Given, name: str, alone: bool) -> Path | Tracks:
    if isinstance(result, Tracks) or Path(result).is_file():
        if not alone:
            raise InputError(
                "the truth has several sequences, but the result is one; give a folder with a file for each"
            )
        return result if isinstance(result, Tracks) else Path(result)
    folder = Path(result)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such file or folder; check the name")
    places = [
        *(folder / f"{name}{suffix}" for suffix in TABLE_SUFFIXES),
        folder / name / TABLE,
        *[folder / TABLE] * alone,
    ]
    if (found := next((place for place in places if place.is_file()), None)) is None:
        raise InputError(f"{folder}: has no result for {name}; add {name}.txt, or a run folder called {name}")
    return found
