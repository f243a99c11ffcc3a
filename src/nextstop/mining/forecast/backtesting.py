"""How often the forecast would have been right: each past week, forecast from the days before."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextstop.core.records.habits import CalibrationBand, ForecastScore
from nextstop.mining.forecast.chances import LISTED_FROM, chances_of
from nextstop.mining.forecast.history import History
from nextstop.mining.forecast.network import Weights

WARM_UP_DAYS = 28
BANDS = (0, 0.2, 0.4, 0.6, 0.8, 1)
# An (area, day) that had a chance, or a visit then or a week before.
PAIR = np.dtype([("probability", "f8"), ("last_week", "?"), ("came", "?")])


class Backtest(NamedTuple):
    weeks: int
    pairs: np.ndarray  # PAIR


def backtest(history: History, weights: Weights | None = None, every_weeks: int = 1) -> Backtest:
    """Only observed days are scored: on the others nobody knows whether a forecast came true."""
    found = [
        _week(history, start, days, weights) for start, days in scored_weeks(history, every_weeks)
    ]
    return Backtest(len(found), np.concatenate([np.zeros(0, PAIR), *found]))


def score_of(backtests: Iterable[Backtest]) -> ForecastScore:
    """Of one user, or of several together."""
    scored = [each for each in backtests if each.weeks]
    pairs = np.concatenate([np.zeros(0, PAIR), *(each.pairs for each in scored)])
    probability, came = pairs["probability"], pairs["came"]
    listed, repeated = came[probability >= LISTED_FROM], came[pairs["last_week"]]
    ranked = came[np.argsort(-probability, kind="stable")][: (probability > 0).sum()]
    needed = int(np.searchsorted(ranked.cumsum(), repeated.sum())) + 1
    is_matched = repeated.any() and needed <= len(ranked)
    bands = [(a, b, pairs[(probability > a) & (probability <= b)]) for a, b in pairwise(BANDS)]
    return ForecastScore(
        users=len(scored),
        weeks=sum(each.weeks for each in scored),
        visits=int(came.sum()),
        forecasts=len(listed),
        precision=_share(listed.sum(), len(listed)),
        recall=_share(listed.sum(), came.sum()),
        last_week_precision=_share(repeated.sum(), len(repeated)),
        last_week_recall=_share(repeated.sum(), came.sum()),
        precision_at_last_week_recall=_share(repeated.sum(), needed) if is_matched else None,
        calibration=[
            CalibrationBand(
                float(low),
                float(high),
                len(band),
                round(float(band["probability"].mean()), 4),
                int(band["came"].sum()),
            )
            for low, high, band in bands
            if len(band)
        ],
    )


def scored_weeks(history: History, every_weeks: int) -> Iterator[tuple[int, np.ndarray]]:
    if not len(history.presences):
        return
    observed = history.observed
    for start in range(observed[0] + WARM_UP_DAYS, observed[-1] + 1, 7 * every_weeks):
        days = observed[(observed >= start) & (observed < start + 7)]
        if len(days) and history.days.min() < start:
            yield start, days


def _week(history: History, start: int, days: np.ndarray, weights: Weights | None) -> np.ndarray:
    pairs = np.zeros((len(history.lat), len(days)), PAIR)
    areas, values = chances_of(history.before(start), start, days, weights)
    pairs["probability"][areas] = values
    pairs["last_week"], pairs["came"] = history.arrivals_on(days - 7), history.arrivals_on(days)
    return np.asarray(pairs[(pairs["probability"] > 0) | pairs["last_week"] | pairs["came"]])


def _share(part: int, whole: int) -> float | None:
    return round(float(part / whole), 4) if whole else None
