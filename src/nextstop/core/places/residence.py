"""The patterns by which one person's visits mark a place as where they sleep or work.

Times are local. A visit's end equals its start where it is not known. `groups` numbers the
visits, such as by place, and each function gives the numbers that show its pattern.
"""

import re

import numpy as np

from nextstop.core.local_time import DAY_S, HOUR_S

NIGHT_S = 5 * HOUR_S  # a visit this long that covers four in the morning is sleep
SHIFT_S, SHIFTS = 4 * HOUR_S, 4
SPAN_DAYS = 28
# In a catalogue these are businesses, but in a log they are as often people's own labels.
_DWELLING = re.compile(
    r"^my\b|\b(apartment|flat|cottage|cabin|villa|home office|^studio|^farm)$"
    r"|\b(beach|lake|summer|country|\w+'s) (house|home|place)$",
    re.IGNORECASE,
)


def may_be_a_dwelling(category: str) -> bool:
    return bool(_DWELLING.search(category))


def is_night(start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    """For each visit."""
    first, last = ((x - 4 * HOUR_S) // DAY_S for x in (start_s, end_s))
    return np.asarray((end_s - start_s >= NIGHT_S) & (last > first))


def with_shifts(groups: np.ndarray, start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    is_shift = end_s - start_s >= SHIFT_S
    return with_days(groups[is_shift], start_s[is_shift], SHIFTS)


def with_days(groups: np.ndarray, start_s: np.ndarray, days: int) -> np.ndarray:
    """Those with visits on so many days of any four weeks."""
    keys = np.unique(groups.astype(np.int64) << 32 | start_s // DAY_S)
    later = keys[days - 1 :]
    return np.unique(later[later - keys[: len(later)] < SPAN_DAYS] >> 32)
