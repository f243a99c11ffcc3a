"""Whether a catalogue's places are open at a moment, and until when."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.indexes.arrays import State as Saved, with_room
from nextstop.core.local_time import DAY_S, WEEK_S, date_of, local_datetime, offset_at, zone_named
from nextstop.core.places.hours_syntax import (
    DAY_MINUTES,
    Rule,
    forget_texts,
    rules_of,
)
from nextstop.core.places.timetable import (
    DOUBTFUL,
    JUST_OPENED,
    STATED,
    Site,
    forget_dates,
    mentions_holiday,
    periods_on,
)
from nextstop.core.public_holidays import holiday_at, holidays_in

OPEN, UNKNOWN, SHUT = 1, 0, -1
NO_HOURS = 0  # the index of a place that states none
_DEPENDS_ON_POSITION = re.compile(r"sunrise|sunset|dawn|dusk|(?<![a-z])[PS]H(?![a-z])", re.I)
# For any moment from `since_s` until `until_s`: when the hours are next unsure, and next shut.
_SPAN = np.dtype([(name, "i8") for name in ("since_s", "until_s", "doubt_s", "shut_s")])
_NEVER_S = 2**62
_DAYS_AHEAD = 8


class _Hours(NamedTuple):
    expression: str
    zone: str
    near: Position | None  # only for hours that follow the sun or holidays


class _Reading(NamedTuple):
    """What hours say for a while. It starts with the fields of `_SPAN`."""

    since_s: int
    until_s: int
    doubt_s: int
    shut_s: int
    is_open: bool | None = None
    open_until: datetime | None = None
    unmentioned: tuple[str, int] | None = None  # the zone and day, if some region has a holiday


_ALWAYS_UNKNOWN = _Reading(-_NEVER_S, _NEVER_S, -_NEVER_S, _NEVER_S)


class HoursIndex:
    """Numbers the distinct hours of a catalogue, and remembers the last answer of each."""

    def __init__(self) -> None:
        self._numbers: dict[_Hours, int] = {}
        self._hours: list[_Hours | None] = [None]
        self._spans = np.array([_ALWAYS_UNKNOWN[:4]], _SPAN)
        self._readings: dict[int, _Reading] = {}

    def add(self, expression: str | None, zone: str, at: Position) -> int:
        if not expression:
            return NO_HOURS
        is_local = _DEPENDS_ON_POSITION.search(expression)
        hours = _Hours(expression, zone, _rounded(at) if is_local else None)
        if hours not in self._numbers:
            self._numbers[hours] = len(self._hours)
            self._hours.append(hours)
            self._spans = with_room(self._spans, len(self._hours))
        return self._numbers[hours]

    def state(self) -> Saved:
        return {"hours": self._hours[1:]}

    @classmethod
    def restored(cls, state: Saved) -> Self:
        index = cls()
        index._hours += [x and _Hours(x[0], x[1], x[2] and tuple(x[2])) for x in state["hours"]]
        index._numbers = {hours: number for number, hours in enumerate(index._hours) if hours}
        index._spans = with_room(index._spans, len(index._hours))
        return index

    def remove(self, number: int) -> None:
        if hours := self._hours[number]:
            del self._numbers[hours]
            self._hours[number] = None
            self._readings.pop(number, None)
            forget_texts()
            forget_dates()

    def states(self, numbers: np.ndarray, time_s: int, for_s: int) -> np.ndarray:
        """`OPEN`, `SHUT` or `UNKNOWN` for each. It looks at most a week ahead."""
        spans = self._spans[numbers]
        is_stale = (time_s < spans["since_s"]) | (time_s >= spans["until_s"])
        if is_stale.any():
            stale, which = np.unique(numbers[is_stale], return_inverse=True)
            fresh = np.array([self._read(x, time_s)[:4] for x in stale.tolist()], _SPAN)
            self._spans[stale], spans[is_stale] = fresh, fresh[which]
        end_s = time_s + min(max(for_s, 1), WEEK_S)
        is_sure = (end_s <= spans["doubt_s"]).astype(np.int8)
        return np.where(end_s > spans["shut_s"], np.int8(SHUT), is_sure)

    def told(
        self, number: int, at: Position, time_s: int
    ) -> tuple[bool | None, datetime | None, str | None]:
        """A result's `is_open`, `open_until` and `holiday`."""
        is_open, open_until, unmentioned = self._read(number, time_s)[4:]
        holiday = holiday_at(unmentioned[0], _rounded(at), unmentioned[1]) if unmentioned else None
        return is_open, open_until, holiday

    def _read(self, number: int, time_s: int) -> _Reading:
        reading = self._readings.get(number)
        if reading is None or not reading.since_s <= time_s < reading.until_s:
            reading = self._readings[number] = _reading_at(self._hours[number], time_s)
        return reading


def _rounded(at: Position) -> Position:
    """To about a kilometre, so that neighbours share their answers."""
    return round(at[0], 2), round(at[1], 2)


class _Timeline:
    """The periods from the day before a moment, in UTC. Later days are read only when reached."""

    def __init__(self, rules: Sequence[Rule], site: Site, day: int) -> None:
        self._rules, self._site, self._next, self._last = rules, site, day - 1, day + _DAYS_AHEAD
        self.periods: list[tuple[int, int, int]] = []
        self._read_day()
        self._read_day()

    def end_of(self, least: int, time_s: int) -> int:
        """The first moment from `time_s` that no period of at least that state covers."""
        while True:
            for start_s, end_s, state in self.periods:
                if start_s <= time_s < end_s and state >= least:
                    time_s = end_s
            if time_s < _moment_s(self._site.zone, self._next, 0):
                return time_s
            if self._next > self._last:
                return _NEVER_S
            self._read_day()

    def _read_day(self) -> None:
        zone, day = self._site.zone, self._next
        for start, end, state in periods_on(self._rules, self._site, day):
            # Mappers write 23:59 for midnight, and mean no minute's break.
            end += end == DAY_MINUTES - 1
            self.periods.append((_moment_s(zone, day, start), _moment_s(zone, day, end), state))
        self.periods.sort()
        self._next += 1


def _reading_at(hours: _Hours | None, time_s: int) -> _Reading:
    if hours is None or not (rules := rules_of(hours.expression)):
        return _ALWAYS_UNKNOWN
    zone, day = hours.zone, _day_at(hours.zone, time_s)
    timeline = _Timeline(rules, Site(zone, hours.near or (0, 0)), day)
    edges = [x for period in timeline.periods for x in period[:2]]
    since_s = max([_moment_s(zone, day, 0), *(x for x in edges if x <= time_s)])
    until_s = min([_moment_s(zone, day + 1, 0), *(x for x in edges if x > time_s)])
    stated_s, doubt_s = timeline.end_of(STATED, time_s), timeline.end_of(JUST_OPENED, time_s)
    shut_s = timeline.end_of(DOUBTFUL, time_s)
    may_warn = any(holidays_in(zone, day)) and not mentions_holiday(rules, day)
    return _Reading(
        since_s,
        until_s,
        doubt_s if doubt_s > time_s else -_NEVER_S,
        shut_s if shut_s > time_s else -_NEVER_S,
        is_open=True if doubt_s > time_s else None if shut_s > time_s else False,
        open_until=_local(zone, stated_s) if time_s < stated_s < _NEVER_S else None,
        unmentioned=(zone, day) if may_warn else None,
    )


@lru_cache(maxsize=256)
def _day_at(zone: str, time_s: int) -> int:
    return (time_s + offset_at(zone, time_s)) // DAY_S


@lru_cache(maxsize=16_384)
def _moment_s(zone: str, day: int, minute: int) -> int:
    midnight = datetime.combine(date_of(day), time(), zone_named(zone))
    return int((midnight + timedelta(minutes=minute)).timestamp())


@lru_cache(maxsize=4096)
def _local(zone: str, time_s: int) -> datetime:
    return local_datetime(time_s, offset_at(zone, time_s))
