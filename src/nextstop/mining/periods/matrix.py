"""The matrix algorithm of "Recommending Locations Based on Users' Periodic Behaviors" (2017)."""

import numpy as np

from nextstop.mining.periods.period import Period


def by_matrix(
    ones: np.ndarray, observed: np.ndarray, max_period: int, min_support: float
) -> list[Period]:
    """Each pair of ones suggests a period, which is walked from the first of them to the end.

    A step is a hit when both of its ends are ones, and support is hits over steps. Unlike in the
    paper, a step with an unobserved end is not counted, and the matrix is never built: its cells
    are the gaps between ones, and the cells that a period clears are its later steps.
    """
    positions = np.flatnonzero(ones)
    found: dict[tuple[int, int], Period] = {}
    for start in positions.tolist():
        gaps = positions - start
        for period in gaps[(gaps > 1) & (gaps <= max_period) & (2 * gaps < len(ones))].tolist():
            if (period, start % period) in found:
                continue
            walk, seen = ones[start::period], observed[start::period]
            support = int((walk[:-1] & walk[1:]).sum()) / int((seen[:-1] & seen[1:]).sum())
            if support >= min_support:
                hits = tuple((start + period * np.flatnonzero(walk)).tolist())
                found[period, start % period] = Period(period, start % period, support, hits)
    return list(found.values())
