"""Corrections as constraints on the rows of a table: who must be one person, and who must not."""

import itertools
from dataclasses import dataclass
from typing import Self

from scipy.cluster.hierarchy import DisjointSet

from passerby import boxes
from passerby.errors import InputError
from passerby.review.corrections import Anchor, Corrections
from passerby.tracks import Tracks


@dataclass(frozen=True)
class Constraints:
    people: list[list[int]]
    """The rows that are each one person."""
    apart: list[tuple[int, int]]
    """Places in `people`."""
    names: dict[int, str]
    """By row."""
    notes: list[str]

    @classmethod
    def of(cls, corrections: Corrections, tracks: Tracks) -> Self:
        """Contradictions are refused by name."""
        place, pairs = corrections.place, {"same": corrections.same, "different": corrections.different}
        anchors = [*itertools.chain(*corrections.same, *corrections.different), *(at for at, _ in corrections.names)]
        found = {anchor: anchor.find(tracks) for anchor in anchors}
        row_of = {anchor: row for anchor, row in found.items() if row is not None}
        if found and not row_of:
            raise InputError(f"{place}: points at no tracked person; check that it belongs to this source")
        notes = [
            f"{place}: {anchor} is nobody who was tracked, and is left out" for anchor in found if anchor not in row_of
        ]
        same, different = (
            {n: (row_of[a], row_of[b]) for n, (a, b) in enumerate(pairs[kind], 1) if a in row_of and b in row_of}
            for kind in pairs
        )
        sets = DisjointSet(row_of.values())
        for one, other in same.values():
            sets.merge(one, other)

        def joined_by(row: int) -> str:
            return ", ".join(f"same {n}" for n, pair in same.items() if sets.connected(row, pair[0])) or "one box"

        for number, (one, other) in different.items():
            if sets.connected(one, other):
                first, second = corrections.different[number - 1]
                raise InputError(
                    f"{place}: different {number} contradicts {joined_by(one)}, about {first} and {second}; remove one"
                )
        people = [sorted(rows) for rows in sets.subsets()]
        for one, other in (pair for rows in people for pair in itertools.combinations(rows, 2)):
            first, second = Anchor.at(tracks, one), Anchor.at(tracks, other)
            # Two boxes on one person are a duplicate, which the join removes.
            if first[::2] == second[::2] and boxes.iou(tracks.corners[[one]], tracks.corners[[other]])[0] < 0.3:
                raise InputError(
                    f"{place}: {joined_by(one)} would put one person in two places, {first} and {second}; remove one"
                )
        person = {row: number for number, rows in enumerate(people) for row in rows}
        names = {row_of[anchor]: name for anchor, name in corrections.names if anchor in row_of}
        return cls(people, [(person[one], person[other]) for one, other in different.values()], names, notes)
