"""A live stream, read on a thread of its own and opened again whenever it drops or stalls."""

import logging
import queue
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import av
from av.video.reformatter import VideoReformatter

from passerby.addresses import Address
from passerby.errors import InputError
from passerby.io.pictures import check_size
from passerby.io.video import as_image
from passerby.tables import Array

log = logging.getLogger("passerby")
_OPEN_S, _STALL_S, _FIRST_TRIES_S = 4.0, 2.0, 10.0
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.2, 1.5
_MOST_BEHIND_S, _MOST_WAITING = 1.0, 64
_NETWORK = {
    "protocol_whitelist": "tcp,tls,http,https,rtp,udp,rtmp,rtmps,srt",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,mpegts,flv,live_flv,matroska,webm,mov,mp4,h264,hevc,ogg,asf",
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}
_WITHOUT_TIMES = ("mpjpeg", "mjpeg", "h264", "hevc")
_WEBCAMS = {"win32": ("dshow", "video={}"), "darwin": ("avfoundation", "{}:none")}


class Arrival(NamedTuple):
    time_s: float
    """On the run's clock."""
    picture: av.VideoFrame | None
    """None for a frame that there was no time to keep."""
    after_outage: bool = False


@dataclass
class _Timing:
    """Puts the stream's own timestamps, which are smooth, on the run's clock, which is true."""

    offset_s: float | None = None

    def time_s(self, stamp_s: float, now_s: float, waited: bool) -> float:
        """`waited` says that nothing older is left to read, so the packet is as fresh as any can be."""
        lead_s = now_s - stamp_s
        if (
            self.offset_s is None
            or lead_s < self.offset_s - 0.2
            or (waited and lead_s > self.offset_s + _MOST_BEHIND_S)
        ):
            self.offset_s = lead_s
        elif waited:
            self.offset_s += 0.01 * (lead_s - self.offset_s)
        return stamp_s + self.offset_s


class Stream:
    def __init__(self, address: Address, name: str, began: float) -> None:
        """`began` is the `time.monotonic()` of the run's time 0. Waits for the first picture."""
        self.address, self.name, self.outages, self.fps = address, name, 0, 25.0
        self.arrivals: queue.Queue[Arrival] = queue.Queue()
        self.size: tuple[int, int] | None = None
        self._began, self._last_s, self._is_up = began, -1.0, False
        self._converter, self._stopped, self._failure = VideoReformatter(), threading.Event(), "it sends no pictures"
        self._thread = threading.Thread(target=self._keep_reading, daemon=True)
        self._thread.start()

    def wait_for_first(self) -> None:
        until = time.monotonic() + _FIRST_TRIES_S
        while self.size is None and self._thread.is_alive() and time.monotonic() < until:
            time.sleep(0.02)
        if self.size is None:
            remedy = "check the address, its password and the camera"
            raise InputError(f"{self.address.shown}: cannot be opened ({self._failure}); {remedy}")

    def image(self, picture: av.VideoFrame) -> Array:
        """At the size that the stream first had, so that pixels keep their meaning."""
        assert self.size is not None
        return as_image(self._converter, picture, self.size)

    def close(self) -> None:
        self._stopped.set()
        self._thread.join(_OPEN_S + 1)

    def _keep_reading(self) -> None:
        pause_s = _SHORTEST_PAUSE_S
        while not self._stopped.is_set():
            try:
                with self._open() as container:
                    self._read(container)
                self._failure = "it ended"
            except InputError as error:
                self._failure = str(error)
                if self.size is None:
                    return
            # Only the reason is kept: FFmpeg's errors quote the whole address.
            except (av.FFmpegError, OSError, ValueError) as error:
                self._failure = (
                    "it went silent"
                    if isinstance(error, av.ExitError)
                    else getattr(error, "strerror", None) or "it is unreadable"
                )
                if self.size is None and (self.address.is_webcam or isinstance(error, av.error.HTTPUnauthorizedError)):
                    return
            if self._is_up and not self._stopped.is_set():
                self._is_up, self.outages, pause_s = False, self.outages + 1, _SHORTEST_PAUSE_S
                log.warning("%s: lost (%s); trying again", self.name, self._failure)
            self._stopped.wait(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _open(self) -> av.container.InputContainer:
        if self.address.is_webcam:
            kind, device = _WEBCAMS.get(sys.platform, ("v4l2", "/dev/video{}"))
            return av.open(device.format(self.address.target), "r", kind, timeout=(_OPEN_S, _STALL_S))
        # Lost UDP packets would smear the picture.
        options = _NETWORK | ({"rtsp_transport": "tcp"} if self.address.target.startswith("rtsp") else {})
        return av.open(self.address.target, "r", container_options=options, timeout=(_OPEN_S, _STALL_S))

    def _read(self, container: av.container.InputContainer) -> None:
        if not container.streams.video:
            raise InputError("it has no video")
        if container.duration and container.format.name != "rtsp":
            raise InputError("it is a recording and not live, so download it first")
        stream, timing, skipping = container.streams.video[0], _Timing(), True
        is_timed, asked = container.format.name not in _WITHOUT_TIMES, time.monotonic()
        self.fps = (
            min(float(stream.average_rate or stream.guessed_rate or 25), 120.0) if self.size is None else self.fps
        )
        for packet in container.demux(stream):
            now_s, waited = time.monotonic() - self._began, time.monotonic() - asked > 0.005
            stamp = packet.dts if packet.dts is not None else packet.pts
            time_s = (
                timing.time_s(float(stamp * packet.time_base), now_s, waited)
                if is_timed and stamp is not None
                else now_s
            )
            if self._stopped.is_set():
                return
            # When even decoding is too slow, packets are passed over up to a keyframe that is on time.
            skipping = now_s - time_s > _MOST_BEHIND_S or (skipping and not packet.is_keyframe)
            with suppress(av.InvalidDataError):
                for picture in [None] if skipping else packet.decode():
                    self._deliver(time_s, picture)
            asked = time.monotonic()

    def _deliver(self, time_s: float, picture: av.VideoFrame | None) -> None:
        if picture is not None:
            check_size("its picture", picture.width, picture.height)
        elif not self._is_up:
            return
        if time_s < self._last_s + 0.002:  # what the server had saved up comes all at once
            return
        if not self._is_up and self.size is not None:
            log.warning("%s: is back", self.name)
        is_new = not self._is_up or time_s > self._last_s + _STALL_S
        is_kept = is_new or self.arrivals.qsize() < _MOST_WAITING
        self.arrivals.put(Arrival(round(time_s, 6), picture if is_kept else None, is_new))
        self._is_up, self._last_s = True, time_s
        self.size = self.size or (picture and (picture.width, picture.height))
