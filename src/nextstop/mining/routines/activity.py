"""When a habit was being kept, and how likely it is to be kept next time."""

import math

import numpy as np

from nextstop.core.compiled import compiled_with_gil

SWITCH_COST = 4.5  # the log-likelihood that it takes to believe in a start, a pause or an end

# Fitted by log loss to forecasts for simulated people and half of the New York users.
HALF_LIFE_DAYS = 14
HALF_LIFE_CHANCES = 6  # rare habits forget by chances, or a month would wipe their record
PRIOR_HITS, PRIOR_MISSES = 0.5, 40
LONG_RUN_WEIGHT = 3  # in recent chances


@compiled_with_gil
def active_chances(kept: np.ndarray, rate: float, idle_rate: float) -> np.ndarray:
    """Which chances fell while the habit was alive: the likeliest path through two states."""
    hit, miss = math.log(rate / idle_rate), math.log((1 - rate) / (1 - idle_rate))
    # The lead of the best path that ends alive over the best that ends idle.
    leads, lead = np.empty(len(kept)), 0.0
    for i in range(len(kept)):
        leads[i] = lead = max(-SWITCH_COST, min(SWITCH_COST, lead)) + (hit if kept[i] else miss)
    active, alive = np.empty(len(kept), np.bool_), lead > 0
    for i in range(len(kept) - 1, -1, -1):
        active[i] = alive = leads[i] > 0 if abs(leads[i]) > SWITCH_COST else alive
    return active


def next_probability(days: np.ndarray, kept: np.ndarray) -> float:
    """From the chances since the first hit, the recent ones counting most.

    That first hit is left out, since the span was chosen to begin with it. The recent rate is drawn
    towards a long-run rate that starts low, because a routine gets noticed after a lucky run.
    """
    half_lives = np.minimum(
        (days[-1] - days) / HALF_LIFE_DAYS, np.arange(len(days))[::-1] / HALF_LIFE_CHANCES
    )
    weights, kept = 0.5 ** half_lives[1:], kept[1:]
    long_run = (kept.sum() + PRIOR_HITS) / (len(kept) + PRIOR_HITS + PRIOR_MISSES)
    return float((weights @ kept + LONG_RUN_WEIGHT * long_run) / (weights.sum() + LONG_RUN_WEIGHT))
