"""Following one target in a user's own loop."""

from collections.abc import Mapping, Sequence

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.io.pictures import ToneMap, check_picture
from passerby.limits import MAX_COORDINATE_PX
from passerby.single.settings import FollowMethod, FollowSettings
from passerby.single.target import Sighting, TargetTracker, within_picture
from passerby.tables import Array
from passerby.tracks import FILLED, FOLLOWED, Followed

Box = str | Sequence[float]
"""x, y, width and height, in pixels from 0."""
_ASSUMED_FRAME_S = 1 / 30


class Follower:
    """Has the `init` and `update` of OpenCV's trackers. Pictures may be grey, RGB or BGR, of any depth.

    After each call `box` is the best guess as x, y, width and height with decimals, and `confidence` is from 0 to 1.
    """

    def __init__(
        self, method: FollowMethod = "auto", *, seed: int = 0, settings: Mapping[str, object] | None = None
    ) -> None:
        self._settings = FollowSettings().changed({"method": method, "seed": seed, **(settings or {})})
        self._tracker: TargetTracker | None = None
        self._tone, self._frames = ToneMap(), 0
        self.box, self.confidence = (0.0, 0.0, 0.0, 0.0), 0.0

    def init(self, frame: Array, box: Box) -> None:
        """Begin, or begin again, with the target in this box."""
        check_picture("the first frame", frame)
        tone = ToneMap()
        self._tracker, sighting = start_following(tone(frame, 0.0), box, self._settings)
        self._tone, self._frames = tone, 1
        self._note(sighting)

    def update(self, frame: Array) -> tuple[bool, tuple[int, ...]]:
        """Whether the target is in sight, and the best guess of its box in whole pixels."""
        if self._tracker is None:
            raise InputError("the follower has no target yet; call init(frame, box) first")
        check_picture(f"frame {self._frames}", frame)
        sighting = self._tracker.update(self._tone(frame, self._frames * _ASSUMED_FRAME_S))
        self._frames += 1
        self._note(sighting)
        return not sighting.lost, tuple(map(round, self.box))

    def _note(self, sighting: Sighting) -> None:
        (x, y), (width, height) = (sighting.centre - sighting.size / 2).tolist(), sighting.size.tolist()
        self.box, self.confidence = (x, y, width, height), sighting.confidence


def start_following(image: Array, box: Box, settings: FollowSettings) -> tuple[TargetTracker, Sighting]:
    """A tracker of the chosen method, and the given box as its first sighting."""
    centre, size = checked_box(box, image.shape[1::-1])
    return new_tracker(image, *within_picture(centre, size, image), settings), Sighting(centre, size, 1.0, False)


def new_tracker(image: Array, centre: Array, size: Array, settings: FollowSettings) -> TargetTracker:
    if settings.method == "auto":
        from passerby.single.auto import FilterTracker

        return FilterTracker(image, centre, size, settings)
    if settings.method == "constellation":
        from passerby.single.constellation import ConstellationTracker

        return ConstellationTracker(image, centre, size, settings)
    from passerby.single.covariance import CovarianceTracker

    return CovarianceTracker(image, centre, size, settings)


def followed_table(seen: Sequence[tuple[int, float, int, Sighting]]) -> Followed:
    """From each row's frame, time, id and sighting."""
    rows = [
        (frame, time_s, identity, *one.centre, *one.size, one.confidence, one.lost)
        for frame, time_s, identity, one in seen
    ]
    table = np.array(rows, float).reshape(-1, 9)
    (frame, identity), lost = table[:, [0, 2]].T.astype(np.int64), table[:, 8] > 0
    corners, label = boxes.from_centre_and_size(table[:, 3:5], table[:, 5:7]), np.full(len(seen), "target")
    return Followed(frame, table[:, 1], identity, corners, table[:, 7], label, np.where(lost, FILLED, FOLLOWED), lost)


def checked_box(box: Box, bounds: Sequence[int]) -> tuple[Array, Array]:
    """Its centre and size. `bounds` are the picture's width and height."""
    try:
        values = np.array(
            box.strip("()[] ").replace(",", " ").replace(";", " ").split() if isinstance(box, str) else box, float
        )
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (4,) or not (np.abs(values) <= MAX_COORDINATE_PX).all():
        raise InputError(f"--box {box}: is not a box; give X,Y,WIDTH,HEIGHT in pixels")
    corner, size = values[:2], values[2:]
    if (size <= 0).any():
        raise InputError(f"--box {box}: has no area; give a width and a height above 0")
    if (corner + size <= 0).any() or (corner >= bounds).any():
        raise InputError(f"--box {box}: lies outside the picture, which is {bounds[0]}×{bounds[1]}; check X and Y")
    return corner + size / 2, size
