"""Hierarchical association (Wang, §3.3 and §4.7): safe tracklets, and then levels of growing gap."""

from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.learned import Learned
from passerby.link.linking import Linking, learn_drift
from passerby.link.seeds import seed_links
from passerby.link.settings import Settings
from passerby.link.solvers.record import SolverRecord
from passerby.link.solvers.solve import solve
from passerby.link.thesis.bqpt import pose_problem
from passerby.link.thesis.gcast import link_by_context
from passerby.link.thesis.likeness import Likeness, Looks
from passerby.link.thesis.tracklets import Tracklets


def link_hierarchy(batch: Batch, learned: Learned, settings: Settings, relearn: bool, record: SolverRecord) -> Linking:
    looks = Looks(batch) if len(batch.with_looks) else None
    after = seed_links(batch, settings.seeds, looks.colours(len(batch)) if looks else None)
    batch = batch.steadied(after, settings)
    for gap_s in sorted({min(gap_s, settings.max_gap_s) for gap_s in settings.thesis.gaps_s}):
        tracklets = Tracklets.of(batch, after, settings)
        likeness = Likeness(looks, tracklets, settings) if looks else None
        if settings.method != "bqpt":
            early, late = link_by_context(tracklets, likeness, gap_s, settings)
        else:
            problem = pose_problem(tracklets, likeness, gap_s, settings)
            solution = solve(problem, settings.solver, seed=settings.seed, record=record)
            early, late = solution.early, solution.late
        after[tracklets.ends.row[early]] = tracklets.starts.row[late]
    if settings.method == "hybrid":
        from passerby.link.thesis.hybrid import link_across_poses

        tracklets = Tracklets.of(batch, after, settings)
        early, late = link_across_poses(tracklets, settings)
        after[tracklets.ends.row[early]] = tracklets.starts.row[late]
    # The drift only serves to smooth the boxes and to fill the gaps.
    return Linking(batch, after, learn_drift(learned, batch, Chains.of(after), settings) if relearn else learned)
