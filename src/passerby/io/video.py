"""Video files, decoded with their true timestamps and turned upright."""

import bisect
import itertools
import math
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, suppress
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from passerby.errors import InputError
from passerby.io.pictures import Picture, check_size
from passerby.parallel import thread_limit
from passerby.tables import Array

# FFmpeg would show a text file as a terminal animation, and follow a playlist to other files and hosts.
_NOT_VIDEO = {"tty", "ansi", "bin", "hls", "concat", "dash"}
_MISSING_END_S = 0.5


class VideoFile:
    """`fps`, if given, replaces the file's own timing."""

    def __init__(self, path: Path, notes: list[str], fps: float | None = None) -> None:
        self.path, self.files, self.notes = path, [path], notes
        with self._open() as container:
            stream = self._stream(container)
            check_size(path, stream.codec_context.width, stream.codec_context.height)
            own_fps = float(stream.average_rate or stream.guessed_rate or 30)
            self._retimed = fps is not None and not math.isclose(fps, own_fps, rel_tol=1e-4)
            self.fps = fps or own_fps
            self.pixel_shape: Fraction = Fraction(float(stream.sample_aspect_ratio or 1)).limit_denominator(1000)
            """A pixel's width over its height."""
            self.start_time = _creation_time(container)
            self._duration_s = _declared_duration(container, stream)
            self.frame_count = stream.frames or round(self._duration_s * own_fps) or None
        with closing(self._decode(0.0)) as frames:
            first = next(frames, None)
        if first is None:
            raise InputError(f"{path}: has no frame that can be decoded; copy or export the video again")
        self._stored_size = first[2].width, first[2].height
        self._turns = round(first[2].rotation / 90) % 4
        self.pixel_shape **= -1 if self._turns % 2 else 1
        self.size = self._stored_size[::-1] if self._turns % 2 else self._stored_size

    def pictures(
        self, start_s: float = 0.0, end_s: float = math.inf, only: Collection[int] | None = None
    ) -> Generator[Picture]:
        """The frames from `start_s` up to, but not including, `end_s`; or `only` some of those."""
        converter, last = av.video.reformatter.VideoReformatter(), max(only) if only else math.inf
        with closing(self._decode(0.0 if self._retimed else start_s)) as frames:
            for index, time_s, frame in frames:
                time_s = index / self.fps if self._retimed else time_s
                if time_s >= end_s:
                    return
                if time_s >= start_s and (only is None or index in only):
                    yield Picture(index, time_s, np.rot90(as_image(converter, frame, self._stored_size), self._turns))
                if index >= last:
                    return

    def extent(self) -> tuple[int, float]:
        """The number of frames and their length in seconds, counted without decoding."""
        with self._open() as container:
            stream = self._stream(container)
            packets = [(p.pts, p.duration or 0) for p in container.demux(stream) if p.size and not p.is_discard]
            tick_s = float(stream.time_base or 0)
        if self._retimed or not packets or any(stamp is None for stamp, _ in packets):
            return len(packets), len(packets) / self.fps
        stamps = [stamp or 0 for stamp, _ in packets]
        return len(packets), round((max(stamps) - min(stamps)) * tick_s + (max(packets)[1] * tick_s or 1 / self.fps), 9)

    def _open(self) -> av.container.InputContainer:
        try:
            container = av.open(f"file:{self.path.absolute()}", options={"protocol_whitelist": "file"})
        except (av.FFmpegError, OSError) as error:
            raise InputError(
                f"{self.path}: is not a video, or was cut off before its index was written; copy or export it again"
            ) from error
        if container.format.name in _NOT_VIDEO or not _moving_streams(container):
            container.close()
            raise InputError(f"{self.path}: holds no video; give a video file or a folder of images")
        return container

    def _stream(self, container: av.container.InputContainer) -> av.VideoStream:
        stream = max(_moving_streams(container), key=lambda s: s.codec_context.width * s.codec_context.height)
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", thread_limit()
        return stream

    def _decode(self, start_s: float) -> Generator[tuple[int, float, av.VideoFrame]]:
        """Each frame's number and time, from the last keyframe before `start_s` or earlier."""
        with self._open() as container:
            stream = self._stream(container)
            tick_s, origin = float(stream.time_base or 1), stream.start_time
            stamps: list[int] = []
            packets = _from_keyframe(container.demux(stream), (origin or 0) + start_s / tick_s, stamps)
            index, time_s, lasts_s, jump_s = -1, -math.inf, 0.0, 0.0
            for frame in self._frames(packets):
                if index < 0 and frame.pts is not None:
                    index += bisect.bisect_left(sorted(stamps), frame.pts)
                    origin = frame.pts if origin is None or index < 0 else origin
                index += 1
                stamp_s = -math.inf if frame.pts is None else (frame.pts - (origin or 0)) * tick_s + jump_s
                if stamp_s <= time_s:  # no timestamps, or a clock that was reset: carry on at the usual rate
                    usual_s = max(time_s + 1 / self.fps, 0.0)
                    jump_s += 0.0 if frame.pts is None else usual_s - stamp_s
                    stamp_s = usual_s
                time_s, lasts_s = stamp_s, max((frame.duration or 0) * tick_s, 1 / self.fps)
                yield index, round(time_s, 9), frame
        if index >= 0 and time_s + lasts_s + _MISSING_END_S < self._duration_s:
            raise InputError(
                f"{self.path}: is cut off at {time_s:.2f} s of {self._duration_s:.2f} s; copy it again, "
                f"or track what is there with --end {math.floor(time_s * 100) / 100:g}"
            )

    def _frames(self, packets: Iterator[av.Packet[av.VideoStream]]) -> Iterator[av.VideoFrame]:
        try:
            for packet in packets:
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    if (note := f"{self.path}: some frames are damaged, and were skipped") not in self.notes:
                        self.notes.append(note)
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: cannot be decoded ({error.strerror}); copy or export it again") from error


def as_image(converter: av.video.reformatter.VideoReformatter, frame: av.VideoFrame, size: tuple[int, int]) -> Array:
    deep_grey = len(frame.format.components) == 1 and frame.format.components[0].bits > 8
    return converter.reformat(frame, *size, "gray16le" if deep_grey else "rgb24").to_ndarray()


def _moving_streams(container: av.container.InputContainer) -> list[av.VideoStream]:
    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if stream.codec_context and not stream.disposition & cover]


def _creation_time(container: av.container.InputContainer) -> datetime | None:
    """Apple's tag has the local time zone. A date before 1990 comes from a camera whose clock was never set."""
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(container.metadata.get(key, ""))).year >= 1990:
                return moment
    return None


def _declared_duration(container: av.container.InputContainer, stream: av.VideoStream) -> float:
    """How long the file says that its picture lasts, or 0."""
    tick_s = float(stream.time_base or 0)
    if container.format.name == "avi":
        return stream.frames * tick_s
    if stream.duration:
        return stream.duration * tick_s
    try:  # Matroska's tag gives the time at which the stream ends.
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
    except (KeyError, ValueError):
        return 0.0
    end_s = min(3600 * hours + 60 * minutes + seconds, (container.duration or 0) / av.time_base)
    return end_s - (stream.start_time or 0) * tick_s


def _from_keyframe(
    packets: Iterator[av.Packet[av.VideoStream]], start: float, stamps: list[int]
) -> Iterator[av.Packet[av.VideoStream]]:
    """Pass over whole groups of pictures before `start` without decoding them, but list their timestamps."""
    held: list[av.Packet[av.VideoStream]] = []
    for packet in packets:
        if packet.pts is None or packet.pts > start:
            yield from itertools.chain(held, [packet], packets)
            return
        if packet.is_keyframe:
            held.clear()
        held.append(packet)
        if not packet.is_discard:
            stamps.append(packet.pts)
