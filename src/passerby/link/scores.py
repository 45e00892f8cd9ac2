"""What a detector's scores mean, and so what each box is worth."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from passerby import boxes
from passerby.compiled import kernel
from passerby.link.settings import BoxSettings
from passerby.tables import Array

_CLIP = 0.0005
_SAMPLE = 4000
_SAME_BOX_IOU, _WORTHLESS = 0.95, -10.0
_SHY_DETECTOR_LOGIT = 1.5


@dataclass(frozen=True)
class ScoreScale:
    kind: Literal["probability", "percent", "margin", "absent"] = "probability"
    shift: float = 0.0
    """The logit at which a box is as likely false as true."""

    @classmethod
    def learn(cls, scores: Array, settings: BoxSettings) -> Self:
        """Detectors differ in how sure they sound, so logits are shifted until the surest tenth is `sure_reward`."""
        if not len(scores):
            return cls(shift=max(settings.least_score_shift, 0.0))
        low, high = scores.min(), scores.max()
        if low == high and low in (0, -1):
            return cls("absent")
        scale = cls(
            "probability" if 0 <= low <= high <= 1 else "percent" if low >= 0 and 10 < high <= 100 else "margin"
        )
        if not settings.learn_scores:
            return scale
        logits = np.sort(scale.logits(scores[:: len(scores) // _SAMPLE + 1]))
        positive = logits[logits > 0] if logits[-1] > 0 else logits
        top = float(positive[int(0.9 * len(positive))])
        shift = max(top - settings.sure_reward, min(top - _SHY_DETECTOR_LOGIT, 0.0), settings.least_score_shift)
        return cls(scale.kind, shift)

    def logits(self, scores: Array) -> Array:
        if self.kind == "absent":
            return np.full(len(scores), 3.0)
        if self.kind == "margin":
            return np.minimum(scores - self.shift, 8.0)
        chance = np.clip(scores / 100 if self.kind == "percent" else scores, _CLIP, 1 - _CLIP)
        return np.log(chance / (1 - chance)) - self.shift


def weigh_overlaps(
    tick: Array, corners: Array, logits: Array, group: Array, settings: BoxSettings
) -> tuple[Array, Array, Array]:
    """Each box's reward, the greatest share of it that a confident box covers, and the sum of its IoUs.

    The reward is the logit, less a cost for repeating a better box or for being a part of one.
    """
    pairs = boxes.overlaps(tick, corners, tick, corners, 0.05)
    rules = settings.duplicate_iou, settings.duplicate_cost, settings.part_share, settings.part_cost
    return _weigh(*pairs, boxes.areas(corners), logits, group, rules)


@kernel
def _weigh(
    rows: Array, others: Array, ious: Array, area: Array, logits: Array, group: Array, rules: tuple[float, ...]
) -> tuple[Array, Array, Array]:
    duplicate_iou, duplicate_cost, part_share, part_cost = rules
    reward, covered, crowding = logits.copy(), np.zeros(len(logits)), np.zeros(len(logits))
    for k in range(len(rows)):
        row, other, iou = rows[k], others[k], ious[k]
        shared = (area[row] + area[other]) * iou / (1 + iou)
        crowding[row] += iou
        if row != other and logits[other] > 0:
            covered[row] = max(covered[row], shared / area[row])
        if group[row] == group[other] and (
            logits[other] > logits[row] or (logits[other] == logits[row] and other < row)
        ):
            cost = duplicate_cost * max(iou - duplicate_iou, 0.0)
            cost += part_cost * max(shared / min(area[row], area[other]) - part_share, 0.0)
            reward[row] = min(reward[row], _WORTHLESS if iou > _SAME_BOX_IOU else max(logits[row] - cost, _WORTHLESS))
    return reward, covered, crowding
