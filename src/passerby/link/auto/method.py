"""The default method from end to end: learn, link by levels, learn again, sweep and close."""

from dataclasses import replace

import numpy as np

from passerby import boxes
from passerby.link.auto import looks, scene
from passerby.link.auto.closing import close_tracks
from passerby.link.auto.evidence import CUE, GAP_TABLE_LENGTH, RULES, TRUST_STEPS_PER_S, TRUST_TABLE_LENGTH, Evidence
from passerby.link.auto.levels import link_level
from passerby.link.auto.sweep import sweep
from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.learned import USUAL_STAY_S, Learned
from passerby.link.linking import Linking, learn_drift, own_evidence, real_chains
from passerby.link.seeds import seed_links
from passerby.link.settings import Settings
from passerby.matching import NONE
from passerby.motion.kalman import make_model
from passerby.tables import Array

_SHORT_GAPS_S = (0.1, 1.0)


def link_auto(batch: Batch, learned: Learned, settings: Settings, relearn: bool) -> Linking:
    after = seed_links(batch, settings.seeds)
    batch = batch.steadied(after, settings)
    clarity = looks.clarity(batch) if len(batch.with_looks) else np.empty(0)
    if relearn:
        learned = _learn_cues(learned, batch, after, Chains.of(after), clarity, settings)
    evidence = gather_evidence(batch, after, learned, clarity, settings)
    for gap_s in (*_SHORT_GAPS_S, settings.max_gap_s):
        after = link_level(evidence, after, min(gap_s, settings.max_gap_s))
    if relearn:
        batch, chains = batch.steadied(after, settings), Chains.of(after)
        learned = _learn_cues(learned, batch, after, chains, clarity, settings)
        learned = _learn_scene(learned, batch, after, chains, settings)
    if learned.heights:
        batch = replace(
            batch, reward=batch.reward - settings.auto.height_weight * scene.height_costs(batch, learned.heights)
        )
    if relearn or learned.heights:
        evidence = gather_evidence(batch, after, learned, clarity, settings)
    for number in range(settings.auto.sweeps):
        after = sweep(evidence, after, batch.frames.time_s, forwards=number % 2 == 0)
        if number == 0:
            after = _without_shadows(batch, evidence, link_level(evidence, after, _SHORT_GAPS_S[-1]), settings)
        after = close_tracks(batch, evidence, after, learned.stay_s, settings)
    return Linking(batch, after, learned)


def _without_shadows(batch: Batch, evidence: Evidence, after: Array, settings: Settings) -> Array:
    """Take apart the chains that only shadow other people. Their boxes may then continue a track, but not start one."""
    chains = Chains.of(after)
    shadow = ((own_evidence(batch, chains, settings) < 0) & (batch.owner[chains.heads] == 0))[chains.of_row]
    evidence.cues["confident"][shadow] = False
    return np.where(shadow, NONE, after)


def _learn_cues(
    learned: Learned, batch: Batch, after: Array, chains: Chains, clarity: Array, settings: Settings
) -> Learned:
    learned = learn_drift(learned, batch, chains, settings)
    if len(clarity) and (metric := looks.learn_metric(batch, chains, clarity, settings.auto.learn_looks)):
        learned = replace(learned, look_metric=metric)
        if settings.auto.learn_looks:
            evidence = gather_evidence(batch, after, learned, clarity, settings)
            learned = looks.learn_trust(learned, batch, evidence, after, chains)
    return learned


def _learn_scene(learned: Learned, batch: Batch, after: Array, chains: Chains, settings: Settings) -> Learned:
    real = real_chains(batch, chains, settings)
    if settings.auto.learn_stays:
        learned = replace(learned, stay_s=scene.learn_stay(batch, chains, real))
    if settings.auto.learn_gaps:
        learned = replace(learned, gap_surprise=scene.learn_gaps(batch, np.where(real[chains.of_row], after, NONE)))
    if settings.auto.learn_doors:
        entrances, exits = scene.learn_doors(batch, chains, real)
        learned = replace(learned, entrances=entrances, exits=exits)
    if settings.auto.learn_heights:
        learned = replace(learned, heights=scene.learn_heights(batch, chains, real))
    return learned


def gather_evidence(batch: Batch, after: Array, learned: Learned, clarity: Array, settings: Settings) -> Evidence:
    auto = settings.auto
    measured = batch.measured(learned.drift, settings.motion)
    rarity = np.where(batch.at_edge, -auto.border_relief, auto.life_weight * np.log(learned.stay_s / USUAL_STAY_S))
    birth, death = auto.birth_cost + rarity, auto.death_cost + rarity
    if learned.entrances:
        cells = scene.door_cells(batch)
        birth -= auto.door_weight * np.ravel(learned.entrances)[cells]
        death -= auto.door_weight * np.ravel(learned.exits)[cells]

    cues = np.empty(len(batch), CUE)
    cues["left"], cues["width"] = batch.steady[:, 0], boxes.widths(batch.corners)
    cues["birth"], cues["death"] = birth, death
    crowd = np.log(batch.crowding)
    cues["room"] = -auto.crowd_weight * crowd  # where boxes are dense, a match by chance is likelier
    cues["worth"] = auto.reward_weight * batch.reward - birth - death
    cues["vanishing"] = (
        auto.edge_gap_cost * batch.at_edge - auto.cover_relief * batch.covered + auto.crowd_gap_cost * crowd
    )
    cues["sureness"] = batch.reward
    cues["search"], cues["group"], cues["at_edge"] = batch.search, batch.group, batch.at_edge
    cues["final"] = final = batch.owner > 0
    cues["confident"], cues["closed"] = final | (batch.reward > 0), (after != NONE) & final[after]

    rules = np.zeros(1, RULES)
    rules["max_gap_s"], rules["reentry"], rules["bonus"] = settings.max_gap_s, settings.reentry, auto.link_bonus
    for name in (
        "turn_chance",
        "score_weight",
        "score_memory_s",
        "velocity_weight",
        "gate",
        "slack",
        "look_cap",
        "look_memory_s",
        "look_half_trust",
    ):
        rules[name] = getattr(auto, name)
    rules["gap_cost"] = scene.gap_costs(np.arange(GAP_TABLE_LENGTH), learned.gap_surprise, auto)
    slope, even = looks.trust_at(learned, (np.arange(TRUST_TABLE_LENGTH) + 0.5) / TRUST_STEPS_PER_S)
    rules["look_slope"], rules["look_even"] = auto.look_weight * slope, even
    box_looks = looks.box_looks(batch, learned.look_metric, clarity)
    return Evidence(measured, cues, box_looks, *make_model(learned.drift, settings.motion.tail), rules)
