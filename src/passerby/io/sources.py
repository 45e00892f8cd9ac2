"""What a SOURCE is: a video, a folder of images, a MOTChallenge folder, or a file of detections alone."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from passerby.addresses import Address
from passerby.errors import InputError
from passerby.io.box_files import BoxFile
from passerby.io.sheets import read_text
from passerby.limits import MAX_FPS, MAX_FRAME_NUMBER, MIN_FPS
from passerby.tables import Array, Detections

if TYPE_CHECKING:
    from passerby.io.images import ImageFolder
    from passerby.io.parts import Recording
    from passerby.io.video import VideoFile

Given = str | os.PathLike[str]
ASSUMED_FPS = 30.0
_VIDEO_SUFFIXES = [
    ".3gp",
    ".asf",
    ".avi",
    ".dav",
    ".flv",
    ".h264",
    ".h265",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".ogv",
    ".ts",
    ".webm",
    ".wmv",
]
TABLE_SUFFIXES = (".txt", ".csv", ".tsv", ".parquet", ".pq")


@dataclass(frozen=True)
class Source:
    path: Path
    footage: "VideoFile | ImageFolder | Recording | None" = None
    fps: float = ASSUMED_FPS
    size: tuple[int, int] | None = None
    frame_count: int | None = None
    detections: Detections | None = None
    detections_path: Path | None = None
    clock: tuple[Array, Array] | None = None
    """Frames and their times, where a file of detections is all there is to go by."""
    notes: list[str] = field(default_factory=list)
    start_time: datetime | None = None
    """The clock's reading at time 0, where the file gives it."""
    pixel_shape: Fraction = Fraction(1)
    later_parts: tuple[Path, ...] = ()

    @property
    def paths(self) -> list[Path]:
        return [self.path, *self.later_parts]

    @property
    def stamp(self) -> list[int]:
        """Changes when the pictures' files do, but not when they are copied."""
        return [len(files := self.footage.files if self.footage else []), sum(file.stat().st_size for file in files)]

    @property
    def name(self) -> str:
        return source_name(self.path)

    def times(self, frames: Array) -> Array:
        """The times of frames of a source without pictures."""
        if self.clock is None:
            return np.round(frames / self.fps, 9)
        known, times = self.clock
        return np.interp(frames, known, times) + (frames - frames.clip(known[0], known[-1])) / self.fps

    def check_detections_fit(self, frame_count: int) -> None:
        if self.detections and self.detections.frame[-1] >= frame_count:
            raise InputError(
                f"{self.detections_path}: has boxes for {self.detections.frame[-1] + 1} frames, but {self.path} has "
                f"{frame_count}; check that they belong together, and that a table with a header counts frames from 0"
            )


def source_name(path: Path) -> str:
    """The file's stem or the folder's name, with links left as they are."""
    typed = Path(os.path.normpath(path.absolute()))
    return typed.name if typed.is_dir() else typed.stem


def as_list(given: Given | Sequence[Given]) -> list[Given]:
    """One source or several, as they were typed."""
    return [given] if isinstance(given, (str, os.PathLike)) else list(given)


def source_names(paths: Sequence[Path]) -> list[str]:
    """Names that clash take their parent folder's, and if those clash too, both."""
    own = [source_name(path) for path in paths]
    parents = [Path(os.path.normpath(path.absolute())).parent.name for path in paths]
    names = own
    for other in (parents, [f"{a}-{b}" for a, b in zip(parents, own, strict=True)], [path.name for path in paths]):
        folded = [name.casefold() for name in names]
        names = [other[n] if folded.count(folded[n]) > 1 else name for n, name in enumerate(names)]
    if len({name.casefold() for name in names}) < len(names):
        raise InputError(f"{max(names, key=names.count)}: is given twice; give each source once, or rename one")
    return names


def list_sources(paths: Sequence[Path], besides: Path) -> list[Path]:
    """A folder that is no source itself stands for the videos and sequences in it, outside runs and `besides`."""
    found = []
    for path in paths:
        if address := Address.of(path):
            raise InputError(f"{address.shown}: is live, and a batch is of recordings; give it to track")
        inner = []
        for folder, folders, files in os.walk(path) if path.is_dir() and not (path / "seqinfo.ini").exists() else ():
            is_passed = (
                "run.json" in files
                or Path(folder, "cache/lock").exists()
                or (folder != str(path) and Path(folder).resolve() == besides.resolve())
            )
            folders[:] = [] if is_passed or "seqinfo.ini" in files else [name for name in folders if name[0] != "."]
            videos = [
                Path(folder, name) for name in files if Path(name).suffix.lower() in _VIDEO_SUFFIXES and name[0] != "."
            ]
            inner += [Path(folder)] if "seqinfo.ini" in files else [] if is_passed else videos
        found += sorted(inner) or [path]
    return list(dict.fromkeys(found))


def read_sequence_info(folder: Path) -> dict[str, str]:
    """The entries of a MOTChallenge folder's seqinfo.ini, with keys in lower case; none if it has no such file."""
    if not (path := folder / "seqinfo.ini").is_file():
        return {}
    entries = re.findall(r"(?m)^\s*(\w+)[ \t]*[=:][ \t]*([^;#\n]*)", read_text(path))
    return {key.lower(): value.strip().strip('"') for key, value in entries if value.strip()}


def sequence_number(folder: Path, info: dict[str, str], key: str, least: float, most: float) -> float | None:
    if (text := info.get(key.lower())) is None:
        return None
    if not re.fullmatch(r"\d+([.,]\d+)?", text) or not least <= (value := float(text.replace(",", "."))) <= most:
        raise InputError(f"{folder / 'seqinfo.ini'}: {key} is '{text}'; give a number from {least:g} to {most:,}")
    return value


def open_source(
    path: Path | Sequence[Path], detections: str | os.PathLike[str] | None = None, fps: float | None = None
) -> Source:
    """Check a source and its detections once, at the door. Several paths are consecutive parts of a recording."""
    source = _open_parts(path, fps)
    path = source.path
    if source.footage is None and not path.is_dir():
        if detections is not None:
            raise InputError(f"{path}: is already a file of detections; leave out --detections, or give a video")
        detections = path.absolute()
    if detections is not None:
        source = _with_detections(source, _find_detections(path, Path(detections)))
    elif source.footage is None:
        names = ", ".join(sorted(p.stem for p in path.glob("det/*.txt"))) or "none"
        raise InputError(f"{path}: has no pictures to find people in; give --detections (its det folder has: {names})")
    return _with_rate(source)


def open_footage(path: Path | Sequence[Path], fps: float | None = None) -> Source:
    """A source that must have pictures."""
    if (source := _open_parts(path, fps)).footage is None:
        raise InputError(f"{source.path}: has no pictures; give a video or a folder of images")
    return _with_rate(source)


def check_fps(fps: float | None) -> None:
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"--fps {fps:g}: give a rate from {MIN_FPS} to {MAX_FPS:,} frames a second")


def _open_parts(paths: Path | Sequence[Path], fps: float | None) -> Source:
    check_fps(fps)
    first, *later = sources = [_open(path, fps) for path in ([paths] if isinstance(paths, Path) else paths)]
    if not later:
        return first
    from passerby.io.parts import Recording
    from passerby.io.video import VideoFile

    videos = [source.footage for source in sources if isinstance(source.footage, VideoFile)]
    if len({video.path.resolve() for video in videos}) < len(sources):
        raise InputError("several sources are the parts of one recording; give video files, each once")
    for video in videos:
        video.notes = first.notes
    whole = Recording(videos)
    return replace(
        first, footage=whole, frame_count=whole.frame_count, later_parts=tuple(source.path for source in later)
    )


def _open(path: Path, fps: float | None) -> Source:
    """The source's rate is 0 where it is not known."""
    if address := Address.of(path):
        raise InputError(f"{address.shown}: is live; give it to track alone, or to scene with other live cameras")
    try:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder; check the name")
        if path.is_dir():
            return _open_folder(path, fps)
        if path.stat().st_size == 0:
            raise InputError(f"{path}: is empty; copy or export it again")
        return Source(path, fps=fps or 0.0) if path.suffix.lower() in TABLE_SUFFIXES else _open_video(path, path, fps)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the name and permissions") from error


def _with_rate(source: Source) -> Source:
    if not source.fps:
        source.notes.append(
            f"{source.path}: has no frame rate, so {ASSUMED_FPS:g} frames/s is assumed; set it with --fps"
        )
    return replace(source, fps=source.fps or ASSUMED_FPS)


def _open_video(path: Path, file: Path, fps: float | None) -> Source:
    from passerby.io.video import VideoFile  # loading FFmpeg takes longer than tracking a short file of boxes

    notes: list[str] = []
    video = VideoFile(file, notes, fps)
    return Source(
        path,
        video,
        video.fps,
        video.size,
        video.frame_count,
        notes=notes,
        start_time=video.start_time,
        pixel_shape=video.pixel_shape,
    )


def _open_folder(path: Path, fps: float | None) -> Source:
    info = read_sequence_info(path)
    fps = fps or sequence_number(path, info, "frameRate", MIN_FPS, MAX_FPS)
    for folder in (path / info.get("imdir", "img1"), path / "img", *([] if info else [path])):
        if folder.is_dir():
            from passerby.io.images import ImageFolder, list_images

            if files := list_images(folder):
                images = ImageFolder(files, fps or ASSUMED_FPS)
                return Source(path, images, fps or 0.0, images.size, len(files))
    if video := min(path.glob("video.*"), default=None):
        return _open_video(path, video, fps)
    if not info:
        raise InputError(f"{path}: has no images and no seqinfo.ini; give a video, or the folder with the images")
    width, height, length = (
        sequence_number(path, info, key, 1, MAX_FRAME_NUMBER) for key in ("imWidth", "imHeight", "seqLength")
    )
    size = (int(width), int(height)) if width and height else None
    return Source(path, None, fps or 0.0, size, int(length) if length else None)


def _find_detections(source: Path, given: Path) -> Path:
    named = source / "det" / f"{given}.txt"
    for path in (named, given) if given.name == str(given) else (given,):
        if path.is_file():
            return path
    nor = f", nor is there {named}" if source.is_dir() and not given.suffix else ""
    raise InputError(f"{given}: no such file of detections{nor}; check the name")


def _with_detections(source: Source, path: Path) -> Source:
    file = BoxFile.read(path)
    detections = file.detections()
    source = replace(source, detections=detections, detections_path=path)
    if source.footage is not None:
        return source  # a container's frame count is only a claim, so the fit is checked when its frames run out
    if not source.fps and (clock := file.clock()) is not None and len(clock[0]) > 1:
        source = replace(source, clock=clock, fps=float(np.ptp(clock[0]) / np.ptp(clock[1])))
    if source.frame_count is None:
        return replace(source, frame_count=int(detections.frame.max(initial=-1)) + 1)
    source.check_detections_fit(source.frame_count)
    return source
