"""The sliding window: boxes go in, and rows come out once they are final. Offline is the same with a long delay."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from passerby import boxes
from passerby.link.auto.method import link_auto
from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.finish import finish
from passerby.link.gallery import People, recognise
from passerby.link.guides import with_guides
from passerby.link.learned import Learned
from passerby.link.linking import Linking, real_chains
from passerby.link.scores import ScoreScale, weigh_overlaps
from passerby.link.settings import Settings
from passerby.link.solvers.record import SolverRecord
from passerby.tables import Array, Detections, Frames, Origin
from passerby.tracks import Tracks

MOST_PENDING_BOXES = 400_000
_LOOKAHEAD_SHARE, _MOST_LOOKAHEAD_S = 2 / 3, 12.0
_PENDING_WITH_PICTURES, _LEAST_SPAN_S = 12_000, 24.0
_HISTORY_S = 20.0
_TAIL_S = 2.0
_SECOND_CHANCE_S = 0.6
_RELEARN_S = 10.0


def _no_frames() -> Frames:
    return Frames.without_pictures(np.empty(0, np.int64), np.empty(0))


@dataclass
class Window:
    """Holds recent final frames, to learn from and to continue, followed by the frames still to be decided.

    When to link depends only on the frames' times and boxes, never on how they were parcelled into `push` calls.
    """

    settings: Settings
    size: tuple[float, float] | None = None
    """The picture's. If it is not known, the boxes' reach stands in."""
    frames: Frames = field(default_factory=_no_frames)
    detections: Detections = field(default_factory=Detections.empty)
    owner: Array = field(default_factory=lambda: np.empty(0, np.int64))
    final_frames: int = 0
    next_id: int = 1
    learned: Learned = field(default_factory=Learned)
    learned_at_s: float | None = None
    reach: tuple[float, float] = (1.0, 1.0)
    gallery: People = field(default_factory=People.empty)
    solver_record: SolverRecord = field(default_factory=SolverRecord)
    _arrivals: list[tuple[Frames, Detections]] = field(default_factory=list)
    pending_boxes: int = 0
    oldest_pending_s: float | None = None
    witnesses: list[Callable[[Linking, Array, Array, People], None]] = field(default_factory=list)
    """Are shown each decision: the linking, its rows' ids, which rows it makes final, and who was known before."""

    def push(self, frames: Frames, detections: Detections) -> Tracks:
        """Take the next frames with their boxes, and give the rows that have become final."""
        final = [Tracks.empty()]
        while len(frames):
            if self.oldest_pending_s is None:
                self.oldest_pending_s = float(frames.time_s[0])
            due = self._due(frames, detections, self.oldest_pending_s)
            split = int(np.searchsorted(detections.frame, frames.frame[min(due, len(frames) - 1)], side="right"))
            self._arrivals.append((frames[: due + 1], detections[:split]))
            self.pending_boxes += split
            if due < len(frames):
                span_s = float(frames.time_s[due]) - self.oldest_pending_s
                lookahead_s = min(_LOOKAHEAD_SHARE * min(span_s, self.settings.delay_s), _MOST_LOOKAHEAD_S)
                final.append(self._decide(frames.time_s[due] - lookahead_s))
            frames, detections = frames[due + 1 :], detections[split:]
        return Tracks.join(final)

    def flush(self) -> Tracks:
        """Make every frame final."""
        return self.settle(np.inf)

    def settle(self, until_s: float) -> Tracks:
        """Make the frames up to that time final, and at least one, without waiting for more."""
        return Tracks.empty() if self.oldest_pending_s is None else self._decide(until_s)

    def provisional(self) -> Tracks:
        """The newest frame's rows as they stand. Nothing is decided."""
        self.gather()
        if not len(self.frames):
            return Tracks.empty()
        linking, _ = self._link(self._relearning_due(), SolverRecord())
        return finish(linking, self._name(linking), len(self.frames) - 1, len(self.frames), self.settings)

    def gather(self) -> None:
        """Move what has arrived into the tables."""
        if not self._arrivals:
            return
        new = Detections.join([detections for _, detections in self._arrivals])
        order = boxes.reading_order(new.frame - new.frame[:1], new.corners)
        new = new[order[boxes.areas(new.corners)[order] > 1e-6]]
        self.reach = (new.corners[:, 2].max(initial=self.reach[0]), new.corners[:, 3].max(initial=self.reach[1]))
        self.frames = Frames.join([self.frames, *(frames for frames, _ in self._arrivals)])
        self.detections = Detections.join([self.detections, new])
        self.owner = np.concatenate([self.owner, np.zeros(len(new), np.int64)])
        self._arrivals.clear()

    def _due(self, frames: Frames, detections: Detections, oldest_s: float) -> int:
        """The place of the first of these frames that calls for a decision, or their number if none does."""
        due = int(np.searchsorted(frames.time_s, oldest_s + self.settings.delay_s - 1e-9))
        if len(detections) > (room := max(MOST_PENDING_BOXES - self.pending_boxes, 0)):
            due = min(due, int(np.searchsorted(frames.frame, detections.frame[room])))
        # Looks make a box several times as heavy, and let a shorter window do as well.
        pictured = ~np.isnan(frames.shift[:, 0])
        if pictured.any() and len(detections) > (room := max(_PENDING_WITH_PICTURES - self.pending_boxes, 0)):
            full = pictured & (frames.frame >= detections.frame[room]) & (frames.time_s >= oldest_s + _LEAST_SPAN_S)
            full &= np.isin(frames.frame, detections.frame)
            due = min(due, int(np.argmax(full))) if full.any() else due
        return due

    def _relearning_due(self) -> bool:
        """Often at first, while every second brings news, and then at a steady pace."""
        now_s, held_s = self.frames.time_s[-1], self.frames.time_s[-1] - self.frames.time_s[0]
        return self.learned_at_s is None or now_s - self.learned_at_s >= min(held_s / 3, _RELEARN_S)

    def _decide(self, until_s: float) -> Tracks:
        self.gather()
        end = max(int(np.searchsorted(self.frames.time_s, until_s, side="right")), self.final_frames + 1)
        relearn = self._relearning_due()
        linking, rows = self._link(relearn, self.solver_record)
        ids = self._name(linking)
        tracks = finish(
            *with_guides(linking, ids, self.detections[self._are_guides()], self.settings),
            self.final_frames,
            end,
            self.settings,
        )
        decided = linking.batch.tick < end
        for witness in self.witnesses:
            witness(linking, ids, decided & (linking.batch.tick >= self.final_frames), self.gallery)
        self.owner[rows[decided]] = ids[decided]
        if self._remembers(linking):
            newly = decided & (linking.batch.owner == 0)
            self.gallery = self.gallery.with_rows(linking, ids * newly).most_recent(self.settings.gallery.size)
        self.next_id = max(self.next_id, int(ids[decided].max(initial=0)) + 1)
        self.learned = linking.learned
        self.learned_at_s = float(self.frames.time_s[-1]) if relearn else self.learned_at_s
        self._forget(end)
        return tracks

    def _are_guides(self) -> Array:
        return ~(self.detections.firm & self.frames.searched[self.detections.frame - self.frames.frame[0]])

    def _forget(self, final_frames: int) -> None:
        times_s, history_s = self.frames.time_s, max(_HISTORY_S, self.settings.max_gap_s + _TAIL_S)
        pending = int(np.searchsorted(self.detections.frame, self.frames.frame[final_frames - 1], side="right"))
        self.pending_boxes = len(self.detections) - pending
        self.oldest_pending_s = float(times_s[final_frames]) if final_frames < len(times_s) else None
        old = int(np.searchsorted(times_s, times_s[final_frames - 1] - history_s))
        first = int(np.searchsorted(self.detections.frame, self.frames.frame[old]))
        self.frames, self.final_frames = self.frames[old:], final_frames - old
        self.detections, self.owner = self.detections[first:], self.owner[first:]

    def _link(self, relearn: bool, record: SolverRecord) -> tuple[Linking, Array]:
        """Link the undecided boxes. Also gives the rows of the tables that the linking's batch is made of."""
        settings, frames, learned = self.settings, self.frames, self.learned
        detected, linkable = self.detections.origin == Origin.DETECTOR, ~self._are_guides()
        if relearn:
            learned = replace(learned, scores=ScoreScale.learn(self.detections.score[detected], settings.boxes))
            threaded = (self.detections.thread > 0) & linkable
            learned = replace(learned, carried_share=float((threaded & ~detected).sum() / max(threaded.sum(), 1)))
        tick = self.detections.frame - frames.frame[0]
        # The more people the detector is seen to miss, the likelier are its doubtful boxes to be people.
        leniency = settings.box_bonus + settings.carry.leniency * learned.carried_share
        logits = np.where(detected, learned.scores.logits(self.detections.score) + leniency, 0.0)
        rows = np.flatnonzero(self._in_play(frames.time_s[tick], logits, relearn) & linkable)
        detections, tick, logits, label = self.detections[rows], tick[rows], logits[rows], self.detections.label[rows]
        classes = (
            np.zeros(len(rows), np.int64) if (label == label[:1]).all() else np.unique(label, return_inverse=True)[1]
        )
        group = np.cumsum(frames.cut)[tick] * (classes.max(initial=0) + 1) + classes
        reward, covered, crowding = weigh_overlaps(tick, detections.corners, logits, group, settings.boxes)
        reward[~detected[rows]] += settings.carry.reward  # only now, so that a carried box overshadows no detection
        camera = np.cumsum(np.nan_to_num(frames.shift), axis=0) * settings.camera
        batch = Batch(
            frames,
            detections,
            self.size or self.reach,
            tick,
            reward,
            covered,
            crowding,
            group,
            self.owner[rows],
            camera,
        )
        if not len(batch):
            return Linking(batch, np.empty(0, np.int64), learned), rows
        if settings.method == "auto":
            return link_auto(batch, learned, settings, relearn), rows
        from passerby.link.thesis.hierarchy import link_hierarchy

        return link_hierarchy(batch, learned, settings, relearn, record), rows

    def _in_play(self, time_s: Array, logits: Array, relearn: bool) -> Array:
        """The undecided boxes, the ends of tracks that may go on, and for learning the rest of those tracks."""
        owned = self.owner > 0
        edge_s = self.frames.time_s[min(self.final_frames, len(self.frames) - 1)]
        # A newcomer's first boxes may have been passed over for want of evidence; they still count toward it.
        free = ~owned & (logits > self.settings.boxes.least_reward) & (time_s >= edge_s - _SECOND_CHANCE_S)
        if relearn:
            return owned | free
        last_s = np.full(
            int(self.owner.max(initial=0) - (least := self.owner[owned].min(initial=self.next_id))) + 1, -np.inf
        )
        rows = np.flatnonzero(owned)
        last_s[self.owner[rows] - least] = time_s[rows]
        until_s = last_s[self.owner[rows] - least]
        free[rows] = (time_s[rows] >= until_s - _TAIL_S) & (until_s >= edge_s - self.settings.max_gap_s)
        return free

    def _name(self, linking: Linking) -> Array:
        """Each row's id, or 0. Newcomers are numbered in order of appearance."""
        batch, chains = linking.batch, Chains.of(linking.after)
        ids = batch.owner[chains.heads]
        new = real_chains(batch, chains, self.settings) & (ids == 0) & (batch.tick[chains.tails] >= self.final_frames)
        ids[new] = self.next_id + np.arange(new.sum())
        ids = ids[chains.of_row]
        if not new.any() or not self._remembers(linking):
            return ids
        people = self.gallery.with_rows(linking, ids * (batch.owner == 0))
        known = recognise(people, self.next_id, linking.learned.look_metric, self.settings)[people.id >= self.next_id]
        still_new = known >= self.next_id
        known[still_new] = self.next_id + np.unique(known[still_new], return_inverse=True)[1]
        ids[ids >= self.next_id] = known[ids[ids >= self.next_id] - self.next_id]
        return ids

    def _remembers(self, linking: Linking) -> bool:
        has_looks = len(linking.batch.with_looks) > 0 or len(self.gallery) > 0
        return self.settings.method == "auto" and self.settings.gallery.size > 0 and has_looks
