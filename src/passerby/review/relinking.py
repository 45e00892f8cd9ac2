"""Linking tracks again under constraints.

Tracks are cut at their weakest points between the corrected boxes. The pieces that must be one person are joined. The
others are joined as they were, or crosswise with whoever they met there, wherever that breaks no constraint.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from passerby import boxes
from passerby.errors import InputError
from passerby.review.constraints import Constraints
from passerby.review.doubts import Doubts
from passerby.tables import Array
from passerby.tracks import DETECTED, FILLED, SceneTracks, Tracks

Piece = tuple[int, int]
"""An old id, and the number of its cuts that lie before."""
Cut = tuple[int, float]
_STUB_S, _MEETING_S, _MEETING_IOU = 0.5, 1.0, 0.15


@dataclass
class Relinking:
    tracks: Tracks
    constraints: Constraints
    rivals: Doubts = field(default_factory=Doubts.empty)
    """The links that the tracker weighed. Where it has none to offer, overlaps and gaps decide."""
    _cuts: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    _new_ids: dict[Piece, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        crossings, partings = self._cut_for_joins(), []
        anchored = sorted(
            (row for rows in self.constraints.people for row in rows), key=lambda row: (self._id(row), self.time_s[row])
        )
        for one, other in itertools.pairwise(anchored):
            if self._piece_at(one) == self._piece_at(other) and self.time_s[one] < self.time_s[other]:
                partings.append(self._parting(self._id(one), self.time_s[one], self.time_s[other]))
                self._cut(*partings[-1][0])
        groups = self._grouped(crossings)
        needed = [(cut, other) for cut, other in partings if other and not groups.connected(*self._sides(cut))]
        for crossing in needed:
            self._cut(*crossing[1])
            crossings.append(crossing)
        self._number(self._grouped(crossings))

    @cached_property
    def time_s(self) -> Array:
        return self.tracks.scene_time_s if isinstance(self.tracks, SceneTracks) else self.tracks.time_s

    def ids(self, old: Array, time_s: Array) -> Array:
        """The new id of each old one at that time; 0 for a stub that was left over."""
        new = old.copy()
        for track in {track for track, _ in self._new_ids}:
            rows, cuts = np.flatnonzero(old == track), self._cuts[track]
            new[rows] = np.array([self._new_ids[track, n] for n in range(len(cuts) + 1)])[
                np.searchsorted(cuts, time_s[rows], "right")
            ]
        return new

    def rows(self) -> Tracks:
        """In the order that they had, and by id within a frame. A gap is no longer filled where it was cut."""
        tracks, ids = self.tracks, self.ids(self.tracks.id, self.time_s)
        for track, cuts in self._cuts.items():
            own = self._rows[track]
            seen_s = self.time_s[own[tracks.origin[own] != FILLED]]
            for at_s in cuts:
                if len({self._new_ids[side] for side in self._sides((track, at_s))}) > 1:
                    from_s, to_s = (
                        seen_s[seen_s < at_s].max(initial=-np.inf),
                        seen_s[seen_s >= at_s].min(initial=np.inf),
                    )
                    ids[own[(self.time_s[own] > from_s) & (self.time_s[own] < to_s)]] = 0
        pinned = np.isin(np.arange(len(ids)), [row for rows in self.constraints.people for row in rows])
        ids[pinned] = self.ids(tracks.id[pinned], self.time_s[pinned])
        order = np.lexsort((~pinned, ids, self._moment))
        first = (np.diff(self._moment[order], prepend=-1) != 0) | (np.diff(ids[order], prepend=-1) != 0)
        return replace(tracks, id=ids)[order[first & (ids[order] > 0)]]

    def names(self, place: str) -> dict[int, str]:
        names: dict[int, str] = {}
        for row, name in self.constraints.names.items():
            if names.setdefault(person := self._new_ids[self._piece_at(row)], name) != name:
                raise InputError(
                    f"{place}: one person is named both '{names[person]}' and '{name}'; remove a name, or cut the track"
                )
        return names

    @cached_property
    def _moment(self) -> Array:
        """A number for each frame of each view, rising down the table."""
        tracks = self.tracks
        view = np.cumsum(tracks.view != np.roll(tracks.view, 1)) if isinstance(tracks, SceneTracks) else 0
        return view * (tracks.frame.max(initial=0) + 1) + tracks.frame

    @cached_property
    def _rows(self) -> dict[int, Array]:
        order = np.lexsort((self.time_s, self.tracks.id))
        ids, first = np.unique(self.tracks.id[order], return_index=True)
        return dict(zip(ids.tolist(), np.split(order, first[1:]), strict=False))

    def _id(self, row: int) -> int:
        return int(self.tracks.id[row])

    def _piece_at(self, row: int) -> Piece:
        return self._sides((self._id(row), self.time_s[row]))[1]

    def _sides(self, cut: Cut) -> tuple[Piece, Piece]:
        track, at_s = cut
        before, after = (int(np.searchsorted(self._cuts[track], at_s, side)) for side in ("left", "right"))
        return (track, before), (track, after)

    def _piece_rows(self, piece: Piece) -> Array:
        own = self._rows[piece[0]]
        return own[np.searchsorted(self._cuts[piece[0]], self.time_s[own], "right") == piece[1]]

    def _cut(self, track: int, at_s: float) -> None:
        self._cuts[track] = sorted({*self._cuts[track], float(at_s)})

    def _cut_for_joins(self) -> list[tuple[Cut, Cut]]:
        """Two tracks that must be one person, yet coexist, change places at some moment between the two boxes."""
        crossings = []
        for pair in (pair for rows in self.constraints.people for pair in itertools.combinations(rows, 2)):
            one, other = sorted(pair, key=lambda row: self.time_s[row])
            pieces = self._piece_at(one), self._piece_at(other)
            early, late = (self._moment[self._piece_rows(piece)] for piece in pieces)
            if pieces[0][0] != pieces[1][0] and np.intersect1d(early, late).size:
                tracks, span_s = [pieces[0][0], pieces[1][0]], self.time_s[[one, other]]
                fits = (self.rivals.ids == tracks).all(axis=1) & self._within(span_s)
                if (crossing := self._cheapest(fits)) is None:
                    at_s = self._weakest(tracks, span_s[0], span_s[1])
                    crossing = (tracks[0], at_s), (tracks[1], at_s)
                crossings.append(crossing)
                for cut in crossing:
                    self._cut(*cut)
        return crossings

    def _within(self, span_s: Array) -> Array:
        return (self.rivals.times_s[:, 0] >= span_s[0] - 1e-6) & (self.rivals.times_s[:, 1] <= span_s[1] + 1e-6)

    def _cheapest(self, fits: Array) -> tuple[Cut, Cut] | None:
        """The cuts that the best of those rivals needs: after its first box, and before its second."""
        if not fits.any():
            return None
        best = np.flatnonzero(fits)[np.argmin(self.rivals.margin[fits])]
        (early, late), (from_s, to_s) = self.rivals.ids[best].tolist(), self.rivals.times_s[best]
        return (early, self._weakest([early], from_s, to_s)), (late, self._weakest([late], from_s, to_s))

    def _parting(self, track: int, from_s: float, to_s: float) -> tuple[Cut, Cut | None]:
        """Where to cut a track between those times, and the track that it may change places with there."""
        if cuts := self._cheapest((self.rivals.ids == track).any(axis=1) & self._within(np.array([from_s, to_s]))):
            own, other = cuts if cuts[0][0] == track else cuts[::-1]
            return own, None if other[0] == track else other
        cut = track, self._weakest([track], from_s, to_s)
        return cut, (partner, cut[1]) if (partner := self._met_at(cut)) else None

    def _overlaps(self, rows: Array, others: Array) -> tuple[Array, Array, Array]:
        rows, others, corners = np.sort(rows), np.sort(others), self.tracks.corners
        one, other, iou = boxes.overlaps(self._moment[rows], corners[rows], self._moment[others], corners[others], 0.0)
        return rows[one], others[other], iou

    def _weakest(self, tracks: list[int], from_s: float, to_s: float) -> float:
        """The time after `from_s`, up to `to_s`, at which the first track was longest unseen or most overlapped."""
        own = np.concatenate([self._rows[track] for track in tracks])
        others = np.flatnonzero(self.tracks.id != tracks[0]) if len(tracks) == 1 else self._rows[tracks[1]]
        weakness = np.zeros(len(self.tracks))
        rows, _, iou = self._overlaps(self._rows[tracks[0]], others)
        np.maximum.at(weakness, rows, iou)
        for track in tracks:
            seen = self._rows[track][self.tracks.origin[self._rows[track]] == DETECTED]
            unseen_s = np.diff(self.time_s[seen], prepend=-np.inf)
            weakness[seen] += np.minimum(unseen_s, 2) / 2
        own = own[(self.time_s[own] > from_s) & (self.time_s[own] <= to_s)]
        return float(self.time_s[own[np.argmax(weakness[own])]]) if len(own) else float(to_s)

    def _met_at(self, cut: Cut) -> int | None:
        near = np.flatnonzero(np.abs(self.time_s - cut[1]) < _MEETING_S)
        _, others, iou = self._overlaps(near[self.tracks.id[near] == cut[0]], near[self.tracks.id[near] != cut[0]])
        return self._id(others[np.argmax(iou)]) if iou.max(initial=0) > _MEETING_IOU else None

    def _grouped(self, crossings: list[tuple[Cut, Cut]]) -> DisjointSet:
        people = [[self._piece_at(row) for row in rows] for rows in self.constraints.people]
        groups = DisjointSet((track, n) for track, cuts in self._cuts.items() for n in range(len(cuts) + 1))
        for pieces in people:
            for piece in pieces:
                groups.merge(pieces[0], piece)

        def join(one: Piece, other: Piece) -> None:
            sides = groups.subset(one), groups.subset(other)
            apart = [(people[a][0], people[b][0]) for pair in self.constraints.apart for a, b in (pair, pair[::-1])]
            moments = [self._moment[np.concatenate([self._piece_rows(piece) for piece in side])] for side in sides]
            if not any(a in sides[0] and b in sides[1] for a, b in apart) and not np.intersect1d(*moments).size:
                groups.merge(one, other)

        for one, other in crossings:
            for past, future in ((one, other), (other, one)):
                if self._meet(self._sides(past)[0], self._sides(future)[1]):
                    join(self._sides(past)[0], self._sides(future)[1])
        for track, cuts in self._cuts.items():
            for number in range(len(cuts)):
                join((track, number), (track, number + 1))
        return groups

    def _meet(self, past: Piece, future: Piece) -> bool:
        """Whether one piece ends about where the other begins."""
        early, late = self._piece_rows(past)[-1:], self._piece_rows(future)[:1]
        if not len(early) or not len(late):
            return False
        apart = np.linalg.norm(boxes.feet(self.tracks.corners[early]) - boxes.feet(self.tracks.corners[late]))
        is_near = apart < self.tracks.height[early[0]] * (0.5 + self.time_s[late[0]] - self.time_s[early[0]])
        return bool(is_near or isinstance(self.tracks, SceneTracks))

    def _number(self, groups: DisjointSet) -> None:
        """A group keeps the id that it began with, unless an earlier group has it."""
        spare, used = itertools.count(int(self.tracks.id.max(initial=0)) + 1), set()
        pinned = {self._piece_at(row) for rows in self.constraints.people for row in rows}
        rows = {piece: self._piece_rows(piece) for piece in groups}
        begins_s = {piece: self.time_s[own].min(initial=np.inf) for piece, own in rows.items()}
        for pieces in sorted(groups.subsets(), key=lambda pieces: min((begins_s[piece], piece) for piece in pieces)):
            times_s = self.time_s[np.concatenate([rows[piece] for piece in pieces])]
            track, _ = min(pieces, key=lambda piece: (begins_s[piece], piece))
            is_stub = not len(times_s) or (
                np.ptp(times_s) < _STUB_S and not pieces & pinned and bool(self._cuts[track])
            )
            new = 0 if is_stub else next(spare) if track in used else track
            used.add(new)
            self._new_ids |= dict.fromkeys(pieces, new)
