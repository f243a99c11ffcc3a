"""The periodogram and autocorrelation, for comparison.

Both are given what they need to compete: a 5% significance level, unobserved positions held at the
mean, harmonics folded into their period, and an offset.
"""

import numpy as np
from scipy.special import ndtri, pdtrc

from nextstop.mining.periods.period import Period, at_best_offset

FALSE_ALARMS = 0.05


def by_periodogram(ones: np.ndarray, observed: np.ndarray, max_period: int) -> list[Period]:
    """Power is taken at exactly 1 / period, so a period need not divide the length."""
    centred = _centred(ones, observed)
    energy, positions = centred @ centred, np.arange(len(ones))
    periods = range(2, max_period + 1)
    peaks = []
    for period in periods:
        folded = np.bincount(positions % period, centred)
        power = abs(np.fft.rfft(folded)[1]) ** 2 / energy
        # In noise it is exponential, except at period 2, where it is a squared normal.
        level = FALSE_ALARMS / len(periods)
        if power > (ndtri(level / 2) ** 2 if period == 2 else -np.log(level)):
            peaks.append((power, period))
    # Long periods lie closer together than the spectrum can resolve: keep the top of each peak.
    distinct: list[int] = []
    for _, period in sorted(peaks, reverse=True):
        if all(abs(1 / period - 1 / other) * len(ones) > 1 for other in distinct):
            distinct.append(period)
    return [
        at_best_offset(period, ones, observed)
        for period in distinct
        if not any(other > period and other % period == 0 for other in distinct)
    ]


def by_autocorrelation(ones: np.ndarray, observed: np.ndarray, max_period: int) -> list[Period]:
    """Significant peaks of the autocorrelation that are not multiples of a shorter one."""
    centred, rate = _centred(ones, observed), ones[observed].mean()
    lags = range(1, max_period + 2)
    pairs = np.array([(observed[lag:] & observed[:-lag]).sum() for lag in lags])
    sums = np.array([centred[lag:] @ centred[:-lag] for lag in lags])
    correlation = sums / np.maximum(pairs, 1)
    periods: list[int] = []
    for lag in range(2, max_period + 1):
        before, here, after = correlation[lag - 2 : lag + 1]
        if here < max(before, after) or any(lag % period == 0 for period in periods):
            continue
        if (
            pairs[lag - 1]
            and _chance(sums[lag - 1], pairs[lag - 1], rate) < FALSE_ALARMS / max_period
        ):
            periods.append(lag)
    return [at_best_offset(period, ones, observed) for period in periods]


def _chance(total: float, pairs: int, rate: float) -> float:
    """A Poisson tail with the sum's variance: a normal one is too thin for sparse sequences."""
    variance = pairs * (rate * (1 - rate)) ** 2
    return float(pdtrc(np.ceil(variance + total) - 1, variance)) if total > 0 else 1.0


def _centred(ones: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.where(observed, ones - ones[observed].mean(), 0.0)
