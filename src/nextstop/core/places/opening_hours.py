"""Whether places are open, by hours in OpenStreetMap's `opening_hours` syntax."""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from opening_hours import (  # type: ignore[attr-defined]  # its stub omits the error
    OpeningHours,
    State,
    UnknownCountryError,
    validate,
)

from nextstop.core.geo import Position
from nextstop.core.indexes.arrays import State as Saved, with_room
from nextstop.core.limits import MAX_TEXT_LENGTH
from nextstop.core.local_time import DAY_S, WEEK_S, country_of, zone_named

OPEN, UNKNOWN, SHUT = 1, 0, -1
NO_HOURS = 0  # the index of a place that states none
_SOLAR = re.compile("sunrise|sunset|dawn|dusk", re.IGNORECASE)
# The library would read "Tu, Fr 10:00-18:00" as all of Tuesday, and then Friday's hours.
_LIST_OF_DAYS = re.compile(r"\b(Mo|Tu|We|Th|Fr|Sa|Su|PH|SH) ?, ?(?=Mo|Tu|We|Th|Fr|Sa|Su|PH|SH)")
_DAY = "(?:Mo|Tu|We|Th|Fr|Sa|Su|PH)"
_RANGE_AFTER_DAY = re.compile(rf"\b({_DAY}) ?(\d\d?)(:\d\d)?-(\d\d?)(:\d\d)?\b")
_MISSING_SEMICOLON = re.compile(rf"(?<=:\d\d) (?={_DAY}(?:[-,]{_DAY})* \d)")
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "------")
# For any moment from `since_s` until `until_s`: when the hours are next unsure, and next shut.
_SPAN = np.dtype([(name, "i8") for name in ("since_s", "until_s", "doubt_s", "shut_s")])
_NEVER_S = 2**62
_ALWAYS_UNKNOWN = -_NEVER_S, _NEVER_S, -_NEVER_S, _NEVER_S


class _Hours(NamedTuple):
    expression: str
    zone: str
    near: Position | None  # only for hours that follow the sun


class HoursIndex:
    """Numbers the distinct hours of a catalogue, and remembers the last answer of each."""

    def __init__(self) -> None:
        self._numbers: dict[_Hours, int] = {}
        self._hours: list[_Hours | None] = [None]
        self._spans = np.array([_ALWAYS_UNKNOWN], _SPAN)

    def add(self, expression: str | None, zone: str, at: Position) -> int:
        if not expression:
            return NO_HOURS
        near = (round(at[0], 1), round(at[1], 1)) if _SOLAR.search(expression) else None
        hours = _Hours(expression, zone, near)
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
            _parsed.cache_clear()

    def states(self, numbers: np.ndarray, time_s: int, for_s: int) -> np.ndarray:
        """`OPEN`, `SHUT` or `UNKNOWN` for each. It looks at most a week ahead."""
        spans = self._spans[numbers]
        is_stale = (time_s < spans["since_s"]) | (time_s >= spans["until_s"])
        if is_stale.any():
            for number in np.unique(numbers[is_stale]).tolist():
                self._spans[number] = _span_at(self._hours[number], time_s)
            spans = self._spans[numbers]
        end_s = time_s + min(max(for_s, 1), WEEK_S)
        is_sure = (end_s <= spans["doubt_s"]).astype(np.int8)
        return np.where(end_s > spans["shut_s"], np.int8(SHUT), is_sure)


def is_readable(expression: str) -> bool:
    """Text at the limit of length may have been cut short, and so may say something else."""
    return len(expression) < MAX_TEXT_LENGTH and validate(_tidied(expression))


def _tidied(expression: str) -> str:
    text = " ".join(expression.translate(_DASHES).split()).rstrip("; ")
    if validate(text := _LIST_OF_DAYS.sub(r"\1,", text)):
        return text
    # Mappers' commonest slips, as in "Mo-Fr 10-18 Sa10:00-14:00", leave no doubt of the meaning.
    text = _RANGE_AFTER_DAY.sub(_with_minutes, text)
    return _MISSING_SEMICOLON.sub("; ", text) if re.match(_DAY, text) else text


def _with_minutes(found: re.Match[str]) -> str:
    day, start, start_minute, end, end_minute = found.groups()
    if max(int(start), int(end)) <= 12:  # "9-5" is not on the 24-hour clock
        return found[0]
    return f"{day} {start}{start_minute or ':00'}-{end}{end_minute or ':00'}"


@lru_cache(maxsize=20_000)
def _parsed(hours: _Hours) -> OpeningHours:
    text, zone = _tidied(hours.expression), zone_named(hours.zone)
    try:
        return OpeningHours(text, zone, country_of(hours.zone), hours.near)
    except UnknownCountryError:  # it has no calendar of that country's holidays
        return OpeningHours(text, zone, None, hours.near, auto_country=False)


def _span_at(hours: _Hours | None, time_s: int) -> tuple[int, int, int, int]:
    """The fields of `_SPAN`. They serve within one UTC day, and look a week past its end."""
    if hours is None or not is_readable(hours.expression):
        return _ALWAYS_UNKNOWN
    day_s = time_s - time_s % DAY_S
    ends = (
        datetime.fromtimestamp(x, zone_named(hours.zone)) for x in (day_s, day_s + DAY_S + WEEK_S)
    )
    since_s, until_s, doubt_s = day_s, day_s + DAY_S, _NEVER_S
    for start, end, state, comment in _parsed(hours).intervals(*ends):
        # The library works on the clock's face, and labels its times with the host's zone files.
        start_s, end_s = (
            int(x.replace(tzinfo=zone_named(hours.zone)).timestamp()) for x in (start, end)
        )
        if end_s <= time_s:
            since_s = end_s
            continue
        until_s = min(until_s, end_s)
        if state == State.CLOSED:
            return since_s, until_s, doubt_s, start_s
        # A bare comment, such as "by appointment", is a condition.
        if state == State.UNKNOWN or (comment and f'open "{comment}' not in hours.expression):
            doubt_s = min(doubt_s, start_s)
    return since_s, until_s, doubt_s, _NEVER_S
