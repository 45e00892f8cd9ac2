"""The default method: a correlation filter for precision, colours for deformation, and a search for a lost target."""

from typing import NamedTuple

import numpy as np

from passerby.appearance.cells import CELL_PX
from passerby.appearance.view import View
from passerby.single.correlation import CorrelationFilter, peak_of
from passerby.single.palette import Palette
from passerby.single.settings import FollowSettings
from passerby.single.sizing import SizeFilter
from passerby.single.target import Sighting, size_of, within_picture
from passerby.tables import Array

_USUAL_RATE = 0.03
_VELOCITY_RATE = 0.4
_FIRST_FLATTERY = 0.75
"""The second frame is more like the first than later ones will be, so its response counts for this share."""
_COASTING = 0.95
_MOST_LENIENCY = 1.3
_LOOKS_WHILE_LOST = 3
_GOLDEN_ANGLE = 2.39996


class _Match(NamedTuple):
    centre: Array
    shape: float
    colour: float


class FilterTracker:
    def __init__(self, image: Array, centre: Array, size: Array, settings: FollowSettings) -> None:
        self._settings, self._learns = settings.auto, settings.learn
        self._centre, self._size, self._velocity = centre, size, np.zeros(2)
        auto = settings.auto
        steps = np.array([[auto.size_step] * 2, [auto.aspect_step, -auto.aspect_step]])
        self._sizers = [SizeFilter(size, step, auto.size_rate) for step in steps if step.any()]
        for sizer in self._sizers:
            sizer.resized(image, centre, size, learn=True)
        view = self._view(image, centre)
        self._palette = Palette(view, centre, size)
        self._filter = CorrelationFilter(view.image, size / view.step, auto)
        self._usual: Array | None = None
        self._leniency = 1.0  # grows in doubt, so that a lasting change of looks is accepted in the end
        self._frames = self._lost_frames = self._looks = 0
        offsets = (np.arange(auto.window_cells) - auto.window_cells // 2) * auto.window_sizes / auto.window_cells
        self._nearness = np.exp(-auto.nearness * (offsets[:, None] ** 2 + offsets**2))

    def update(self, image: Array) -> Sighting:
        settings = self._settings
        match = self._match(image, self._centre + self._velocity)
        if self._usual is None:
            self._usual = np.array(match[1:]) * (_FIRST_FLATTERY, 1) + 1e-6
        if self._confidence(match) < settings.doubt_below:
            match = self._looked_further(image, match)
        confidence, plausibility = self._confidence(match), self._plausibility(match)
        lost = plausibility < (settings.found_above if self._lost_frames else settings.lost_below)
        if lost:
            self._velocity *= _COASTING
            coasted = within_picture(self._centre + self._velocity, self._size, image)[0]
            self._centre = match.centre if plausibility > settings.guess_above else coasted
            self._lost_frames += 1
        else:
            if not self._lost_frames:
                self._velocity += _VELOCITY_RATE * (match.centre - self._centre - self._velocity)
            self._centre, self._lost_frames, self._looks = match.centre, 0, 0
        if confidence >= settings.doubt_below and not lost:
            self._adapt(image, match)
        else:
            self._leniency = min(self._leniency + settings.leniency_step, _MOST_LENIENCY)
        return Sighting(self._centre, self._size, min(confidence, 1.0), lost)

    def restart(self, centre: Array, size: Array) -> None:
        """Put the target there, keeping what was learned."""
        self._centre, self._size, self._velocity, self._lost_frames = centre, size, np.zeros(2), 0

    def _view(self, image: Array, centre: Array) -> View:
        pixels = self._settings.window_cells * CELL_PX
        # A thin target gets a window that is somewhat long too.
        extent = self._settings.window_sizes * size_of(self._size) * (self._size / size_of(self._size)) ** 0.3
        return View.of(image, centre, extent, (pixels, pixels))

    def _match(self, image: Array, around: Array) -> _Match:
        view, share = self._view(image, around), self._settings.colour_share
        shape = self._filter.respond(view.image)
        colour = self._palette.respond(view, self._size, len(shape))
        shift = peak_of(((1 - share) * shape + share * colour) * self._nearness)
        column, row = (np.round(shift).astype(int) + len(shape) // 2).clip(0, len(shape) - 1)
        centre = within_picture(around + shift * CELL_PX * view.step, self._size, image)[0]
        return _Match(
            centre,
            float(shape[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max()),
            float(colour[row, column]),
        )

    def _confidence(self, match: _Match) -> float:
        """The match against the recent ones, as the thesis's update queue judges it (Wang, 2.14)."""
        assert self._usual is not None
        shape, colour = np.clip(np.array(match[1:]) / self._usual, 0, (1.5, 1.1))
        return float(shape**self._settings.shape_power * colour**self._settings.colour_power * self._leniency)

    def _looked_further(self, image: Array, match: _Match) -> _Match:
        """Look along a spiral that widens while the target stays lost, and then squarely at the best find."""
        if not self._settings.search:
            return match
        matches, reach = [match], self._settings.window_sizes * size_of(self._size)
        most = min(6 + 2 * self._lost_frames, max(int(20 * image.shape[0] * image.shape[1] / reach**2), 6))
        for _ in range(_LOOKS_WHILE_LOST):
            turn, self._looks = self._looks, self._looks + 1
            radius = 0.2 * reach * np.sqrt(turn * 0.618034 % 1 * most + 1)
            around = self._centre + radius * np.array(
                [np.cos(turn * _GOLDEN_ANGLE * 1.7), np.sin(turn * _GOLDEN_ANGLE * 1.7)]
            )
            matches.append(self._match(image, within_picture(around, self._size, image)[0]))
        again = self._match(image, max(matches, key=self._plausibility).centre)
        return max((match, again), key=self._plausibility)

    def _plausibility(self, match: _Match) -> float:
        """The confidence, less for a place that the target could hardly have reached."""
        sizes = float(np.linalg.norm(match.centre - self._centre - self._velocity)) / size_of(self._size)
        return self._confidence(match) - self._settings.jump_cost * min(sizes / (1 + 0.1 * self._lost_frames), 1.5)

    def _adapt(self, image: Array, match: _Match) -> None:
        assert self._usual is not None
        self._frames += 1
        self._usual += max(_USUAL_RATE, 1 / (self._frames + 2)) * (np.array(match[1:]) + 1e-6 - self._usual)
        self._leniency += 2 * _USUAL_RATE * (1 - self._leniency)
        sizer = self._sizers[self._frames % len(self._sizers)]
        self._size = within_picture(self._centre, sizer.resized(image, self._centre, self._size, self._learns), image)[
            1
        ]
        if self._learns:
            view = self._view(image, self._centre)
            self._filter.learn(view.image, self._size / view.step)
            self._palette.learn(view, self._centre, self._size, self._settings.colour_rate)
