"""The one pass over a source's pictures, which yields its frames and boxes in parcels."""

import logging
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from passerby.carry.checkpoint import read_checkpoint, write_checkpoint
from passerby.carry.keyframes import Look
from passerby.carry.seer import Seer
from passerby.io.pictures import read_ahead
from passerby.link.settings import Settings
from passerby.pipelines.cache import Shelf
from passerby.pipelines.finder import Finder, file_stamp
from passerby.pipelines.job import Job
from passerby.tables import Array, Detections, Frames, Parcel

log = logging.getLogger("passerby")
_CHECKPOINT_S = 5.0


class Watch:
    """With a cache, a run that was broken off goes on from its last checkpoint."""

    def __init__(self, job: Job, finder: Finder, settings: Settings, cache: Path | None) -> None:
        assert job.source.footage is not None
        self._job, self._finder, self._footage, self._settings = job, finder, job.source.footage, settings
        recipe = finder.recipe() if cache else None
        pictures = [file_stamp(file) for file in self._footage.files], job.source.fps, float(job.start_s)
        found_by = pictures, recipe, finder.every_s, settings.keyframes
        seen_by = found_by, job.end_s, settings.method == "auto", settings.appearance, settings.look_every_s
        carried_by = (
            (settings.method, settings.carry, settings.instance, settings.boxes, settings.seed)
            if settings.carries
            else None
        )
        self._answers = Shelf(cache if recipe and job.source.detections is None else None, "boxes", found_by)
        self._seen = Shelf(cache if recipe else None, "seen", (seen_by, carried_by))
        self._known = self._known_boxes()
        self._next_known: tuple[int, Detections | None] | None = (-1, None)

    def parcels(self) -> Generator[Parcel]:
        report, stored = self._job.reporter("Tracking"), -1
        for parcel, last in self._seen.read():
            report(parcel[0].time_s[-1])
            yield parcel
            if last:
                return
            stored = int(parcel[0].frame[-1])
        try:
            yield from self._from_pictures(stored)
        finally:
            self._answers.store(last=False)

    def tidy(self) -> None:
        self._answers.remove_others()
        self._seen.remove_others()

    def _start(self, stored: int) -> tuple[Seer, int, float]:
        """A seer, and the frame and time that it saw last."""
        path, shown = self._seen.checkpoint, self._job.source.path
        if path and (restored := read_checkpoint(path, self._settings, stored, self._footage.pictures)):
            log.warning("%s: going on from %.1f s", shown, restored[2])
            return restored
        if self._seen.has_unfinished_others():
            log.warning(
                "%s: it or the settings have changed since the unfinished run, so this one starts afresh", shown
            )
        return Seer(self._settings, self._finder.every_s), -1, self._job.start_s

    def _from_pictures(self, stored: int) -> Iterator[Parcel]:
        job, given, report = self._job, self._job.source.detections, self._job.reporter("Tracking")
        (seer, last, saved_s), previous = self._start(stored), None
        with closing(read_ahead(self._footage.pictures(saved_s, job.end_s))) as pictures:
            for picture in (picture for picture in pictures if picture.frame > last):
                if picture.time_s >= saved_s + _CHECKPOINT_S:
                    # One frame is always left over, for the chunk that is marked as the last.
                    chunk = self._seen.store(last=False)
                    stored, saved_s = int(chunk[0][0].frame[-1]) if chunk else stored, picture.time_s
                    self._answers.store(last=False)
                    if self._seen.checkpoint and previous:
                        write_checkpoint(self._seen.checkpoint, seer, self._settings, previous, stored)
                    yield from chunk
                boxes = self._search if given is None else given.between(picture.frame, picture.frame)
                self._seen.add(
                    parcel for parcel in seer.see(picture, boxes, job.stopwatch) if parcel[0].frame[0] > stored
                )
                previous, last = picture, picture.frame
                report(picture.time_s)
        if job.given_end_s is None and last >= 0:
            job.source.check_detections_fit(last + 1)
        self._seen.add(parcel for parcel in seer.carrier.flush() if parcel[0].frame[0] > stored)
        yield from self._seen.store(last=True)

    def _search(self, row: Frames, image: Array, look: Look | None) -> Detections | None:
        while self._next_known and self._next_known[0] < row.frame[0]:
            self._next_known = next(self._known, None)
        if self._next_known:
            return self._next_known[1]
        found = None if look is None else self._finder.find(int(row.frame[0]), image, look)
        self._answers.add([(row, Detections.empty() if found is None else found)])
        return found

    def _known_boxes(self) -> Iterator[tuple[int, Detections | None]]:
        for (frames, detections), _ in self._answers.read():
            for frame, searched in zip(frames.frame.tolist(), frames.searched, strict=True):
                yield frame, detections.between(frame, frame) if searched else None
