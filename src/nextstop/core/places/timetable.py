"""What a place's rules mean on one day: when it is open, and when that is in doubt."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from opening_hours import OpeningHours, State

from nextstop.core.geo import Position
from nextstop.core.local_time import EPOCH_WEEKDAY, date_of, zone_named
from nextstop.core.places.hours_syntax import DAY_MINUTES, EVERY_WEEKDAY, Days, Rule, Span
from nextstop.core.public_holidays import holiday_at, is_school_holiday

# A period's state. Where periods overlap the highest counts, and outside them the place is shut.
DOUBTFUL, JUST_OPENED, STATED = range(3)
HOUR = 60
NOON = 12 * HOUR
_BY_APPOINTMENT = re.compile(r"appointment|request|reserv|rendez|vereinbar|\bcita", re.IGNORECASE)


class Period(NamedTuple):
    """In minutes on the clock from the day's midnight. A night belongs to the day that it began."""

    start: int
    end: int
    state: int


class Site(NamedTuple):
    zone: str
    at: Position


_ALL_DAY_IN_DOUBT = Period(0, DAY_MINUTES, DOUBTFUL)


def periods_on(rules: Sequence[Rule], site: Site, day: int) -> list[Period]:
    applying = [_applies(rule, site, day) for rule in rules]
    if None not in applying:
        return _periods(rules, applying, site, day)
    # Such as a rule for school holidays with no calendar. Only what holds either way is sure.
    first, second = (
        _periods(rules, [guess if x is None else x for x in applying], site, day)
        for guess in (False, True)
    )
    both = [
        Period(max(x.start, y.start), min(x.end, y.end), min(x.state, y.state))
        for x in first
        for y in second
        if _overlap(x, y)
    ]
    return both + [x._replace(state=DOUBTFUL) for x in first + second]


def mentions_holiday(rules: Sequence[Rule], day: int) -> bool:
    """Whether any rule is for public holidays, or for this date and few others."""
    return any(
        (x.holiday == "PH" and not x.days_after and _is_on_date(x, day))
        or (x.dates and _has(x.dates, day) and not _is_season(x.dates, day) and _is_on_date(x, day))
        for rule in rules
        for x in rule.days
    )


def daylight(site: Site, day: int) -> tuple[int, int] | None:
    """The minutes of dawn and dusk, if the day has them."""
    dawn, dusk = (_sun_minute(x, site, day) for x in ("dawn", "dusk"))
    return None if dawn is None or dusk is None else (dawn, dusk)


def forget_dates() -> None:
    for remembered in _calendar, _has, _is_ahead:
        remembered.cache_clear()


def _periods(
    rules: Sequence[Rule], applying: Sequence[bool | None], site: Site, day: int
) -> list[Period]:
    doubt = [] if _says_all(rules, day) else [_ALL_DAY_IN_DOUBT]
    earlier: list[Period] = []  # from before a `||`
    periods: list[Period] = []
    last = rules[0]  # that gave this day any of `periods`
    for rule, applies in zip(rules, applying, strict=True):
        if rule.joined_by == "||":
            earlier, periods = earlier + periods, []
        if not applies:
            continue
        own = _own_periods(rule, site, day)
        if _is_closing(rule):
            doubt, periods = _without(doubt, own, rule), _without(periods, own, rule)
            earlier = earlier if rule.comment else _without(earlier, own, rule)
            continue
        if rule.joined_by == ";" and periods and _replaces(rule, last, periods, own):
            is_unclear = rule.comment or last.comment  # as with "Lunch" and "Dinner"
            left = [x._replace(state=DOUBTFUL) for x in periods] if is_unclear else []
            periods = own + (left or _nights(periods, rule))
        else:
            periods = periods + own
        last = rule
    return doubt + earlier + periods


def _is_closing(rule: Rule) -> bool:
    return rule.modifier == "off" and not _BY_APPOINTMENT.search(rule.comment)


def _says_all(rules: Sequence[Rule], day: int) -> bool:
    """Whether the place is shut at any time that the rules do not state."""
    opening = [x for x in rules if not _is_closing(x)]
    # A remark on some times may be about others. A short one after `open` only labels them.
    if any(x.spans and len(x.comment.split()) > 2 * (x.modifier == "open") for x in opening):
        return False
    dated = [x.dates for rule in opening for x in rule.days or [Days()]]
    if any(x and not _is_ahead(x, None) for x in dated):  # it ends before it starts
        return False
    return any(not x or _is_ahead(x, day) for x in dated)


def _replaces(rule: Rule, before: Rule, periods: list[Period], own: list[Period]) -> bool:
    """A later rule replaces the day's times, unless it can only be meant to add to them."""
    if not rule.days and (before.days or not rule.spans):
        return False
    if any(_overlap(x, y) for x in periods for y in own):
        return True
    # In `Mo-Fr 11:00-15:00; Mo-Su 17:00-22:00`, nobody wrote the lunch for it never to apply.
    return rule.days != before.days and not _weekdays(rule) >= (_weekdays(before) or EVERY_WEEKDAY)


def _weekdays(rule: Rule) -> frozenset[int]:
    """Those on which it always applies."""
    return frozenset(x for y in rule.days if not (y.dates or y.holiday) for x in y.weekdays)


def _overlap(a: Period, b: Period) -> bool:
    return a.start < b.end and b.start < a.end


def _nights(replaced: list[Period], rule: Rule) -> list[Period]:
    """By the syntax, `18:00-03:00; Su off` is open early on Monday. Some mappers do mean that."""
    if any(x.holiday or x.dates for x in rule.days) or not rule.days:
        return []
    return [Period(DAY_MINUTES, x.end, DOUBTFUL) for x in replaced if x.end > DAY_MINUTES]


def _without(periods: list[Period], closed: list[Period], rule: Rule) -> list[Period]:
    if not rule.spans:
        return _nights(periods, rule)
    for gap in closed:
        before = [x._replace(end=min(x.end, gap.start)) for x in periods if x.start < gap.start]
        after = [x._replace(start=max(x.start, gap.end)) for x in periods if x.end > gap.end]
        periods = before + after
    return periods


def _own_periods(rule: Rule, site: Site, day: int) -> list[Period]:
    is_sure = rule.modifier == "open" or not (rule.modifier or rule.comment)
    if rule.comment and _BY_APPOINTMENT.search(rule.comment):
        is_sure = False
    if not rule.spans:  # days with no times, such as `Dec-Mar`, are not open round the clock
        is_always = rule.modifier == "open" and not rule.comment
        return [Period(0, DAY_MINUTES, STATED if is_always else DOUBTFUL)]
    periods = [x for span in rule.spans for x in _span_periods(span, site, day)]
    return periods if is_sure else [x._replace(state=DOUBTFUL) for x in periods]


def _span_periods(span: Span, site: Site, day: int) -> list[Period]:
    start = _minute(span.start, site, day)
    end = start if span.end is None else _minute(span.end, site, day)
    if start is None or end is None:  # the sun does not rise or set
        return [_ALL_DAY_IN_DOUBT]
    if span.end is None:
        periods = [Period(start, start + HOUR, JUST_OPENED)]
    elif end > start:
        periods = [Period(start, end, STATED)]
    elif end < start and _is_no_night(span, start, end):
        # It may be on the 12-hour clock, or back to front.
        sure_until = end + NOON if start < end + NOON and start <= NOON else DAY_MINUTES
        doubt = Period(0, end + DAY_MINUTES, DOUBTFUL)
        is_fixed = isinstance(span.start, int) and isinstance(span.end, int)
        return [doubt, Period(start, sure_until, JUST_OPENED)] if is_fixed else [doubt]
    else:
        periods = [Period(start, end := end + DAY_MINUTES, STATED)]
    if span.is_open_ended:
        latest = min(max(DAY_MINUTES + 6 * HOUR, end + 10 * HOUR), 2 * DAY_MINUTES)
        periods.append(Period(end, latest, DOUBTFUL))
    return periods


def _is_no_night(span: Span, start: int, end: int) -> bool:
    if span.end in ("sunrise", "dawn"):
        return False
    is_long = end >= 7 * HOUR and end + DAY_MINUTES - start >= 15 * HOUR
    return is_long or (span.may_be_pm and start <= NOON)


def _minute(moment: int | str, site: Site, day: int) -> int | None:
    return moment if isinstance(moment, int) else _sun_minute(moment, site, day)


@lru_cache(maxsize=4096)
def _sun_minute(moment: str, site: Site, day: int) -> int | None:
    event, offset = re.findall(r"([a-z]+)([+-][\d:]+)?", moment)[0]
    is_morning, zone = event in ("sunrise", "dawn"), zone_named(site.zone)
    text = f"{event}-14:00" if is_morning else f"10:00-{event}"
    midnight = datetime.combine(date_of(day), time(), zone)
    daylight = OpeningHours(text, zone, None, site.at, auto_country=False)
    for start, end, state, _ in daylight.intervals(midnight, midnight + timedelta(days=2)):
        # The library works on the clock's face, and labels its times with the host's zone files.
        first, last = ((x.replace(tzinfo=zone) - midnight).seconds // 60 for x in (start, end))
        fixed, minute = (last - 14 * HOUR, first) if is_morning else (first - 10 * HOUR, last)
        if state == State.OPEN and start.date() == midnight.date() and not fixed:
            minute += DAY_MINUTES * (end.date() > start.date() and not is_morning)
            shift = offset and int(offset[1:3]) * HOUR + int(offset[4:])
            return max(0, minute + int(f"{offset[:1]}{shift or 0}"))
    return None


def _applies(rule: Rule, site: Site, day: int) -> bool | None:
    found = [_is_on(days, site, day) for days in rule.days]
    return True if not found or True in found else None if None in found else False


def _is_on(days: Days, site: Site, day: int) -> bool | None:
    is_on: bool | None = _is_on_date(days, day)
    if is_on and days.holiday == "PH":
        is_on = holiday_at(*site, day - days.days_after) is not None
    elif is_on and days.holiday == "SH":
        is_on = is_school_holiday(*site, day - days.days_after)
    return None if is_on and not days.is_sure else is_on


def _is_on_date(days: Days, day: int) -> bool:
    return (day + EPOCH_WEEKDAY) % 7 in days.weekdays and (not days.dates or _has(days.dates, day))


def _is_season(dates: str, day: int) -> bool:
    return any(all(_has(dates, day + way * x) for x in (1, 7, 14, 21)) for way in (1, -1))


@lru_cache(maxsize=4096)
def _calendar(dates: str) -> OpeningHours:
    return OpeningHours(f"{dates} 00:00-24:00")


@lru_cache(maxsize=65_536)
def _has(dates: str, day: int) -> bool:
    return _calendar(dates).is_open(datetime.combine(date_of(day), time(12)))


@lru_cache(maxsize=65_536)
def _is_ahead(dates: str, day: int | None) -> bool:
    """Whether these dates include that day or a later one. With None, any day at all."""
    years = [int(x) for x in re.findall(r"(?:19|[2-9]\d)\d\d", dates)]
    if not years:
        return not any(int(a) > int(b) for a, b in re.findall(r"(?<!week) (\d+)-(\d+)\b", dates))
    first = date_of(0).replace(min(years)) if day is None else date_of(day)
    ends = first, first.replace(min(max(*years, first.year) + 2, first.year + 30, 9999), 1, 1)
    intervals = _calendar(dates).intervals(*(datetime.combine(x, time()) for x in ends))
    return any(state == State.OPEN for _, _, state, _ in intervals)
