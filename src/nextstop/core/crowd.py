"""What other people's visits may tell a user.

Each person counts once at a place, by their first visit, and only from when three people have
been there. It is read as of a daily boundary, so no answer moves when someone else arrives.
Every ranker reads it with the scans at the end of this file, and `is_crowd` is the rule of three.
"""

import time
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from nextstop.core.compiled import compiled, first_from, prefetch, subroutine
from nextstop.core.indexes.arrays import State, pair_order, stable_order
from nextstop.core.indexes.visit_index import VisitIndex
from nextstop.core.local_time import DAY_S, HOUR_S

MIN_PEOPLE = 3
BOUNDARY_S = 9 * HOUR_S  # after midnight UTC
RETURN_S = 12 * HOUR_S  # a visit this long after the first is coming back
LATELY_S = 30 * DAY_S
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
WHOLE_LIST = 2**31
_INDEXES = "by_place", "by_origin", "by_user", "everyone"


def boundary_before(time_s: int) -> int:
    """The last daily boundary at or before a moment."""
    return (time_s - BOUNDARY_S) // DAY_S * DAY_S + BOUNDARY_S


def cutoff_s(now_s: int) -> int:
    """A question asked at `now_s` knows the crowd's visits from before this moment."""
    return boundary_before(min(now_s, int(time.time())))


class Lists(NamedTuple):
    """A `VisitIndex` of the crowd's visits."""

    spans: np.ndarray
    pool: np.ndarray


class CrowdArrays(NamedTuple):
    """A `Crowd` as compiled code reads it."""

    visits: np.ndarray
    by_place: Lists
    by_user: Lists
    by_origin: Lists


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

    _last_cutoff = -NEVER_S, 0  # with its rows, which one answer asks for several times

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
        self._index(found.take(counted[stable_order(hours - hours.min(initial=0))]), users, places)

    def without(self, user: int) -> Self | None:
        """As if the user had never been there, or None if that changes other people's rows too.

        It does where they were among a place's first three, since the place then counts later.
        """
        own = self.visits[self.by_user[user]]
        firsts = self.by_place.pool[self.by_place.spans["start"][own["place"]]]
        if (own["visited_s"] <= self.visits["time_s"][firsts]).any():
            return None
        if not len(own):
            return self
        crowd, rest = (
            type(self).__new__(type(self)),
            self.visits.compress(self.visits["user"] != user),
        )
        crowd._index(rest, len(self.by_user.spans), len(self.by_place.spans))
        return crowd

    def _index(self, visits: np.ndarray, users: int, places: int) -> None:
        self.visits = visits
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
        rows = self.rows_before(cutoff_s(now_s))
        return _others(self.arrays, int(user), rows, np.asarray(places, np.int64))

    def lately(self, now_s: int) -> np.ndarray:
        """The place of each first visit in the last month that has any, up to the boundary."""
        if not (rows := self.rows_before(cutoff_s(now_s))):
            return self.visits["place"][:0]
        since_s = self.visits["time_s"].item(rows - 1) - LATELY_S
        visits = self.visits[len(self.everyone.until(self.visits, 0, since_s, 0)) : rows]
        return np.asarray(visits["place"][visits["visited_s"] >= since_s])

    @cached_property
    def arrays(self) -> CrowdArrays:
        indexes = self.by_place, self.by_user, self.by_origin
        return CrowdArrays(self.visits, *(Lists(x.spans, x.pool) for x in indexes))

    def rows_before(self, until_s: int) -> int:
        """`visits` are in time order, so those that count at a cutoff are the rows below this."""
        if (last := self._last_cutoff)[0] != until_s:
            known = self.everyone.until(self.visits, 0, until_s, 0)
            self._last_cutoff = last = until_s, len(known)
        return last[1]

    def reserve(self, users: int, places: int) -> None:
        self.by_user.reserve(users)
        self.by_place.reserve(places)
        self.by_origin.reserve(places)
        vars(self).pop("arrays", None)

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
        if is_crowd(people[visit.place]):
            last_place[visit.user], last_s[visit.user] = visit.place, hour_s
    return third_s


@compiled
def _others(crowd: CrowdArrays, user: int, rows: int, places: np.ndarray) -> np.ndarray:
    is_own, counts = np.zeros(len(crowd.by_place.spans), np.bool_), np.empty(len(places), np.int64)
    mark_own(crowd, user, rows, is_own, True)
    _count_others(crowd.by_place, rows, is_own, places, counts)
    return counts


@subroutine
def _count_others(
    lists: Lists, rows: int, is_own: np.ndarray, places: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(places)):
        others = count_of(lists, places[i], rows) - is_own[places[i]]
        counts[i] = others if is_crowd(others) else 0


@subroutine
def is_crowd(people: Any) -> Any:
    """Whether so many other people may be told of. It takes a number or an array, in Python too."""
    return people >= MIN_PEOPLE


@subroutine
def has_crowd(crowd: CrowdArrays, place: int, user: int, rows: int) -> bool:
    """`is_crowd` for a place's visitors besides the user, without counting them all."""
    span, pool = crowd.by_place.spans[place], crowd.by_place.pool
    if span.count > MIN_PEOPLE and pool[span.start + MIN_PEOPLE] < rows:
        return True  # even if the user is one of them
    others = 0
    for j in range(span.start, span.start + min(span.count, MIN_PEOPLE)):
        others += pool[j] < rows and crowd.visits[pool[j]].user != user
    return bool(is_crowd(others))


@subroutine
def count_of(lists: Lists, key: int, rows: int) -> int:
    """How many of a list's visits count. `rows` is from `Crowd.rows_before`, so none is read."""
    start, count = lists.spans[key].start, int(lists.spans[key].count)
    if count == 0 or lists.pool[start + count - 1] < rows:
        return count  # serving nearly always asks about the present
    return first_from(lists.pool[start : start + count], rows)


@subroutine
def latest(visits: np.ndarray, lists: Lists, key: int, rows: int, most: int) -> tuple[int, int]:
    """The part of the pool that has the last few of those. It starts loading their visits."""
    first = lists.spans[key].start
    end = first + count_of(lists, key, rows)
    for j in range(max(first, end - most), end):
        prefetch(visits, lists.pool[j])
    return max(first, end - most), end


@subroutine
def own_part(crowd: CrowdArrays, user: int, rows: int) -> tuple[int, int]:
    """Of `by_user.pool`. It may hold a visit that the user has since taken back."""
    return latest(crowd.visits, crowd.by_user, user, rows, WHOLE_LIST) if user >= 0 else (0, 0)


@subroutine
def mark_own(crowd: CrowdArrays, user: int, rows: int, marks: np.ndarray, value: bool) -> None:
    """Set the mark of each place where the crowd counts the user."""
    start, end = own_part(crowd, user, rows)
    for j in range(start, end):
        marks[crowd.visits[crowd.by_user.pool[j]].place] = value
