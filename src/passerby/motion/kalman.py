"""The Kalman filter for the model in `drift`, and how a track's past meets a future.

Each channel's state is its position p, velocity v and pose q; a box measures p + q. The model is the same with time
reversed, so one filter runs both ways. Everything but p is in the box's units, so states scale with the box. The data
are NumPy records, which compiled code passes as bare pointers.
"""

import math
from typing import Any

import numpy as np

from passerby.compiled import step
from passerby.motion.drift import CHANNELS, Drift
from passerby.tables import Array

Record = Any
_MEMO_FRAMES = 256
_JUMP_SHARE = 0.3


def _per_channel(names: str, kind: str) -> list[tuple[str, str, int]]:
    return [(name, kind, CHANNELS) for name in names.split()]


MEASURED = np.dtype([*_per_channel("value", "f4"), ("unit", "f4"), ("noise", "f4"), ("time_s", "f8"), ("tick", "i8")])
STATE = np.dtype(_per_channel("p v q pp pv pq vv vq qq", "f4"))
_TRANSITION = np.dtype([("dt", "f8"), *_per_channel("keep_v travel keep_q add_pp add_pv add_vv add_qq", "f4")])
MODEL = np.dtype(
    [*_per_channel("walk speed pose noise speed_memory_s pose_memory_s", "f4"), ("tail", "f8")], align=True
)
END = np.dtype([*_per_channel("p offset jvv jvq jqq hv hq bv bq free", "f4"), ("unit", "f8"), ("own", "f8")])
"""A state in the form that is quick to meet with another: the information (j, h) on velocity and pose, and the
position given those, which is p + unit·(offset + bv·v + bq·q) with variance `free`."""


def make_model(drift: Drift, tail: float) -> tuple[Array, Array]:
    """The model as a record, and an empty memo of its transitions. `tail` is the Student-t's degrees of freedom."""
    names = ("walk", "speed", "pose", "noise", "speed_memory_s", "pose_memory_s")
    memo = np.zeros(_MEMO_FRAMES, _TRANSITION)
    memo["dt"] = -1
    return np.array([(*(getattr(drift, name) for name in names), tail)], MODEL), memo


@step
def _fill_transition(move: Record, model: Record, dt: float) -> None:
    move.dt = dt
    for c in range(CHANNELS):
        memory = np.float64(model.speed_memory_s[c])
        lost = -math.expm1(-dt / memory)
        move.keep_v[c], move.travel[c] = 1 - lost, memory * lost
        move.keep_q[c] = math.exp(-dt / model.pose_memory_s[c])
        move.add_pp[c] = model.walk[c] * dt + model.speed[c] * memory**2 * (2 * dt / memory - 2 * lost - lost**2)
        move.add_pv[c] = model.speed[c] * memory * lost**2
        move.add_vv[c] = model.speed[c] * lost * (2 - lost)
        move.add_qq[c] = model.pose[c] * (1 - move.keep_q[c] ** 2)


@step
def transition(memo: Array, model: Record, box: Record, tick: int, time_s: float) -> Record:
    """The step from a box to another frame. At an even frame rate it is always in the memo."""
    move, dt = memo[abs(tick - box.tick) % _MEMO_FRAMES], abs(time_s - box.time_s)
    if abs(move.dt - dt) > 1e-7:
        _fill_transition(move, model, dt)
    return move


@step
def begin(out: Record, model: Record, box: Record) -> None:
    """The state after a first box."""
    for c in range(CHANNELS):
        out.p[c], out.v[c], out.q[c] = box.value[c], 0, 0
        out.pp[c], out.pv[c], out.pq[c] = model.pose[c] + model.noise[c] * box.noise, 0, -model.pose[c]
        out.vv[c], out.vq[c], out.qq[c] = model.speed[c], 0, model.pose[c]


@step
def predict(out: Record, state: Record, move: Record, unit: float) -> None:
    for c in range(CHANNELS):
        a, g, b = move.keep_v[c], move.travel[c], move.keep_q[c]
        pv = state.pv[c] + g * state.vv[c]
        out.p[c] = state.p[c] + g * state.v[c] * (unit if c < 2 else np.float32(1))
        out.v[c], out.q[c] = a * state.v[c], b * state.q[c]
        out.pp[c] = state.pp[c] + g * (state.pv[c] + pv) + move.add_pp[c]
        out.pv[c] = a * pv + move.add_pv[c]
        out.pq[c] = b * (state.pq[c] + g * state.vq[c])
        out.vv[c] = a * a * state.vv[c] + move.add_vv[c]
        out.vq[c] = a * b * state.vq[c]
        out.qq[c] = b * b * state.qq[c] + move.add_qq[c]


@step
def correct(out: Record, state: Record, model: Record, box: Record) -> None:
    """Take in a box. A surprise is put down to a jump in position or to noise, never to a burst of speed."""
    tail = np.float32(model.tail)
    for c in range(CHANNELS):
        unit = box.unit if c < 2 else np.float32(1)
        miss = (box.value[c] - state.p[c]) / unit - state.q[c]
        spread = state.pp[c] + state.pq[c] + state.pq[c] + state.qq[c] + model.noise[c] * box.noise
        extra = max(miss * miss - spread, np.float32(0)) / (tail + np.float32(1))
        pp = state.pp[c] + np.float32(_JUMP_SHARE) * extra
        on_p, on_v, on_q = pp + state.pq[c], state.pv[c] + state.vq[c], state.pq[c] + state.qq[c]
        trust = np.float32(1) / (spread + extra)
        out.p[c] = state.p[c] + on_p * trust * miss * unit
        out.v[c], out.q[c] = state.v[c] + on_v * trust * miss, state.q[c] + on_q * trust * miss
        out.pp[c], out.pv[c] = pp - on_p * on_p * trust, state.pv[c] - on_p * on_v * trust
        out.pq[c], out.vv[c] = state.pq[c] - on_p * on_q * trust, state.vv[c] - on_v * on_v * trust
        out.vq[c], out.qq[c] = state.vq[c] - on_v * on_q * trust, state.qq[c] - on_q * on_q * trust


@step
def to_end(end: Record, state: Record, unit: float, sign: float) -> None:
    """`sign` is −1 for a state whose filter ran against the direction of its partner's."""
    flip, volume, fit = np.float32(sign), 1.0, 0.0
    for c in range(CHANNELS):
        v, pv, vq = flip * state.v[c], flip * state.pv[c], flip * state.vq[c]
        inverse = np.float32(1) / (state.vv[c] * state.qq[c] - vq * vq)
        jvv, jvq, jqq = state.qq[c] * inverse, -vq * inverse, state.vv[c] * inverse
        hv, hq = jvv * v + jvq * state.q[c], jvq * v + jqq * state.q[c]
        bv, bq = jvv * pv + jvq * state.pq[c], jvq * pv + jqq * state.pq[c]
        end.jvv[c], end.jvq[c], end.jqq[c], end.hv[c], end.hq[c], end.bv[c], end.bq[c] = jvv, jvq, jqq, hv, hq, bv, bq
        end.p[c], end.offset[c] = state.p[c], -bv * v - bq * state.q[c]
        end.free[c] = max(state.pp[c] - bv * pv - bq * state.pq[c], np.float32(1e-7))
        volume *= inverse
        fit += hv * v + hq * state.q[c]
    end.unit, end.own = unit, 0.5 * (math.log(volume) - fit)


@step
def _join(past: Record, future: Record, model: Record, c: int) -> tuple[Any, ...]:
    """One channel's velocity and pose given both sides, and the jump in position that is then left between them."""
    one = np.float32(1)
    jvv, jqq = past.jvv[c] + future.jvv[c] - one / model.speed[c], past.jqq[c] + future.jqq[c] - one / model.pose[c]
    jvq, hv, hq = past.jvq[c] + future.jvq[c], past.hv[c] + future.hv[c], past.hq[c] + future.hq[c]
    inverse = one / (jvv * jqq - jvq * jvq)
    v, q = (jqq * hv - jvq * hq) * inverse, (jvv * hq - jvq * hv) * inverse
    bv, bq = past.bv[c] - future.bv[c], past.bq[c] - future.bq[c]
    on_v, on_q = (jqq * bv - jvq * bq) * inverse, (jvv * bq - jvq * bv) * inverse
    unit = np.float32(0.5 * (past.unit + future.unit)) if c < 2 else one
    jump = (past.p[c] - future.p[c]) / unit + past.offset[c] - future.offset[c] + bv * v + bq * q
    return jump, past.free[c] + future.free[c] + bv * on_v + bq * on_q, v, q, on_v, on_q, inverse, hv * v + hq * q, unit


@step
def meet(past: Record, future: Record, model: Record) -> tuple[float, float, float]:
    """The parts of log p(future | past) / p(future), for two ends at the same moment.

    They are the log ratio for velocity and pose, the squared Mahalanobis jump in position, and the logarithm of that
    jump's volume. In the Gaussian model the whole is the first less half of the other two, up to a constant.
    """
    volume, fit, distance, spread = 1.0, 0.0, 0.0, 1.0
    for c in range(CHANNELS):
        jump, variance, _, _, _, _, inverse, agreement, _ = _join(past, future, model, c)
        volume *= inverse * model.speed[c] * model.pose[c]
        fit += agreement
        distance += jump * jump / variance
        spread *= variance
    return past.own + future.own + 0.5 * (math.log(volume) + fit), distance, math.log(spread)


@step
def blend(past: Record, future: Record, model: Record, c: int, pose_share: float) -> float:
    """One channel's most likely value, given both sides."""
    jump, variance, v, q, on_v, on_q, _, _, unit = _join(past, future, model, c)
    pull = jump / variance
    p = past.offset[c] + past.bv[c] * v + past.bq[c] * q - (past.free[c] + past.bv[c] * on_v + past.bq[c] * on_q) * pull
    return past.p[c] + unit * (p + pose_share * (q - on_q * pull))
