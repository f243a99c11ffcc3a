"""What other people's visits may tell a user.

Each person counts once at a place, by their first visit, and only from when three people have
been there. It is read as of a daily boundary, so no answer moves when someone else arrives.
"""

import time
from typing import Self

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.indexes.arrays import State, pair_order, stable_order
from nextstop.core.indexes.visit_index import VisitIndex, count_until
from nextstop.core.local_time import DAY_S, HOUR_S

MIN_PEOPLE = 3
BOUNDARY_S = 9 * HOUR_S  # after midnight UTC
RETURN_S = 12 * HOUR_S  # a visit this long after the first is coming back
NEVER_S = 2**62

# One person's first visit to a public place. Its times are rounded down to the hour.
FIRST_VISIT = np.dtype(
    [
        ("time_s", "i8"),  # when it began to count: at once, or when the third person came
        ("visited_s", "i8"),
        ("returned_s", "i8"),  # when they first came back, or NEVER_S
        ("offset_s", "i4"),
        ("user", "i4"),
        ("place", "i4"),
        ("came_from", "i4"),  # the last place before it that counted by then, or -1
        ("gap_h", "f4"),  # since they were there
        ("previous", "i4"),  # the rows of the person's first visits on either side, or -1
        ("following", "i4"),
        ("day_off", "?"),
    ],
    align=True,
)
_INDEXES = "by_place", "by_origin", "by_user", "everyone"


def boundary_before(time_s: int) -> int:
    """The last daily boundary at or before a moment."""
    return (time_s - BOUNDARY_S) // DAY_S * DAY_S + BOUNDARY_S


def cutoff_s(now_s: int) -> int:
    """A question asked at `now_s` knows the crowd's visits from before this moment."""
    return boundary_before(min(now_s, int(time.time())))


class Crowd:
    """Other people's visits, as far as any model may use them. Get it from `World.crowd`.

    Attributes:
        visits: A structured array with each person's first visit to each public place that three
            people have visited. It counts from `time_s`.
        by_place: The index of `visits` by place's row.
        by_origin: The index of `visits` by the row of the place that the person came from.
        by_user: The index of `visits` by user's row.
        everyone: The index of all of `visits`, under the one key 0.
    """

    def __init__(self, source: np.ndarray, users: int, places: int) -> None:
        order, is_new = pair_order(source["user"], source["place"])
        pair_of = np.empty(len(source), np.int32)
        pair_of[order] = np.cumsum(is_new, dtype=np.int32) - 1
        found = np.zeros(np.count_nonzero(is_new), FIRST_VISIT)
        del order, is_new  # on a large store, fresh memory costs more than the work
        third_s = _first_visits(source, _time_order(source), pair_of, found, users, places)
        found["time_s"] = np.maximum(found["visited_s"], third_s[found["place"]])
        counted = np.flatnonzero(found["time_s"] < NEVER_S)
        hours = found["time_s"][counted] // HOUR_S
        self.visits = visits = found.take(counted[stable_order(hours - hours.min(initial=0))])
        rows, moved = np.arange(len(visits)), np.flatnonzero(visits["came_from"] >= 0)
        self.by_place = VisitIndex(visits["place"], rows, places)
        self.by_origin = VisitIndex(visits["came_from"][moved], moved, places)
        self.by_user = VisitIndex(visits["user"], rows, users)
        self.everyone = VisitIndex(np.zeros(len(rows), np.int8), rows, 1)
        if len(own := self.by_user.pool):
            same_user = np.diff(visits["user"][own]) == 0
            visits["previous"][own] = np.append(-1, np.where(same_user, own[:-1], -1))
            visits["following"][own] = np.append(np.where(same_user, own[1:], -1), -1)

    def others(self, user: int, places: np.ndarray, now_s: int) -> np.ndarray:
        """Count the other people who have been to each place.

        Args:
            user: The row of the user who asks, or -1. They are left out.
            places: Rows of `world.places`.
            now_s: The moment of asking. Only visits before the last daily boundary count.

        Returns:
            A count for each place. It is 0 where there are fewer than three.

        Example:
            >>> import numpy as np
            >>> from nextstop.models.base import Model
            >>> from nextstop.models.query import Scores
            >>> class Busiest(Model):
            ...     reads_only_crowd = True
            ...     def score(self, world, queries):
            ...         places = np.arange(len(world.places))
            ...         crowd = world.crowd(max(query.now_s for query in queries))
            ...         counts = (crowd.others(q.user, places, q.now_s) for q in queries)
            ...         return [Scores(places, each) for each in counts]
            >>> nextstop.evaluate("checkins.csv", models=[Busiest])["Busiest"]["mrr"] > 0
            True
        """
        until_s, index = cutoff_s(now_s), self.by_place
        counts = _counts(index.spans, index.pool, self.visits, places, until_s)
        if user >= 0 and len(own := self.by_user.until(self.visits, user, until_s, 0)):
            counts -= np.isin(places, self.visits["place"][own])
        return np.where(counts >= MIN_PEOPLE, counts, 0)

    def rows_before(self, until_s: int) -> int:
        """`visits` are in time order, so those that count at a cutoff are the rows below this."""
        known = self.everyone.until(self.visits, 0, until_s, 0)
        return int(known[-1]) + 1 if len(known) else 0

    def reserve(self, users: int, places: int) -> None:
        self.by_user.reserve(users)
        self.by_place.reserve(places)
        self.by_origin.reserve(places)

    def state(self) -> State:
        indexes = {name: getattr(self, name).state(may_grow=False) for name in _INDEXES}
        return indexes | {"visits": self.visits}

    @classmethod
    def restored(cls, state: State) -> Self:
        crowd = cls.__new__(cls)
        crowd.visits = state["visits"].view(FIRST_VISIT)
        for name in _INDEXES:
            setattr(crowd, name, VisitIndex.restored(state[name]))
        return crowd


def _time_order(visits: np.ndarray) -> np.ndarray:
    """Then by user and place: not by the stored order, which a stranger's edits can change."""
    keys = visits["time_s"] << 31  # times end before 2**32
    keys |= visits["user"]
    order = np.argsort(keys, kind="stable")  # which is quick, as they are nearly in order
    is_same = np.diff(keys[order]) == 0
    if is_same.any():
        is_tied = np.append(is_same, False) | np.append(False, is_same)
        tied = order[is_tied]
        order[is_tied] = tied[np.lexsort((visits["place"][tied], keys[tied]))]
    return order


@compiled
def _first_visits(
    source: np.ndarray,
    order: np.ndarray,
    pair_of: np.ndarray,
    found: np.ndarray,
    users: int,
    places: int,
) -> np.ndarray:
    """Fills `found` by pair, and gives the hour at which each place's third person came.

    A visit to a place that does not count yet leaves no trace on anyone's other visits.
    """
    people, third_s = np.zeros(places, np.int32), np.full(places, NEVER_S)
    last_place, last_s = np.full(users, -1, np.int32), np.zeros(users, np.int64)
    for i in order:
        visit, first = source[i], found[pair_of[i]]
        hour_s = visit.time_s // HOUR_S * HOUR_S
        if first.returned_s == 0:
            first.visited_s, first.returned_s, first.offset_s = hour_s, NEVER_S, visit.offset_s
            first.user, first.place, first.day_off = visit.user, visit.place, visit.day_off
            first.came_from = last_place[visit.user]
            first.gap_h = (hour_s - last_s[visit.user]) / HOUR_S
            people[visit.place] += 1
            if people[visit.place] == MIN_PEOPLE:
                third_s[visit.place] = hour_s
        elif first.returned_s == NEVER_S and hour_s - first.visited_s >= RETURN_S:
            first.returned_s = hour_s
        if people[visit.place] >= MIN_PEOPLE:
            last_place[visit.user], last_s[visit.user] = visit.place, hour_s
    return third_s


@compiled
def _counts(
    spans: np.ndarray, pool: np.ndarray, visits: np.ndarray, places: np.ndarray, until_s: int
) -> np.ndarray:
    counts = np.empty(len(places), np.int64)
    for i in range(len(places)):
        counts[i] = count_before(spans, pool, visits, places[i], until_s)
    return counts


@subroutine
def count_before(
    spans: np.ndarray, pool: np.ndarray, visits: np.ndarray, key: int, until_s: int
) -> int:
    """How many of a list's visits count at a cutoff."""
    return count_until(spans, pool, visits, key, until_s, 0)
