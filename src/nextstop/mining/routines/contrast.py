"""Finds the schedule whose days stand out most from the other days of the same stretch of time."""

from typing import NamedTuple

import numpy as np
import scipy  # loads its parts on first use, which keeps other commands quick to start

from nextstop.mining.routines.candidates import CANDIDATES, counts_before
from nextstop.mining.routines.schedule import Schedule

FALSE_ALARMS = 0.03  # for one area, over all schedules and windows
MIN_HITS = 3
MARGIN_DAYS = 3  # a window that began right on a visit would be biased towards that day
MAX_PIECES = 8


class Contrast(NamedTuple):
    schedules: tuple[Schedule, ...]
    window: slice
    other_rate: float  # of visits on the window's other days


def best_contrast(
    labels: np.ndarray, visited: np.ndarray, log_shares: np.ndarray
) -> Contrast | None:
    """The most significant candidate by Fisher's exact test, if any is significant.

    The test takes the number of visits in a window as given, so a burst, which raises all of its
    days alike, is no evidence. Windows let a habit that lasted a while show in a long record.
    """
    positions = np.flatnonzero(visited)
    if not MIN_HITS <= len(positions) < len(visited):
        return None
    edges, starts, stops, shares = _windows(positions, len(visited))
    visit_edges = np.searchsorted(positions, edges)
    due_before = counts_before(labels, edges)
    hits_before = counts_before(labels[positions], visit_edges)
    all_hits = hits_before[stops] - hits_before[starts]
    window, candidate = np.nonzero(all_hits >= MIN_HITS)
    start, stop, hits = starts[window], stops[window], all_hits[window, candidate]
    due = due_before[stop, candidate] - due_before[start, candidate]
    days, visits = edges[stop] - edges[start], visit_edges[stop] - visit_edges[start]
    raised = np.flatnonzero(hits * days > visits * due)
    if not len(raised):
        return None
    log_p = _log_tail(hits[raised], due[raised], visits[raised], days[raised])
    log_p -= log_shares[candidate[raised]] + np.log(shares)[window[raised]]
    if log_p.min() > np.log(FALSE_ALARMS):
        return None
    best = raised[log_p.argmin()]
    return Contrast(
        CANDIDATES[candidate[best]].schedules,
        slice(int(edges[start[best]]), int(edges[stop[best]])),
        float((visits[best] - hits[best]) / (days[best] - due[best])),
    )


def _windows(positions: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """Edges; then for each window its first and last edge and its share of the false alarms."""
    pieces = min(MAX_PIECES, max(1, len(positions) // MIN_HITS))
    splits = np.arange(1, pieces) * len(positions) // pieces
    inner = (positions[splits - 1] + positions[splits] + 1) // 2
    first, last = max(positions[0] - MARGIN_DAYS, 0), min(positions[-1] + MARGIN_DAYS + 1, size)
    edges = np.unique([0, first, *inner, last, size])
    starts, stops = np.triu_indices(len(edges), 1)
    shares = np.full(len(starts), 0.3 / len(starts))
    for start, stop in (0, size), (first, last):
        shares[(edges[starts] == start) & (edges[stops] == stop)] += 0.35
    return edges, starts, stops, shares


def _log_tail(
    hits: np.ndarray, due: np.ndarray, visits: np.ndarray, days: np.ndarray
) -> np.ndarray:
    """A close upper bound on the log chance of at least that many hits, were days exchangeable."""
    log_factorial = scipy.special.gammaln(np.arange(1, days.max() + 2))
    misses, strays = due - hits, visits - hits
    rest = days - due - strays
    margins = sum(log_factorial[count] for count in (due, days - due, visits, days - visits))
    cells = sum(log_factorial[count] for count in (hits, misses, strays, rest, days))
    # Each further term of the tail is smaller than the last by at least this ratio.
    ratio = misses * strays / ((hits + 1) * (rest + 1))
    return np.asarray(margins - cells - np.log1p(-ratio))
