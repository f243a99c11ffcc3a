"""The mode of each step of a line, as the likeliest sequence of a hidden Markov model.

Its costs are round numbers that say how people move. They were chosen and checked as
docs/results/trips.md says.
"""

from collections.abc import Sequence

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.history.legs import MODE_OF, WAYS, LegRow
from nextstop.mining.trips.lines import SILENCE_S, Line

WALK, BIKE, VEHICLE, FLIGHT, UNKNOWN = range(5)  # as in `WAYS`
_STATE_OF = np.array([WAYS.index(MODE_OF[way]) for way in WAYS])
# What a minute at each speed costs in each mode. Any of them may stand still.
SPEEDS_M_S = np.array([0, 0.5, 1.2, 1.8, 2.5, 3.5, 5, 6.5, 8, 11, 16, 60, 100, 130])
COSTS = np.array(
    [
        [0.5, 0, 0, 0, 2, 5, 8, 10, 12, 14, 16, 30, 30, 30],
        [1.5, 2, 2, 1.2, 0.3, 0, 0, 1.2, 3, 7, 12, 30, 30, 30],
        [1, 1.5, 2, 2, 1.8, 1.5, 1, 0.5, 0, 0, 0, 0, 2, 10],
        [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 2, 0, 0],
    ]
)
# What a change of mode costs. People walk between any two others.
CHANGES = np.array([[0, 7, 5, 10], [7, 0, 16, 20], [5, 16, 0, 12], [10, 20, 12, 0]], float)
LONGEST_WEIGHT_S = 120  # a longer step tells no more than this
SURGE_M_S, SURGE_COST = 2.0, 1.0  # only a motor changes its speed so much from one step to the next
NAMED_GAIN = 9.0  # a minute: a source is believed unless the speed is impossible
NAMED_S = 10
# Over a silence, the straight line gives only the least speed.
SILENT_VEHICLE_M_S, SILENT_FLIGHT_M_S, SILENT_FLIGHT_M = 4.0, 55.0, 200_000


def ways_of(line: Line, named: Sequence[LegRow]) -> tuple[np.ndarray, np.ndarray]:
    """For each step, an index into `WAYS`, and whether that is what a source names."""
    steps_s, told = np.diff(line.time_s), _named_ways(line.time_s, named)
    told_states = np.where(told < 0, -1, _STATE_OF[told])
    states = _likeliest(steps_s, line.steps_m, told_states, COSTS, CHANGES)
    is_named = states == told_states
    return np.where(is_named, told, states), is_named


def _named_ways(time_s: np.ndarray, named: Sequence[LegRow]) -> np.ndarray:
    """For each step, the way that sources name for most of it, or -1. A detail wins a tie."""
    found = np.full(len(time_s) - 1, -1)
    if not named:
        return found
    most_s = np.minimum(np.diff(time_s) / 2, NAMED_S)
    for way in sorted({WAYS.index(x.way) for x in named} - {UNKNOWN}):
        spans = np.array(sorted(x[:2] for x in named if x.way == WAYS[way]))
        spans[:, 1] = np.maximum.accumulate(spans[:, 1])  # so that a repeat adds nothing
        spans[1:, 0] = np.maximum(spans[1:, 0], spans[:-1, 1])
        so_far_s = np.repeat(np.append(0, np.cumsum(spans[:, 1] - spans[:, 0])), 2)[1:-1]
        shared_s = np.diff(np.interp(time_s, spans.ravel(), so_far_s))
        found[shared_s >= most_s] = way
        most_s = np.maximum(most_s, shared_s)
    return found


@compiled
def _likeliest(
    steps_s: np.ndarray,
    steps_m: np.ndarray,
    told: np.ndarray,
    costs: np.ndarray,
    changes: np.ndarray,
) -> np.ndarray:
    """Viterbi's algorithm."""
    size = len(steps_s)
    totals, came_from = np.zeros((size + 1, UNKNOWN)), np.zeros((size, UNKNOWN), np.int64)
    for state in range(UNKNOWN):
        totals[0, state] = changes[WALK, state] / 2
    for i in range(size):
        for state in range(UNKNOWN):
            best = state
            for other in range(UNKNOWN):
                if (
                    totals[i, other] + changes[other, state]
                    < totals[i, best] + changes[best, state]
                ):
                    best = other
            cost = _cost(steps_s, steps_m, i, state, costs)
            if state == told[i]:
                cost -= NAMED_GAIN * min(steps_s[i], LONGEST_WEIGHT_S) / 60
            totals[i + 1, state] = totals[i, best] + changes[best, state] + cost
            came_from[i, state] = best
    state, states = 0, np.zeros(size, np.int64)
    for other in range(UNKNOWN):
        totals[size, other] += changes[other, WALK] / 2
        if totals[size, other] < totals[size, state]:
            state = other
    for i in range(size - 1, -1, -1):
        is_silent = steps_s[i] > SILENCE_S and state != told[i]
        states[i] = _silent_state(steps_s[i], steps_m[i]) if is_silent else state
        state = came_from[i, state]
    return states


@subroutine
def _cost(steps_s: np.ndarray, steps_m: np.ndarray, i: int, state: int, costs: np.ndarray) -> float:
    speed, knot = min(steps_m[i] / steps_s[i], SPEEDS_M_S[-1]), 1
    while SPEEDS_M_S[knot] < speed:
        knot += 1
    share = (speed - SPEEDS_M_S[knot - 1]) / (SPEEDS_M_S[knot] - SPEEDS_M_S[knot - 1])
    cost = (1 - share) * costs[state, knot - 1] + share * costs[state, knot]
    if i and state == BIKE and abs(speed - steps_m[i - 1] / steps_s[i - 1]) > SURGE_M_S:
        cost += SURGE_COST
    return float(cost * min(steps_s[i], LONGEST_WEIGHT_S) / 60)


@subroutine
def _silent_state(step_s: int, step_m: float) -> int:
    if step_m > max(SILENT_FLIGHT_M, SILENT_FLIGHT_M_S * step_s):
        return FLIGHT
    return VEHICLE if step_m > SILENT_VEHICLE_M_S * step_s else UNKNOWN
