"""What a user's views, clicks, bookings and showings add up to. They count for that user alone."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S

# An event's kind is stored as its index here. The others are kept only for their ids.
KINDS = "shown", "view", "click", "booking", "like", "dislike", "save", "dismiss", "rating"
SHOWN, VIEW, CLICK, BOOKING = range(4)
EVENT_KINDS = KINDS[: BOOKING + 1]
EVENT = np.dtype([("time_s", "i8"), ("expires_s", "i8"), ("place", "i4"), ("kind", "i4")])

SAME_OCCASION_S = 1800  # a report that is sent twice, or a list that is drawn again, counts once
# By kind, and in likes: what one occasion counts for, and the most that all at one place can.
STRENGTH, MOST = np.array([0, 0.15, 0.5, 1.5]), np.array([0, 0.3, 0.9, 2.0])
HALVES_DAYS = np.array([7, 30, 30, 365])
MAX_PLACES = 60


class Interest(NamedTuple):
    """The places that a user has shown most interest in, the strongest first."""

    places: np.ndarray
    strengths: np.ndarray  # with 1 for a like
    kinds: np.ndarray  # the strongest at each


NO_INTEREST = Interest(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))


class Events:
    """One user's. What follows from them is kept until one expires."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self._first_expiry_s = 0
        self._showings: tuple[object, ...] = ()

    def interest(self) -> Interest:
        self._catch_up()
        return self._interest

    def passed_over(
        self, places: np.ndarray, until_s: int, taken_up: Sequence[tuple[int, int]]
    ) -> np.ndarray:
        """How often each was shown before a moment and since the user last took it up, fading.

        `taken_up` has the places that they liked or saved, with the times.
        """
        self._catch_up()
        if self._showings[:1] != (until_s,) or self._showings[1] is not taken_up:
            self._showings = until_s, taken_up
            self._shown = _showings(self._occasions, until_s, taken_up)
        rows, counts = self._shown
        at = np.searchsorted(rows[:-1], places)
        return np.asarray(counts[at] * (rows[at] == places))

    def _catch_up(self) -> None:
        if (clock_s := time.time()) >= self._first_expiry_s:
            live = self.rows[(self.rows["expires_s"] > clock_s) & (self.rows["kind"] <= BOOKING)]
            self._first_expiry_s = live["expires_s"].min(initial=2**62)
            self._occasions, self._showings = _occasions(live), ()
            self._interest = _interest(self._occasions[self._occasions["kind"] != SHOWN])


def _occasions(events: np.ndarray) -> np.ndarray:
    """The first event of each occasion, by place, kind and time."""
    # Times end before 2**32.
    keys = (events["place"].astype(np.int64) * 4 + events["kind"]) << 32 | events["time_s"]
    order = np.argsort(keys)
    is_first = np.diff(keys[order], prepend=-SAME_OCCASION_S) >= SAME_OCCASION_S
    return np.asarray(events.take(order[is_first]))


def _interest(own: np.ndarray) -> Interest:
    """Ages count back from the latest, so that an old log answers as it did when new."""
    if not len(own):
        return NO_INTEREST
    kinds, days = own["kind"], (own["time_s"].max() - own["time_s"]) // DAY_S
    places, which = np.unique(own["place"], return_inverse=True)
    weights = STRENGTH[kinds] * 0.5 ** (days / HALVES_DAYS[kinds])
    sums = np.minimum(np.bincount(4 * which + kinds, weights, 4 * len(places)).reshape(-1, 4), MOST)
    best = np.argsort(-(strengths := sums.max(axis=1)), kind="stable")[:MAX_PLACES]
    return Interest(places[best].astype(np.int64), strengths[best], sums[best].argmax(axis=1))


def _showings(
    own: np.ndarray, until_s: int, taken_up: Sequence[tuple[int, int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Places in order, with their counts. Both end in a spare item, for a place past the last."""
    wanted = own[own["kind"] >= CLICK]
    rows, times_s = np.array(taken_up, np.int64).reshape(-1, 2).T
    rows, times_s = np.append(wanted["place"], rows), np.append(wanted["time_s"], times_s)
    shown = own[(own["kind"] == SHOWN) & (own["time_s"] < until_s)]
    places, which = np.unique(np.append(shown["place"], rows), return_inverse=True)
    since_s, own_rows = np.zeros(len(places), np.int64), which[: len(shown)]
    np.maximum.at(since_s, which[len(shown) :], times_s)
    days = until_s // DAY_S - shown["time_s"] // DAY_S
    weights = 0.5 ** (days / HALVES_DAYS[SHOWN]) * (shown["time_s"] > since_s[own_rows])
    return np.append(places, -1), np.bincount(own_rows, weights, len(places) + 1)
