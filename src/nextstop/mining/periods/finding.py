"""Checks the arguments of `find_periods` and hands over to a method."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from nextstop.core.errors import InputError
from nextstop.mining.periods.evidence import by_evidence
from nextstop.mining.periods.matrix import by_matrix
from nextstop.mining.periods.period import Period
from nextstop.mining.periods.spectral import by_autocorrelation, by_periodogram

METHODS = ("evidence", "matrix", "periodogram", "autocorrelation")
MIN_SUPPORT = 0.6  # the highest at which the matrix method finds both of the paper's examples


def find_periods(
    sequence: ArrayLike,
    observed: ArrayLike | None = None,
    method: str = "evidence",
    *,
    min_support: float | None = None,
    max_period: int = 366,
) -> list[Period]:
    """The periods of the ones in a sequence of zeros and ones, by period and then offset.

    `observed` is as long as the sequence, and false where nothing is known; the sequence is ignored
    there. `min_support` drops weaker periods: by default 0.6 for the matrix method, and none for
    the others, which go by significance. A period is at least 2 and under half the length.
    """
    ones = _flags("sequence", sequence)
    seen = np.ones(len(ones), bool) if observed is None else _flags("observed", observed)
    if len(seen) != len(ones):
        raise InputError(f"observed has {len(seen)} values but the sequence has {len(ones)}.")
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method must be one of: {', '.join(METHODS)}.")
    if min_support is None:
        min_support = MIN_SUPPORT if method == "matrix" else 0
    elif not (isinstance(min_support, Real) and 0 <= float(min_support) <= 1):
        raise InputError("min_support must be a number from 0 to 1.")
    if not (isinstance(max_period, Integral) and int(max_period) >= 2):
        raise InputError("max_period must be a whole number, 2 or more.")

    ones &= seen
    longest = min(int(max_period), (len(ones) - 1) // 2)
    if longest < 2 or ones.sum() < 2:
        return []
    if method == "matrix":
        found = by_matrix(ones, seen, longest, min_support)
    elif ones[seen].all():
        return []  # no position stands out from any other
    elif method == "evidence":
        found = by_evidence(ones, seen, longest)
    else:
        spectral = by_periodogram if method == "periodogram" else by_autocorrelation
        found = spectral(ones, seen, longest)
    return sorted(
        (period for period in found if period.support >= min_support),
        key=lambda period: (period.period, period.offset),
    )


def _flags(name: str, values: ArrayLike) -> np.ndarray:
    problem = InputError(f"{name} must be a flat list of zeros and ones, or of booleans.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise problem from None
    if array.ndim != 1 or array.dtype.kind not in "biuf" or not np.isin(array, (0, 1)).all():
        raise problem
    return array.astype(bool)
