"""Who walks with whom, by the tracker's own notion of people who move together."""

import numpy as np
import polars as pl

from passerby.analyze.steps import Steps
from passerby.link.chains import Chains, link_equal
from passerby.link.together import Walks

_EVERY_S, _LEAST_S, _LEAST_MOVE_HEIGHTS = 0.5, 3.0, 1.5


def companions(steps: Steps) -> pl.DataFrame:
    """A row for each pair: `id`, `with_id` and `together_s`."""
    steps = steps.thinned(_EVERY_S)
    tick = np.floor(steps.time_s / _EVERY_S + 1e-6).astype(np.int64)
    order = np.lexsort((steps.place[:, 0], tick))
    stay, steps, tick = steps.stay[order], steps[order], tick[order]
    chains = Chains.of(link_equal(stay))
    walks = Walks(chains, tick, tick * _EVERY_S, steps.place, steps.place, steps.height)
    met = walks.together(walks.neighbours(), np.full(len(chains), -np.inf), np.full(len(chains), np.inf))
    met = met[met.move_alike(_LEAST_S, np.pi / 5) & (np.linalg.norm(met.own_move, axis=1) > _LEAST_MOVE_HEIGHTS)]
    ids = np.sort(steps.id[chains.heads[np.array([met.one, met.other])]], axis=0)
    pairs = pl.DataFrame({"id": ids[0], "with_id": ids[1], "together_s": met.seconds}).filter(met.one < met.other)
    return pairs.group_by("id", "with_id").sum().sort("id", "with_id")
