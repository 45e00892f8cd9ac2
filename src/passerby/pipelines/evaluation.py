"""`passerby.eval`: scores of tracks against ground truth."""

import functools
import operator
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import cast, get_args

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.evaluate.metrics import Counts
from passerby.evaluate.pairing import Pairing, Rules, Truth
from passerby.io.box_files import has_views
from passerby.io.sources import TABLE_SUFFIXES, open_footage, read_sequence_info, sequence_number, source_name
from passerby.io.target_files import TRUTH_NAME, is_target_file, read_target_file
from passerby.limits import MAX_FRAME_NUMBER
from passerby.pipelines.run_folder import TABLE
from passerby.tracks import SceneTracks, Tracks

Given = str | PathLike[str] | Tracks
TOTAL = "ALL"
_TRUTH_PLACES = ("gt/gt.txt", "*/gt/gt.txt", TRUTH_NAME, f"*/{TRUTH_NAME}")


def eval(
    truth: Given, result: Given, rules: Rules | None = None, *, views: bool = False
) -> dict[str, dict[str, float]]:
    """Each sequence's scores by its name, and those of all together under 'ALL'.

    `truth` is a file, a MOTChallenge sequence, or a folder of either. `result` is a file or a run folder, or a folder
    with one for each sequence. `rules` are 'plain', 'mot17' or 'mot20'; by default they follow from the truth.
    A truth in OTB's form, with four numbers a line, gets the measures of a single target.

    With `views`, and for the result of `scene`, the sequences are cameras of one scene: under 'ALL' an identity must
    agree across them, and only frames that have truth count.
    """
    if rules not in (None, *get_args(Rules)):
        raise InputError(f"--rules {rules}: give one of {', '.join(get_args(Rules))}")
    sequences: dict[str, Path | Tracks] = (
        {"tracks": truth} if isinstance(truth, Tracks) else {**_find_truth(Path(truth))}
    )
    by_view = _split_views(result, list(sequences))
    results = by_view or {name: _find_result(result, name, alone=len(sequences) == 1) for name in sequences}
    if all(isinstance(file, Path) and is_target_file(file) for file in sequences.values()):
        scores = {name: _target_scores(cast(Path, file), results[name]) for name, file in sequences.items()}
        shared = [key for key in next(iter(scores.values())) if all(key in row for row in scores.values())]
        return scores | {TOTAL: {key: float(np.mean([row[key] for row in scores.values()])) for key in shared}}
    read = {name: _read(sequence, results[name]) for name, sequence in sequences.items()}
    if views or by_view:
        read = {name: _on_frames_with_truth(*sequence[:2]) for name, sequence in read.items()}
        read[TOTAL] = _end_to_end(list(read.values()))
    counts = {
        name: Counts.of(Pairing.of(true, tracks, rules or true.likely_rules(name)), frames)
        for name, (true, tracks, frames) in read.items()
    }
    counts[TOTAL] = counts.get(TOTAL) or functools.reduce(operator.add, counts.values())
    return {name: count.scores() for name, count in counts.items()}


def _split_views(result: Given, names: list[str]) -> dict[str, Path | Tracks]:
    """Each view's rows, if the result is a scene's."""
    if isinstance(result, SceneTracks):
        tracks, view = result, result.view
    elif (
        isinstance(result, Tracks)
        or not (file := Path(result) / TABLE if Path(result).is_dir() else Path(result)).is_file()
    ) or not has_views(file):
        return {}
    else:
        tracks = SceneTracks.load(file)
        view = tracks.view
    if missing := [name for name in names if name not in view]:
        raise InputError(f"the result has no rows of {missing[0]}; its views are {', '.join(np.unique(view))}")
    return {name: tracks[view == name] for name in names}


def _on_frames_with_truth(truth: Truth, tracks: Tracks) -> tuple[Truth, Tracks, int]:
    frames, numbers = np.unique(truth.frame, return_inverse=True)
    kept = Tracks(*list(tracks[np.isin(tracks.frame, frames)].columns().values())[: len(fields(Tracks))])
    return replace(truth, frame=numbers), replace(kept, frame=np.searchsorted(frames, kept.frame)), len(frames)


def _end_to_end(views: list[tuple[Truth, Tracks, int]]) -> tuple[Truth, Tracks, int]:
    starts = np.cumsum([0, *(frames for _, _, frames in views)])
    truth = Truth.join(
        [replace(view[0], frame=view[0].frame + start) for view, start in zip(views, starts, strict=False)]
    )
    tracks = Tracks.join(
        [replace(view[1], frame=view[1].frame + start) for view, start in zip(views, starts, strict=False)]
    )
    return truth, tracks, int(starts[-1])


def _read(given: Path | Tracks, result: Path | Tracks) -> tuple[Truth, Tracks, int]:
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
    return truth, tracks, frames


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
