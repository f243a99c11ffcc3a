"""What other people have done at the candidate, each counted once, as of the daily boundary."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine
from nextstop.core.crowd import CrowdArrays, count_of, is_crowd, latest, mark_own
from nextstop.core.local_time import DAY_S
from nextstop.models.fusion.kernels import bell, fading, hours_apart, hours_until, local_hour
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray
from nextstop.models.kernels import Record

NAMES = (
    "visitors",
    "newcomers_per_day",
    "days_since_a_newcomer",
    "newcomers_in_last_days",
    "newcomers_in_last_weeks",
    "share_who_returned",
    "crowd_at_this_hour",
    "crowd_in_coming_hours",
    "crowd_on_this_day_type",
    "crowd_on_this_weekday",
    "is_private",
)
RECENT_VISITS = 24
NEVER = 1000.0
QUARTERS = 96  # of an hour in a day. First visits are on the hour, and offsets in quarters


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    visits, pool = batch.crowd.visits, batch.crowd.by_place.pool
    is_own = np.zeros(len(batch.places), np.bool_)
    by_quarter, parts = np.empty((QUARTERS, 2)), np.zeros((len(candidates.items), 3), np.int64)
    for i in range(len(batch.queries)):
        query = batch.queries[i]
        hour = local_hour(query.when_s, query.when_offset_s)
        day_of_week = np.uint64((query.when_s + query.when_offset_s) // DAY_S % 7)
        # Ages count from the crowd's latest visit, so trends outlive a pause in the data.
        clock_s = visits[query.crowd_rows - 1].time_s if query.crowd_rows else 0
        for quarter in range(QUARTERS):
            then = (quarter / 4 + 0.5) % 24
            by_quarter[quarter, 0] = bell(hours_apart(then, hour), 2.0)
            by_quarter[quarter, 1] = fading(hours_until(hour, then), 4.0)
        first, last = candidates.bounds[i], candidates.bounds[i + 1]
        _find_visitors(batch.crowd, query, candidates.items[first:last], is_own, parts[first:last])
        for row in range(first, last):
            others, start, end = parts[row, 0], parts[row, 1], parts[row, 2]
            seen = days = weeks = returned = at_hour = coming = day_type = weekday = 0.0
            newest, oldest = NEVER, 0.0
            for j in range(start, end):
                visit = visits[np.uint32(pool[np.uint64(j)])]
                if visit.user == query.user:
                    continue
                # Unsigned, which spares each division and each index a test of its sign.
                age = 1.0 * (np.uint64(clock_s - visit.visited_s) // np.uint64(DAY_S))
                seen, newest, oldest = seen + 1, min(newest, age), max(oldest, age)
                days += fading(age, 3.0)
                weeks += fading(age, 30.0)
                returned += visit.returned_s < query.cutoff_s
                of_week = (
                    np.uint64(visit.visited_s + visit.offset_s)
                    // np.uint64(900)
                    % np.uint64(7 * QUARTERS)
                )
                at_hour += by_quarter[of_week % np.uint64(QUARTERS), 0]
                coming += by_quarter[of_week % np.uint64(QUARTERS), 1]
                day_type += visit.day_off == query.when_day_off
                weekday += of_week // np.uint64(QUARTERS) == day_of_week
            values = (
                others + 0.5,
                seen / (oldest + 3),
                newest + 0.5,
                days,
                weeks,
                (returned + 0.3) / (seen + 1),
                (at_hour + 0.13) / (seen + 1),
                (coming + 0.14) / (seen + 1),
                (day_type + 0.5) / (seen + 1),
                (weekday + 0.14) / (seen + 1),
                1.0 * batch.places[candidates.items[row].place].private,
            )
            for k in range(len(values)):
                signals[row, k] = values[k]


@subroutine
def _find_visitors(
    crowd: CrowdArrays, query: Record, items: np.ndarray, is_own: np.ndarray, parts: np.ndarray
) -> None:
    """For each candidate with a crowd: its size, and the part of the pool to read."""
    lists, rows = crowd.by_place, query.crowd_rows
    mark_own(crowd, query.user, rows, is_own, True)
    for i in range(len(items)):
        place = items[i].place
        others = count_of(lists, place, rows) - is_own[place]
        if is_crowd(others):
            parts[i, 0] = others
            parts[i, 1], parts[i, 2] = latest(crowd.visits, lists, place, rows, RECENT_VISITS)
    mark_own(crowd, query.user, rows, is_own, False)
