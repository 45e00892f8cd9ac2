"""The one notion of people who move together (Wang, 3.7 and §4.6)."""

import math
from dataclasses import dataclass

import numpy as np

from passerby import boxes
from passerby.compiled import kernel
from passerby.link.chains import Chains
from passerby.tables import Array, Table


def cosines(one: Array, other: Array) -> Array:
    return (one * other).sum(axis=1) / (np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1) + 1e-9)


@dataclass(frozen=True, eq=False)
class Together(Table):
    """Two chains over the frames that they share. Distances are between the feet, in the taller one's heights."""

    one: Array
    other: Array
    seconds: Array
    mean_distance: Array
    most_distance: Array
    own_move: Array
    other_move: Array

    def move_alike(self, least_s: float, widest_angle: float) -> Array:
        alike = cosines(self.own_move, self.other_move) >= math.cos(widest_angle)
        return (self.seconds > least_s) & (self.mean_distance < 1) & alike


@dataclass(frozen=True)
class Walks:
    """Rows are in order of tick, and then from left to right."""

    chains: Chains
    tick: Array
    time_s: Array
    feet: Array
    steady_feet: Array
    """With the camera's movement taken out."""
    height: Array

    def neighbours(self) -> Array:
        """(n, 2): the chains that ever come within about a height of each other, both ways round."""
        chains, rows = self.chains, np.sort(self.chains.linked_rows())
        around = boxes.from_centre_and_size(self.feet[rows], 1.2 * self.height[rows, None])
        one, other, _ = boxes.overlaps(self.tick[rows], around, self.tick[rows], around, 0.0)
        codes = np.unique((chains.of_row[rows[one]] * len(chains) + chains.of_row[rows[other]])[one != other])
        return np.column_stack(np.divmod(codes, max(len(chains), 1)))

    def together(self, pairs: Array, from_s: Array, to_s: Array) -> Together:
        """Each pair, within the span of time that is given for its first chain."""
        along = (column[self.chains.order] for column in (self.time_s, self.steady_feet, self.height))
        found = _compare(pairs, from_s, to_s, self.chains.bounds, *along)
        return Together(pairs[:, 0], pairs[:, 1], found[:, 0], found[:, 1], found[:, 2], found[:, 3:5], found[:, 5:])


@kernel
def _compare(
    pairs: Array, from_s: Array, to_s: Array, bounds: Array, time_s: Array, feet: Array, height: Array
) -> Array:
    found = np.zeros((len(pairs), 7))
    for n in range(len(pairs)):
        one, other = pairs[n, 0], pairs[n, 1]
        b, shared, first_a, first_b = bounds[other], 0, 0, 0
        for a in range(bounds[one], bounds[one + 1]):
            while b < bounds[other + 1] - 1 and time_s[b] < time_s[a]:
                b += 1
            if time_s[b] == time_s[a] and from_s[one] <= time_s[a] <= to_s[one]:
                if shared == 0:
                    first_a, first_b = a, b
                shared += 1
                taller = max(height[a], height[b])
                distance = math.hypot(feet[a, 0] - feet[b, 0], feet[a, 1] - feet[b, 1]) / taller
                found[n, 0], found[n, 2] = time_s[a] - time_s[first_a], max(found[n, 2], distance)
                found[n, 1] += (distance - found[n, 1]) / shared
                for axis in range(2):
                    found[n, 3 + axis] = (feet[a, axis] - feet[first_a, axis]) / taller
                    found[n, 5 + axis] = (feet[b, axis] - feet[first_b, axis]) / taller
    return found
