"""Comparing two groups of users by the shares of shown places that they clicked and visited."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nextstop.core.crowd import is_crowd
from nextstop.core.records.scenarios import Estimate, Responses

RATES = "click rate", "hit rate"
MIN_USERS = 100  # in each variant
FALSE_WINNERS = 0.05  # of experiments with equal variants, by either rate and at any look
TIGHTEST_AT = 200  # users. The interval is narrowest for experiments some ten times as large


class Totals(NamedTuple):
    """Of one group. The means and variances are over its users, in the order of `RATES`."""

    users: int
    shown: int
    means: list[float]
    variances: list[float]  # of those means


class Comparison(NamedTuple):
    click_gain: Estimate | None
    hit_gain: Estimate | None
    winner: Literal["a", "b"] | None
    verdict: str


def totals_of(counts: np.ndarray) -> Totals:
    """It has a row for each user, with the places shown, clicked and visited."""
    if not is_crowd(users := len(counts)):
        return Totals(users, int(counts[:, 0].sum()), [], [])
    shares = counts[:, 1:] / counts[:, :1]
    # As if one more user had differed by a place, so that a rate of nought is not certain.
    variances = (shares.var(axis=0, ddof=1) + np.mean(counts[:, 0] ** -2.0) / users) / users
    return Totals(users, int(counts[:, 0].sum()), shares.mean(axis=0).tolist(), variances.tolist())


def responses_of(totals: Totals) -> Responses:
    halves = [1.96 * math.sqrt(x) for x in totals.variances]
    rates = [
        Estimate(x, max(x - y, 0), min(x + y, 1)) for x, y in zip(totals.means, halves, strict=True)
    ]
    click_rate, hit_rate = rates if rates else (None, None)
    return Responses(totals.users, totals.shown, click_rate, hit_rate)


def compare(a: Totals, b: Totals) -> Comparison:
    if not a.users + b.users:
        verdict = "It is too early to tell. No `shown` event has cited one of its lists yet."
        return Comparison(None, None, None, verdict)
    if min(a.users, b.users) < MIN_USERS:
        verdict = f"It is too early to tell. Each variant needs {MIN_USERS} users, and they have"
        return Comparison(None, None, None, f"{verdict} {a.users:,} and {b.users:,}.")
    gains = [_gain(a, b, rate) for rate in range(len(RATES))]
    sides: tuple[Literal["a", "b"], ...] = "a", "b"
    ahead = {x: sides[y.low > 0] for x, y in zip(RATES, gains, strict=True) if y.low * y.high > 0}
    if not ahead:
        verdict = "It is too early to tell, or the variants are alike. Neither is clearly better."
        return Comparison(gains[0], gains[1], None, verdict)
    if len(winners := set(ahead.values())) > 1:
        verdict = "Variant {} has the higher click rate, but variant {} has the higher hit rate."
        return Comparison(gains[0], gains[1], None, verdict.format(*ahead.values()))
    winner = winners.pop()
    verdict = f"Variant {winner} is better. It has the higher {' and '.join(ahead)}."
    return Comparison(gains[0], gains[1], winner, verdict)


def _gain(a: Totals, b: Totals, rate: int) -> Estimate:
    """Robbins's normal-mixture confidence sequence, which holds at all looks together."""
    growth = (a.users + b.users) / TIGHTEST_AT
    errors = (1 + 1 / growth) * (math.log1p(growth) - 2 * math.log(FALSE_WINNERS / len(RATES)))
    gain = b.means[rate] - a.means[rate]
    half = math.sqrt(errors * (a.variances[rate] + b.variances[rate]))
    return Estimate(gain, gain - half, gain + half)
