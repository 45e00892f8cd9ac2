"""One live camera's tracker, which keeps up at any cost: first it runs the detector less, then it drops frames."""

import logging
import queue
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from passerby.carry.keyframes import Look
from passerby.carry.seer import Seer, unseen
from passerby.io.pictures import Picture
from passerby.io.stream import Stream
from passerby.pipelines.tracking import Tracking
from passerby.tables import Array, Detections, Frames, Parcel
from passerby.tracks import Tracks

log = logging.getLogger("passerby")
_SEARCH_WITHIN_S, _DROP_BEYOND_S, _CAUGHT_UP_S = 0.2, 0.7, 0.1
_SAY_EVERY_S = 600.0


@dataclass
class LiveCamera:
    stream: Stream
    tracking: Tracking
    delay_s: float
    clock: Callable[[], float]
    next_frame: int = 0
    on_picture: Callable[[Picture], None] | None = None
    dropped: int = 0
    late: int = 0
    """Frames that came too late for the detector to be considered."""
    search_s: float = 0.0
    """How long the detector has lately taken, at worst."""
    _dropping: bool = False
    _skipped: list[tuple[int, float]] = field(default_factory=list)
    _said_s: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._seer = Seer(self.tracking.window.settings, self.tracking.finder.every_s)

    @property
    def final_s(self) -> float:
        """All rows before this time have been given out."""
        held, pending_s = self._seer.carrier.held, self.tracking.window.oldest_pending_s
        waiting_s = [*([] if pending_s is None else [pending_s]), *([held[0].time_s] if held else [])]
        return min(waiting_s, default=self.clock() - 2 * _DROP_BEYOND_S - self.search_s)

    def step(self) -> Tracks | None:
        """Take the next frame, and give the rows that have become final. None if no frame is waiting."""
        try:
            time_s, picture, after_outage = self.stream.arrivals.get_nowait()
        except queue.Empty:
            return None
        parcels, behind_s = self._seer.lose_sight() if after_outage else [], self.clock() - time_s
        frame, self.next_frame = self.next_frame, self.next_frame + 1
        is_last = self.stream.arrivals.empty()
        # Frames that only queued up behind the detector are soon worked off.
        most_s = _DROP_BEYOND_S + min(self.search_s, self.delay_s / 3)
        self._dropping = not is_last and behind_s > (_CAUGHT_UP_S if self._dropping else most_s)
        if picture is None or self._dropping:
            self.dropped += 1
            self._skipped.append((frame, time_s))
            self._say("dropping frames")
        else:
            seen = Picture(frame, time_s, self.stream.image(picture))
            may_search = is_last or behind_s < _SEARCH_WITHIN_S
            self.late += not may_search
            if self.late > 0.25 * self.tracking.job.passed.count > 25:
                self._say("running the detector less often")
            parcels += self._seer.see(seen, self._search if may_search else None, self.tracking.job.stopwatch)
            if self.on_picture:
                self.on_picture(seen)
        return self._link(parcels)

    def overdue(self, stall_s: float) -> Tracks:
        """The rows that would be late after a stall of that length, or that a silent camera has left waiting."""
        due_s, held, window = self.clock() + stall_s - self.delay_s - 0.3, self._seer.carrier.held, self.tracking.window
        is_silent = bool(held) and held[0].time_s < due_s and self.stream.arrivals.empty()
        rows = self._link(self._seer.carrier.flush() if is_silent and held[-1].time_s < self.clock() - 1 else [])
        if window.oldest_pending_s is None or window.oldest_pending_s >= due_s:
            return rows
        return Tracks.join([rows, window.settle(due_s + self.delay_s / 4)])

    def flush(self) -> Tracks:
        return Tracks.join([self._link(self._seer.carrier.flush()), self.tracking.window.flush()])

    def _search(self, row: Frames, image: Array, look: Look | None) -> Detections | None:
        if look is None:
            return None
        began_s, found = self.clock(), self.tracking.finder.find(int(row.frame[0]), image, look)
        self.search_s = max(0.9 * self.search_s, self.clock() - began_s)
        return found

    def _link(self, parcels: list[Parcel]) -> Tracks:
        rows = [Tracks.empty()]
        for frames, detections in parcels:
            if gap := [skipped for skipped in self._skipped if skipped[0] < frames.frame[0]]:
                rows.append(self.tracking.take(*unseen(*map(np.array, zip(*gap, strict=True)))))
                del self._skipped[: len(gap)]
            rows.append(self.tracking.take(frames, detections))
        return Tracks.join(rows)

    def _say(self, remedy: str) -> None:
        if self.clock() > self._said_s.get(remedy, -np.inf) + _SAY_EVERY_S:
            self._said_s[remedy] = self.clock()
            log.warning("%s: this machine is too slow for it; %s", self.stream.name, remedy)
