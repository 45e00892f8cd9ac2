"""All that is done with a picture while it is at hand, and all that is remembered from one to the next."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from passerby.carry.carrier import Carrier
from passerby.carry.keyframes import Keyframes, Look
from passerby.io.pictures import Picture, ToneMap
from passerby.link.observer import Observer
from passerby.link.settings import Settings
from passerby.tables import Array, Detections, Frames, Parcel

Search = Callable[[Frames, Array, Look | None], Detections | None]
"""Gets the frame's row, its picture, and how to search it, if at all."""
Timer = Callable[[str], AbstractContextManager[None]]


class Seer:
    def __init__(self, settings: Settings, detect_every_s: float | None) -> None:
        self.carrier, self._carries = Carrier(settings), settings.carries
        self._tone, self._observer = ToneMap(), Observer(settings)
        self._keyframes = Keyframes(detect_every_s, settings.keyframes)

    def see(self, picture: Picture, boxes: Detections | Search | None, timer: Timer) -> list[Parcel]:
        """The frames that are now complete. `boxes` are this frame's, a way to find them, or None to go without."""
        (frame, time_s, _), carrier, observer = picture, self.carrier, self._observer
        image, found = self._tone(picture.image, time_s), boxes if isinstance(boxes, Detections) else None
        with timer("describe"):
            shift, cut = observer.move(image, carrier.people if found is None else found.likeliest())
        if callable(boxes):
            assert observer.previous is not None
            with timer("detect"):
                size = image.shape[1], image.shape[0]
                look = self._keyframes.plan(
                    time_s, observer.previous, shift, cut, carrier.people, carrier.in_doubt, size
                )
                found = boxes(Frames.one(frame, time_s, look is not None, shift, cut), image, look)
        with timer("describe"):
            detections = observer.describe(time_s, image, Detections.empty() if found is None else found)
        row = Frames.one(frame, time_s, found is not None, shift, cut)
        if isinstance(boxes, Detections) and not self._carries:
            return [(row, detections)]
        with timer("carry"):
            return carrier.take(row, image, detections)

    def lose_sight(self) -> list[Parcel]:
        """The next picture will not follow from the last, though it is of the same place."""
        self._observer.previous = None
        return self.carrier.flush()


def unseen(frames: Array, times_s: Array) -> Parcel:
    """Frames that were dropped. Tracks are filled in through them."""
    count = len(frames)
    return Frames(
        frames, times_s, np.zeros(count, bool), np.zeros((count, 2)), np.zeros(count, bool)
    ), Detections.empty()
