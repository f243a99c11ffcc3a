"""The usual time of a routine's arrivals, on a clock that wraps at midnight."""

from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S

DAY_MINUTES = 1440
NEAR_MINUTES = 75
USUAL_SHARE = 0.6
WEIGHED_S = (1800, DAY_S / 2)
RECENT_ARRIVALS = 120  # a routine whose hour has moved goes by its present hour
# From which hour each part of the day runs. The night wraps round.
PARTS = {5: "in the morning", 12: "in the afternoon", 17: "in the evening", 22: "at night"}


class Timing(NamedTuple):
    arrival_minute: int
    stay_minutes: int | None
    punctual: bool
    part_of_day: str | None


def minutes_apart(minutes: np.ndarray, origin: np.ndarray | int) -> np.ndarray:
    """The short way round the clock; negative where earlier."""
    return np.asarray((minutes - origin + DAY_MINUTES / 2) % DAY_MINUTES - DAY_MINUTES / 2)


def part_numbers(minutes: np.ndarray) -> np.ndarray:
    """Which of PARTS each time of day is in."""
    return np.asarray((np.searchsorted(list(PARTS), minutes / 60, "right") - 1) % len(PARTS))


def part_of_day(minute: int) -> str:
    return list(PARTS.values())[int(part_numbers(np.array(minute)))]


def importance(local_s: np.ndarray, stay_s: np.ndarray) -> np.ndarray:
    """A day's main arrival ends a long absence and begins a long stay."""
    known_s = np.nan_to_num(stay_s)
    away_s = np.append(DAY_S, np.diff(local_s) - known_s[:-1])
    return np.asarray(np.sqrt(np.clip(away_s, *WEIGHED_S) * np.clip(known_s, *WEIGHED_S)))


def usual_timing(local_s: np.ndarray, stay_s: np.ndarray, days: np.ndarray) -> Timing:
    """The middle of the densest cluster, so that coming back after lunch does not shift it."""
    local_s, stay_s, days = (values[-RECENT_ARRIVALS:] for values in (local_s, stay_s, days))
    minutes = local_s % DAY_S / 60
    apart = minutes_apart(minutes, minutes[:, None])
    weights = importance(local_s, stay_s)
    peak = (np.maximum(0, 1 - np.abs(apart) / NEAR_MINUTES) @ weights).argmax()
    near = np.abs(apart[peak]) <= NEAR_MINUTES
    minute = round(minutes[peak] + np.median(apart[peak, near])) % DAY_MINUTES
    stays_s = stay_s[near & np.isfinite(stay_s)]

    def is_usual(chosen: np.ndarray) -> bool:
        return len(set(days[chosen].tolist())) >= USUAL_SHARE * len(set(days.tolist()))

    parts = part_numbers(np.append(minutes, minute))
    return Timing(
        minute,
        round(float(np.median(stays_s)) / 60) if len(stays_s) else None,
        is_usual(near),
        part_of_day(minute) if is_usual(parts[:-1] == parts[-1]) else None,
    )
