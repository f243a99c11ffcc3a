"""Which areas are Home and Work, and which once were."""

import numpy as np

from nextstop.core.history.timeline import HOME, WORK
from nextstop.core.local_time import DAY_S, HOUR_S

FORMER_HOME, FORMER_WORK = "Former home", "Former work"
PERIOD_DAYS = 28  # of days with data. Roles are judged over two periods
NIGHT_H = 8.0  # what a check-in at a residence counts for
MIN_NIGHTS = 2
MOST_OF_A_DAY_H = 10.0
SHIFT_H = 3.0
LONGEST_SHIFT_H = 13.0  # where someone spends more of a day, they live
MIN_SHIFTS = 4
MIN_SHIFTS_PER_DAY = 1.5 / 7


def find_roles(
    start_s: np.ndarray,
    end_s: np.ndarray,
    labels: np.ndarray,
    at_residence: np.ndarray,
    at_workplace: np.ndarray,
) -> dict[int, str]:
    """Roles by area. Times are local. The two masks mark visits whose place is known as such."""
    hours = (end_s - start_s) / HOUR_S
    hours = np.where(at_residence & (hours == 0), NIGHT_H, hours)
    nights = (end_s - 3 * HOUR_S) // DAY_S - (start_s - 3 * HOUR_S) // DAY_S + at_residence
    day = start_s // DAY_S
    whole = [np.arange(day[i], end_s[i] // DAY_S) for i in np.flatnonzero(hours > 24)]
    observed = np.unique(np.concatenate([day, end_s // DAY_S, *whole]))
    age_days = len(observed) - 1 - np.searchsorted(observed, day)

    # One row for each area and day, of the areas where any day was long enough to matter.
    pairs, first, pair_of = np.unique(labels << 20 | age_days, True, True)
    day_hours = np.bincount(pair_of, hours)
    areas = np.unique(pairs[day_hours >= SHIFT_H] >> 20)
    if not len(areas):
        return {}
    matters = np.isin(pairs >> 20, areas)
    cells = np.searchsorted(areas, pairs[matters] >> 20), age_days[first][matters] // PERIOD_DAYS
    periods = (len(observed) - 1) // PERIOD_DAYS + 1

    def by_period(values: np.ndarray) -> np.ndarray:
        table = np.zeros((len(areas), periods + 1))
        np.add.at(table, cells, values[matters])
        return table

    is_shift = day_hours >= SHIFT_H
    time_h, shifts, shift_h = map(by_period, (day_hours, is_shift, day_hours * is_shift))
    slept, lived, worked = (
        by_period(np.bincount(pair_of, x)) for x in (nights, at_residence, at_workplace)
    )
    homes, works = [], []
    for period in range(max(periods - 1, 1)):
        window, days = slice(period, period + 2), len(observed) - period * PERIOD_DAYS
        days = min(days, 2 * PERIOD_DAYS)
        spent_h, count = time_h[:, window].sum(axis=1), shifts[:, window].sum(axis=1)
        is_residence, is_workplace = (x[:, window].sum(axis=1) > 0 for x in (lived, worked))
        # A log that covers only outings has no home in it, however long they are.
        is_slept_at = slept[:, window].sum(axis=1) >= MIN_NIGHTS
        is_most_days = (spent_h >= MOST_OF_A_DAY_H * days) & (count >= MIN_NIGHTS)
        homes.append(_best(spent_h, (is_slept_at | is_most_days) & (is_residence | ~is_workplace)))
        is_regular = count >= max(MIN_SHIFTS, MIN_SHIFTS_PER_DAY * days)
        is_working_day = shift_h[:, window].sum(axis=1) <= LONGEST_SHIFT_H * count
        could_be = is_regular & (is_workplace | (is_working_day & ~is_residence))
        works.append(_best(count + spent_h / 1e6, could_be & (np.arange(len(areas)) != homes[-1])))

    has_faded = 3 * time_h[:, 0] < time_h.max(axis=1)
    roles = {row: FORMER_WORK for row in works[1:] if row >= 0 and has_faded[row]}
    roles |= {row: FORMER_HOME for row in homes[1:] if row >= 0 and has_faded[row]}
    roles |= {works[0]: WORK, homes[0]: HOME}
    return {int(areas[row]): role for row, role in roles.items() if row >= 0}


def _best(scores: np.ndarray, allowed: np.ndarray) -> int:
    return int(np.where(allowed, scores, -1).argmax()) if allowed.any() else -1
