"""The problem that all solvers share (Wang, 4.9): which tracklets are real, and which follows which.

    maximise  Σ real·f_i + Σ entry·f_en + Σ exit·f_ex + Σ gain·f_ij + Σ reward·x_a·x_b
    such that f_en + Σ_j f_ji = f_i = f_ex + Σ_j f_ij, and every f is 0 or 1

The entry and exit flows follow from the rest, so a solution is the vector x: each f_i, and then each f_ij.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from passerby.tables import Array


@dataclass(frozen=True)
class LinkProblem:
    real: Array
    """Each tracklet's log odds of being a person."""
    entry: Array
    exit: Array
    early: Array
    """Link k would put tracklet late[k] right after early[k]. Links never run in a circle."""
    late: Array
    gain: Array
    social: Array = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """(terms, 2): places in x. The first is a link's; the second is another link's (4.21) or a tracklet's (4.22)."""
    reward: Array = field(default_factory=lambda: np.empty(0))
    """Never negative."""

    @property
    def count(self) -> int:
        return len(self.real)

    @cached_property
    def linear(self) -> Array:
        """What each element of x adds by itself. A link saves an exit and an entry."""
        return np.concatenate(
            [self.real + self.entry + self.exit, self.gain - self.exit[self.early] - self.entry[self.late]]
        )

    def flow_limits(self) -> sparse.csr_array:
        """The matrix A of the flow constraints (4.4), as A·x ≤ 0."""
        own, links = -sparse.eye_array(self.count), np.arange(len(self.early))
        shape = self.count, len(links)
        ends = [sparse.csr_array((np.ones(len(links)), (end, links)), shape=shape) for end in (self.early, self.late)]
        return sparse.block_array([[own, ends[0]], [own, ends[1]]], format="csr")

    def value(self, x: Array) -> float:
        return float(self.linear @ x + self.reward @ (x[self.social[:, 0]] * x[self.social[:, 1]]))

    def worth(self, x: Array) -> Array:
        """What each element adds, with the others as they are in x."""
        return self.linear + np.bincount(
            self.social.ravel(), (self.reward[:, None] * x[self.social[:, ::-1]]).ravel(), len(x)
        )

    def completed(self, links: Array) -> Array:
        """The best x with just these links, which share no end."""
        x = np.zeros(len(self.linear), bool)
        x[self.count + links] = True
        x[: self.count] = self.worth(x)[: self.count] > 0
        x[self.early[links]] = x[self.late[links]] = True
        return x

    def part(self, places: Array) -> Self:
        """The problem of some places in x, in rising order. They include both tracklets of each of their links."""
        nodes, links = places[places < self.count], places[places >= self.count] - self.count
        terms = np.isin(self.social, places).all(axis=1)
        return replace(
            self,
            real=self.real[nodes],
            entry=self.entry[nodes],
            exit=self.exit[nodes],
            early=np.searchsorted(nodes, self.early[links]),
            late=np.searchsorted(nodes, self.late[links]),
            gain=self.gain[links],
            social=np.searchsorted(places, self.social[terms]),
            reward=self.reward[terms],
        )
