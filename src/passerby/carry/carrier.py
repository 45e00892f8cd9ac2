"""Threads of boxes through a bounded buffer of reduced frames.

A thread is a run of detections that plainly belong together. Where it has none, it is carried forwards; when the
detector finds it again, the boxes between are corrected from both sides; and a newcomer is traced back. Who is who
is left to the linker.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from passerby import boxes
from passerby.carry.course import Course
from passerby.carry.held import Carried, Held
from passerby.link.scores import ScoreScale, weigh_overlaps
from passerby.link.settings import Settings
from passerby.matching import assign
from passerby.motion.drift import units
from passerby.tables import Array, Detections, Frames

_MOST_HELD_BYTES = 300 * 2**20
_SCORES_KEPT, _SCORES_EVERY_S = 4000, 1.0
_MATCH_IOU, _WEAK_MATCH_IOU = 0.25, 0.5
_SCENERY_EVERY_S = 0.5
_PROVEN_S = 0.2
_LEAST_SIDE_PX = 4


@dataclass(eq=False)
class _Thread:
    number: int
    label: str
    first_s: float
    first_box: Array
    box: Array
    last_s: float
    """The time of its last detection, whose box is `box`."""
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    proven: bool = False
    """Whether it lasted long enough to be carried where the detector looked and saw nobody."""
    has_moved: bool = False
    course: Course | None = None
    failed: bool = False


class Carrier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.held: deque[Held] = deque()
        self._threads: list[_Thread] = []
        self._scenery, self._scenery_s = np.empty((0, 0, 3), np.uint8), -np.inf
        self._count, self._scale, self._scale_at_s, self._scores = 0, ScoreScale(), -np.inf, np.empty(0)

    @property
    def people(self) -> Array:
        """(n, 4): where the threads were last, in the source's pixels."""
        found = np.array([thread.course.box if thread.course else thread.box for thread in self._threads])
        return found.reshape(-1, 4) / (self.held[-1].scale if self.held else 1)

    @property
    def in_doubt(self) -> bool:
        return any(thread.failed and thread.proven for thread in self._threads)

    def take(self, row: Frames, image: Array, detections: Detections) -> list[tuple[Frames, Detections]]:
        """Take the next frame, and give those that are now complete."""
        before_cut = self.flush() if row.cut[0] else []
        return before_cut + self._take(Held.of(row, image, detections))

    def flush(self) -> list[tuple[Frames, Detections]]:
        done = [(held.row, held.all_boxes()) for held in self.held]
        self.held.clear()
        self._threads.clear()
        return done

    def _take(self, now: Held) -> list[tuple[Frames, Detections]]:
        self.held.append(now)
        if now.row.searched[0]:
            self._take_detections(now)
        else:
            for thread in self._threads:
                self._carry(thread, now)
        if self._settings.carries and (
            now.time_s - self._scenery_s >= _SCENERY_EVERY_S or self._scenery.shape != now.image.shape
        ):
            self._scenery, self._scenery_s = now.scenery(self._scenery), now.time_s
        held, done = self.held, []
        while len(held) > 2 and (
            now.time_s - held[0].time_s > self._settings.carry.reach_s
            or len(held) * now.image.nbytes > _MOST_HELD_BYTES
        ):
            oldest = held.popleft()
            for thread in self._threads:  # whoever is still being carried after so long is really there
                if thread.last_s < oldest.time_s and not thread.failed and thread.number in oldest.carried:
                    oldest.carried[thread.number] = oldest.carried[thread.number]._replace(firm=True)
            done.append((oldest.row, oldest.all_boxes()))
        return done

    def _take_detections(self, now: Held) -> None:
        corners, reward = now.detections.corners * now.scale, self._rewards(now)
        free = (reward > self._settings.boxes.least_reward) & (corners[:, 2:] - corners[:, :2] >= _LEAST_SIDE_PX).all(
            axis=1
        )
        # Flow is spent only on the threads that no detection plainly continues.
        missed = self._match(self._threads, now, corners, free, reward, _WEAK_MATCH_IOU)
        for thread in missed:
            self._carry(thread, now)
        missed = self._match(missed, now, corners, free, reward, _MATCH_IOU)
        for row in np.flatnonzero(free & (reward > 0)):
            self._count += 1
            self._threads.append(
                _Thread(self._count, str(now.detections.label[row]), now.time_s, corners[row], corners[row], now.time_s)
            )
            now.detections.thread[row], now.detected[self._count] = self._count, corners[row]
        for thread in missed:
            if not self._may_go_on(thread, now):
                now.carried.pop(thread.number, None)
                self._threads.remove(thread)
        for thread in self._threads:
            if not thread.proven and thread.last_s - thread.first_s >= _PROVEN_S:
                thread.proven = True
                self._trace_back(thread)

    def _rewards(self, now: Held) -> Array:
        found, settings = now.detections, self._settings.boxes
        self._scores = np.concatenate([self._scores, found.score])[-_SCORES_KEPT:]
        if len(found) and now.time_s - self._scale_at_s >= _SCORES_EVERY_S:
            self._scale, self._scale_at_s = ScoreScale.learn(self._scores, settings), now.time_s
        classes = np.unique(found.label, return_inverse=True)[1]
        return weigh_overlaps(found.frame, found.corners, self._scale.logits(found.score), classes, settings)[0]

    def _match(
        self, threads: list[_Thread], now: Held, corners: Array, free: Array, reward: Array, least_iou: float
    ) -> list[_Thread]:
        """Give threads the free detections that they overlap, and return those that got none."""
        if not threads or not free.any():
            return list(threads)
        expected = np.array([self._expected(thread, now) for thread in threads])
        own, row, iou = boxes.overlaps(
            np.zeros(len(threads), np.int64), expected, np.zeros(len(free), np.int64), corners, least_iou
        )
        same_class = np.array([thread.label for thread in threads])[own] == now.detections.label[row]
        sure = reward[row] > 0
        chosen = assign(own, row, (iou + 0.2 * sure) * (free[row] & same_class & (sure | (iou > _WEAK_MATCH_IOU))))
        for k in chosen:
            free[row[k]], now.detections.thread[row[k]] = False, threads[own[k]].number
            self._land(threads[own[k]], now, corners[row[k]], expected[own[k]])
        return [thread for thread in threads if thread.last_s < now.time_s]

    @staticmethod
    def _expected(thread: _Thread, now: Held) -> Array:
        if course := thread.course:
            return course.box + np.tile(course.velocity * (now.time_s - course.at.time_s), 2)
        return thread.box + np.tile(thread.velocity * (now.time_s - thread.last_s), 2)

    def _land(self, thread: _Thread, now: Held, box: Array, expected: Array) -> None:
        """A detection ends a carried stretch, whose drift is then spread back over it."""
        now.carried.pop(thread.number, None)
        firm = now.time_s - thread.last_s > self._settings.carry.firm_s  # the linker bridges shorter gaps better alone
        since_s = max(thread.last_s, self.held[0].time_s)
        for held in self.held if thread.course else ():
            if held.time_s > thread.last_s and (carried := held.carried.get(thread.number)):
                corrected = carried.box + (box - expected) * (held.time_s - since_s) / (now.time_s - since_s)
                is_box = (corrected[2:] > corrected[:2]).all()
                held.carried[thread.number] = carried._replace(
                    box=corrected if is_box else carried.box, firm=firm or carried.firm
                )
        elapsed_s = now.time_s - thread.last_s
        velocity = (box[:2] + box[2:] - thread.box[:2] - thread.box[2:]) / 2 / elapsed_s
        thread.velocity = thread.velocity + min(elapsed_s / min(0.3, now.time_s - thread.first_s), 1) * (
            velocity - thread.velocity
        )
        thread.box, thread.last_s, thread.course, thread.failed = box, now.time_s, None, False
        now.detected[thread.number] = box

    def _anchors(self, thread: _Thread) -> list[Held]:
        return [held for held in self.held if thread.number in held.detected]

    def _carry(self, thread: _Thread, now: Held) -> None:
        if thread.failed or not self._settings.carries or (now.row.searched[0] and not thread.proven):
            return
        thread.course = thread.course or Course(
            thread.number, self._anchors(thread)[::-1], thread.velocity, self._settings
        )
        thread.failed = not thread.course.step(now, self._scenery)
        if not thread.failed:
            now.carried[thread.number] = self._carried(thread, thread.course)

    def _carried(self, thread: _Thread, course: Course) -> Carried:
        return Carried(course.box, course.origin, thread.label, firm=self._settings.method == "hybrid")

    def _may_go_on(self, thread: _Thread, now: Held) -> bool:
        """Something that never moved may be a false box on the scenery, and is carried only briefly."""
        if thread.course is None or thread.failed or not thread.proven:
            return False
        travelled = np.abs(thread.course.box - thread.first_box).max() / units(thread.box[None])[0]
        thread.has_moved |= bool(travelled > self._settings.carry.moved_heights)
        return now.time_s - thread.last_s <= (
            self._settings.carry.longest_s if thread.has_moved else self._settings.carry.reach_s
        )

    def _trace_back(self, thread: _Thread) -> None:
        if not (self._settings.carries and self._settings.carry.backward and (anchors := self._anchors(thread))):
            return
        course = Course(thread.number, anchors, -thread.velocity, self._settings)
        for held in reversed(self.held):
            if held.time_s < anchors[0].time_s:
                if not course.step(held, self._scenery):
                    return
                held.carried[thread.number] = self._carried(thread, course)
