"""The one pass over a source's pictures, which yields its frames and boxes in parcels."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field

from passerby.io.pictures import Picture, ToneMap, read_ahead
from passerby.io.sources import Source
from passerby.link.observer import Observer
from passerby.motion.camera import reduce
from passerby.pipelines.cache import Cache, Chunk
from passerby.pipelines.finder import Finder
from passerby.pipelines.stopwatch import Stopwatch
from passerby.tables import Detections, Frames

Parcel = tuple[Frames, Detections]
_CHUNK_FRAMES, _CHUNK_WORK_S = 250, 20.0


@dataclass
class Watch:
    source: Source
    finder: Finder
    observer: Observer
    cache: Cache | None
    stopwatch: Stopwatch
    on_frame: Callable[[float], None]
    _tone: ToneMap = field(default_factory=ToneMap)
    _last_frame: int = -1
    _last_s: float = -math.inf
    _seen: list[Parcel] = field(default_factory=list)

    def parcels(self, start_s: float, end_s: float) -> Iterator[Parcel]:
        """First what the cache holds, and then the rest from the pictures."""
        for chunk in self.cache.read() if self.cache else ():
            if len(frames := chunk.frames[chunk.frames.time_s < end_s]):
                self.on_frame(frames.time_s[-1])
                yield frames, chunk.detections.between(0, frames.frame[-1])
            if len(frames) < len(chunk.frames) or chunk.state["ended"]:
                return
            self._last_frame, self._last_s = int(frames.frame[-1]), float(frames.time_s[-1])
            self._tone, self.observer.looked_at_s = ToneMap(**chunk.state["tone"]), chunk.state["looked_at_s"]
        try:
            yield from self._decode(max(start_s, self._last_s), end_s)
        except BaseException:
            self._close_chunk(ended=False)  # the detector's work so far is worth keeping
            raise

    def _decode(self, start_s: float, end_s: float) -> Iterator[Parcel]:
        assert self.source.footage is not None
        known = self.cache.boxes_with_other_looks() if self.cache else iter(())
        began = time.monotonic()
        with closing(read_ahead(self.source.footage.pictures(start_s, end_s))) as pictures:
            for picture in pictures:
                if picture.frame <= self._last_frame:
                    self.observer.previous = reduce(self._tone(picture.image, None))
                    continue
                if len(self._seen) >= _CHUNK_FRAMES or time.monotonic() - began > _CHUNK_WORK_S:
                    yield from self._close_chunk(ended=False)
                    began = time.monotonic()
                self._see(picture, known)
        if (ended := end_s == math.inf) and self._last_frame >= 0:
            self.source.check_detections_fit(self._last_frame + 1)
        yield from self._close_chunk(ended)

    def _see(self, picture: Picture, known: Iterator[tuple[int, Detections | None]]) -> None:
        frame, time_s = picture.frame, picture.time_s
        tone = ToneMap(**asdict(self._tone))  # the state moves on only once the frame is done
        image = tone(picture.image, time_s)
        with self.stopwatch("detect"):
            found = next((boxes for number, boxes in known if number == frame), False)
            boxes = self.finder.find(frame, time_s, self._last_s, image) if isinstance(found, bool) else found
        with self.stopwatch("describe"):
            self._seen.append(self.observer.see(frame, time_s, image, boxes))
        self._tone, self._last_frame, self._last_s = tone, frame, time_s
        self.on_frame(time_s)

    def _close_chunk(self, ended: bool) -> list[Parcel]:
        seen, self._seen = self._seen, []
        if not seen:
            return []
        frames, detections = Frames.join([one for one, _ in seen]), Detections.join([boxes for _, boxes in seen])
        if self.cache:
            state = {"ended": ended, "tone": asdict(self._tone), "looked_at_s": self.observer.looked_at_s}
            self.cache.write(Chunk(frames, detections, state))
        return [(frames, detections)]
