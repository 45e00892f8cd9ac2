"""The one pass over a source's pictures, which yields its frames and boxes in parcels."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from passerby.carry.carrier import Carrier
from passerby.carry.keyframes import Keyframes
from passerby.io.pictures import Picture, ToneMap, read_ahead
from passerby.link.observer import Observer
from passerby.link.settings import Settings
from passerby.pipelines.cache import Parcel, Shelf
from passerby.pipelines.finder import Finder, file_stamp
from passerby.pipelines.job import Job
from passerby.tables import Array, Detections, Frames


class Watch:
    """A run that was broken off goes through its pictures again, but does not ask the detector twice."""

    def __init__(self, job: Job, finder: Finder, settings: Settings, cache: Path | None) -> None:
        assert job.source.footage is not None
        self._job, self._finder, self._footage = job, finder, job.source.footage
        self._tone, self._observer, self._carrier = ToneMap(), Observer(settings), Carrier(settings)
        self._keyframes, self._carries = Keyframes(finder.every_s, settings.keyframes), settings.carries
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
        report, done = self._job.reporter("Tracking"), -1
        for parcel, last in self._seen.read():
            report(parcel[0].time_s[-1])
            yield parcel
            if last:
                return
            done = parcel[0].frame[-1]
        try:
            for frames, detections in self._all_frames():
                if frames.frame[0] > done:
                    yield from self._seen.add((frames, detections))
        finally:
            self._answers.store(last=False)
        yield from self._seen.store(last=True)

    def tidy(self) -> None:
        self._answers.remove_others()
        self._seen.remove_others()

    def _all_frames(self) -> Iterator[Parcel]:
        job, report, last = self._job, self._job.reporter("Tracking"), -1
        with closing(read_ahead(self._footage.pictures(job.start_s, job.end_s))) as pictures:
            for picture in pictures:
                yield from self._see(picture)
                report(picture.time_s)
                last = picture.frame
        if job.given_end_s is None and last >= 0:
            job.source.check_detections_fit(last + 1)
        yield from self._carrier.flush()

    def _see(self, picture: Picture) -> list[Parcel]:
        (frame, time_s, _), stopwatch, given = picture, self._job.stopwatch, self._job.source.detections
        image = self._tone(picture.image, time_s)
        found = None if given is None else given.between(frame, frame)
        with stopwatch("describe"):
            shift, cut = self._observer.move(image, self._carrier.people if found is None else found.likeliest())
        if given is None:
            with stopwatch("detect"):
                found = self._detect(frame, time_s, image, shift, cut)
        with stopwatch("describe"):
            detections = self._observer.describe(time_s, image, Detections.empty() if found is None else found)
        row = Frames.one(frame, time_s, found is not None, shift, cut)
        if given is not None and not self._carries:
            return [(row, detections)]
        with stopwatch("carry"):
            return self._carrier.take(row, image, detections)

    def _detect(self, frame: int, time_s: float, image: Array, shift: Array, cut: bool) -> Detections | None:
        assert self._observer.previous is not None
        carrier = self._carrier
        look = self._keyframes.plan(
            time_s, self._observer.previous, shift, cut, carrier.people, carrier.in_doubt, self._footage.size
        )
        while self._next_known and self._next_known[0] < frame:
            self._next_known = next(self._known, None)
        if self._next_known:
            return self._next_known[1]
        found = None if look is None else self._finder.find(frame, image, look)
        self._answers.add(
            (Frames.one(frame, time_s, found is not None, shift, cut), Detections.empty() if found is None else found)
        )
        return found

    def _known_boxes(self) -> Iterator[tuple[int, Detections | None]]:
        for (frames, detections), _ in self._answers.read():
            for frame, searched in zip(frames.frame.tolist(), frames.searched, strict=True):
                yield frame, detections.between(frame, frame) if searched else None
