"""A live run from start to stop, for one camera or for a scene."""

import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.addresses import Address
from passerby.errors import InputError
from passerby.io.sources import Source
from passerby.io.stream import Stream
from passerby.pipelines.delivery import Delivery
from passerby.pipelines.live.camera import LiveCamera
from passerby.pipelines.live.output import LiveOutput
from passerby.pipelines.live.warm_up import warm_up
from passerby.pipelines.run_folder import RIG
from passerby.pipelines.tracking import Options, Tracking
from passerby.tracks import Tracks

if TYPE_CHECKING:
    from passerby.multiview.settings import GroundSettings
    from passerby.pipelines.live.sharing import LiveSharing
    from passerby.pipelines.viewing import GivenRig

DELAY_S = 5.0
_CARRIER_SHARE, _VIEW_SHARE = 0.3, 0.6
"""Of the delay: what is spent holding pictures back, and in a scene what a view's own tracker has."""
_RECORD_EVERY_S = 10.0


def track_live(
    addresses: Sequence[Address],
    options: Options,
    delivery: Delivery,
    scene: "tuple[GroundSettings, GivenRig | None] | None" = None,
) -> Tracks:
    """Runs for `options.end` seconds, or until Ctrl-C or SIGTERM."""
    _check(options, delivery)
    names = [address.name for address in addresses]
    names = [f"{name}-{n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]
    delay_s = DELAY_S if options.delay is None else options.delay
    own_s = delay_s * (_VIEW_SHARE if scene else 1)
    timing = {"carry.reach_s": min(_CARRIER_SHARE * max(own_s, 0), 3.0)}
    options = replace(options, delay=own_s - timing["carry.reach_s"], settings=timing | dict(options.settings or {}))
    trackings = [Tracking.of(Source(Path(name)), options, None) for name in names]
    with ExitStack() as stack:
        stop = stack.enter_context(_stop_on_signals())
        stack.enter_context(threadpool_limits(1))
        output = LiveOutput(delivery, names, stack)
        if delivery.blur:
            trackings[0].finder.also_find_people()
        warm_up(trackings[0], with_scene=scene is not None)
        began = time.monotonic() - (time.time() - output.start.timestamp())
        streams = [
            stack.enter_context(closing(Stream(address, name, began)))
            for address, name in zip(addresses, names, strict=True)
        ]
        for stream in streams:
            stream.wait_for_first()
        if output.folder:
            output.folder.begin()
        cameras, last_id = [], output.earlier.get("identities", 0)
        for stream, tracking in zip(streams, trackings, strict=True):
            tracking.job = replace(tracking.job, source=replace(tracking.job.source, fps=stream.fps, size=stream.size))
            tracking.finder, tracking.window.size, tracking.window.next_id = (
                trackings[0].finder,
                stream.size,
                last_id + 1,
            )
            cameras.append(
                LiveCamera(
                    stream, tracking, own_s, lambda: time.monotonic() - began, output.earlier.get("next_frame", 0)
                )
            )
            output.watch(cameras[-1])
        run = _Run(
            cameras, output, delay_s, stack.enter_context(closing(_sharing(cameras, scene, last_id))) if scene else None
        )
        run.until(stop, cameras[0].clock() + (options.end or math.inf))
        if output.folder and delivery.report:
            output.write_report()
    return output.result()


def _check(options: Options, delivery: Delivery) -> None:
    unfit = {"detections": options.detections, "corrections": options.corrections, "start": options.start}
    for name, given in (unfit | {"fps": options.fps, "start-time": delivery.start_time}).items():
        if given:
            raise InputError(f"--{name} is for files, and not for a live camera; leave it out")


def _sharing(cameras: list[LiveCamera], scene: "tuple[GroundSettings, GivenRig | None]", last_id: int) -> "LiveSharing":
    from passerby.pipelines.live.sharing import LiveSharing
    from passerby.pipelines.viewing import open_rig

    (settings, rig), jobs = scene, {camera.stream.name: camera.tracking.job for camera in cameras}
    return LiveSharing(cameras, None if rig is None else open_rig(rig, jobs, settings.height_m), settings, last_id)


@contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    stop, is_main = threading.Event(), threading.current_thread() is threading.main_thread()
    before = {kind: signal.signal(kind, lambda *_: stop.set()) for kind in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        yield stop
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)


@dataclass
class _Run:
    cameras: list[LiveCamera]
    output: LiveOutput
    delay_s: float
    sharing: "LiveSharing | None"
    worst_lag_s: float = 0.0

    def until(self, stop: threading.Event, end_s: float) -> None:
        clock, recorded_s = self.cameras[0].clock, -math.inf
        self.output.open_tables(*(self.sharing.share(-math.inf) if self.sharing else (Tracks.empty(), None)))
        try:
            while not stop.is_set() and clock() < end_s:
                if clock() > recorded_s + _RECORD_EVERY_S:
                    recorded_s = clock()
                    self._write_record()
                stepped = [camera.step() for camera in self.cameras]
                stall_s = sum(camera.search_s for camera in self.cameras)
                new = [
                    Tracks.join([rows or Tracks.empty(), camera.overdue(stall_s)])
                    for rows, camera in zip(stepped, self.cameras, strict=True)
                ]
                self._give_out(new, min(camera.final_s for camera in self.cameras))
                if all(rows is None for rows in stepped):
                    stop.wait(0.01)
            self._give_out([camera.flush() for camera in self.cameras], math.inf)
        finally:
            self.output.close_videos()
        if self.output.folder:
            self.output.folder.finish()
        self._write_record()

    def _give_out(self, new: list[Tracks], final_s: float) -> None:
        rows, ground, now_s = new[0], None, self.cameras[0].clock()
        if self.sharing:
            for number, own in enumerate(new):
                self.sharing.take(number, own)
            until_s = final_s if final_s == math.inf else min(final_s, now_s - 0.8 * self.delay_s)
            if until_s < self.sharing.given_s + max(0.2 * self.delay_s, 0.25):
                return
            (rows, ground), final_s = self.sharing.share(until_s), until_s
        self.output.write(rows, ground, final_s)
        self.worst_lag_s = max(self.worst_lag_s, self.cameras[0].clock() - rows.time_s.min(initial=np.inf))

    def _write_record(self) -> None:
        if not (folder := self.output.folder):
            return
        from passerby.multiview.rig_file import write_rig

        earlier, first = self.output.earlier, self.cameras[0].tracking
        sources: list[dict[str, Any]] = [
            camera.tracking.job.about(camera.stream.name)
            | {"path": camera.stream.address.shown, "files": [], "outages": camera.stream.outages}
            | {"dropped_frames": camera.dropped, "late_frames": camera.late}
            for camera in self.cameras
        ]
        record: dict[str, Any] = {"sources": sources} if self.sharing else {"source": sources[0]}
        record |= first.own_record() | {"cameras": [source["name"] for source in sources], "notes": []}
        record |= {"start_s": 0.0, "start_time": self.output.start.isoformat(), "delay_s": self.delay_s}
        record |= {"worst_lag_s": round(self.worst_lag_s, 3), "seconds": first.job.stopwatch.seconds()}
        record |= {
            "rows": earlier.get("rows", 0) + self.output.rows,
            "next_frame": max(c.next_frame for c in self.cameras),
        }
        record |= {
            "frames": earlier.get("frames", 0) + sum(camera.tracking.job.passed.count for camera in self.cameras)
        }
        if self.sharing:
            write_rig(self.sharing.rig, folder.path / RIG)
            record["identities"] = self.sharing.last_id
        folder.write_record(record)
