"""Doubts as the report asks them: two boxes each, and whether they were taken for one person."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from passerby.review.corrections import Anchor, Corrections
from passerby.review.doubts import KEPT, Doubts
from passerby.tracks import FILLED, SceneTracks, Tracks


class Question(NamedTuple):
    margin: float
    before: Anchor
    after: Anchor


def questions(doubts: Doubts, tracks: Tracks, view: str | None = None) -> list[Question]:
    """`tracks` hold the rows of the ids in doubt, as their tracker gave them."""
    found, seen = [], tracks[np.isin(tracks.id, doubts.ids) & (tracks.origin != FILLED)]
    for margin, ids, times_s in zip(doubts.margin.tolist(), doubts.ids, doubts.times_s, strict=True):
        away_s = np.where(seen.id == ids[:, None], np.abs(seen.time_s - times_s[:, None]), np.inf)
        if np.isfinite(away_s).any(axis=1).all():
            before, after = (Anchor.at(seen, row)._replace(view=view) for row in np.argmin(away_s, axis=1))
            found.append(Question(margin, before, after))
    return found


def open_questions(asked: Iterable[Question], tracks: Tracks, answered: Corrections | None) -> list[dict[str, Any]]:
    """For run.json, with the ids that the boxes have in the final `tracks`."""
    settled = {*answered.same, *answered.different} if answered else set()
    times_s, found = tracks.scene_time_s if isinstance(tracks, SceneTracks) else tracks.time_s, []
    for margin, *ends in sorted(asked, key=lambda question: question.margin)[: 2 * KEPT]:
        rows = [row for end in ends if (row := end.find(tracks)) is not None]
        if len(rows) == 2 and tuple(ends) not in settled:
            shown = [
                {"id": int(tracks.id[row]), "time_s": round(float(times_s[row]), 3), "anchor": end.to_json()}
                for end, row in zip(ends, rows, strict=True)
            ]
            found.append({"margin": round(margin, 2), "taken": shown[0]["id"] == shown[1]["id"], "ends": shown})
    return found[:KEPT]
