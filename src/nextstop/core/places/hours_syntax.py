"""Reads OpenStreetMap's `opening_hours` syntax into rules, forgiving mappers' common slips.

The opening-hours-py library evaluates dates and the sun. It is not given whole texts, because it
cuts a night short at the next day's rule, reads `PH Su` as either, and has its own holidays.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from opening_hours import validate

from nextstop.core.limits import MAX_TEXT_LENGTH

DAY_MINUTES = 1440
EVERY_WEEKDAY = frozenset(range(7))
_WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")


class Days(NamedTuple):
    """The days on which all of these hold."""

    dates: str = ""  # such as `Apr-Jun` or `Nov Th[4]`, in a form that the library reads
    weekdays: frozenset[int] = EVERY_WEEKDAY
    holiday: str = ""  # `PH` or `SH`
    days_after: int = 0  # the holiday
    is_sure: bool = True  # whether the mapper surely meant these


class Span(NamedTuple):
    """Times are minutes from midnight, or follow the sun, as in `(sunset-01:00)`."""

    start: int | str
    end: int | str | None
    is_open_ended: bool
    may_be_pm: bool  # written as in `9:00-5:00`


class Rule(NamedTuple):
    joined_by: str  # to the rule before: `;`, `,` or `||`
    days: tuple[Days, ...]  # any of them; with none, every day
    spans: tuple[Span, ...]
    modifier: str  # `open`, `off`, `unknown` or empty
    comment: str


_DAY = "(?:Mo|Tu|We|Th|Fr|Sa|Su|PH|SH)"
_SUN = "(?:sunrise|sunset|dawn|dusk)"
_TIME = rf"(?:\d\d?:[0-5]\d(?!\d)|{_SUN}|\({_SUN}[+-]\d\d:\d\d\))"
_SPAN = rf"(?<!\d)(?:24/7|{_TIME}(?:-{_TIME}\+?|\+|-(?=[,;]|$)))"
_RULE = re.compile(
    rf'(?P<days>(?:[^";|:]|:(?!\d\d(?!:)))*?) ?(?P<spans>{_SPAN}(?:[, ]{_SPAN})*)? ?'
    r'(?P<modifier>\b(?:open|off|closed|unknown)\b)? ?(?:"(?P<comment>[^"]*)")? ?'
    # A comma starts a new rule only after times, a modifier or a comment. Elsewhere it is a list's.
    r"(?P<next>;|\|\||$|(?(spans),|(?(modifier),|(?(comment),|(?!))))"
    rf"|(?(spans)(?={_DAY})|(?!))) ?",
    re.IGNORECASE,
)
_OFFSET = r"(?: ?[+-]\d{1,3} days?)?"
_DAY_ITEM = rf"{_DAY}(?:-{_DAY}|\[[-\d,]+\])?{_OFFSET}"
_DAY_LIST = rf"{_DAY_ITEM}(?:,{_DAY_ITEM})*"
_SELECTOR = re.compile(
    rf"(?:(?P<before>{_DAY_LIST}),(?!{_DAY}))?(?P<dates>.*?)(?P<join>[ ,:]*)"
    rf"(?:(?<![a-z])(?P<days>{_DAY_LIST})(?: (?P<more>{_DAY_LIST}))?)?",
    re.IGNORECASE,
)
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "------")
_SPACED = re.compile(r" ?(,|-(?!\d+ days?)) ?")
_LONG_DAY = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|wed|thur?s?|fri|sat|sun)\b\.?",
    re.IGNORECASE,
)
_AM_PM = re.compile(r"\b(1[0-2]|0?[1-9])(:\d\d)? ?([ap])m\b", re.IGNORECASE)
_HALF_AM_PM = re.compile(r"(?<![\d:])\d\d?(?::\d\d)?-[\d:]+ ?[ap]m\b", re.IGNORECASE)
_BARE_HOURS = re.compile(rf"\b({_DAY}) ?(\d\d?)(:\d\d)?-(\d\d?)(:\d\d)?\b")
_BARE_DAYS = re.compile(r"([A-Za-z]{3}) ?(\d\d?(?:-\d\d?)?),(?=\d\d?\b)")


def is_readable(text: str) -> bool:
    return rules_of(text) is not None


@lru_cache(maxsize=20_000)
def rules_of(text: str) -> tuple[Rule, ...] | None:
    """None if it cannot be read. Text at the limit of length may have been cut short."""
    if len(text) >= MAX_TEXT_LENGTH:
        return None
    text, rules, at, joined_by = _tidied(text), list[Rule](), 0, ";"
    while at < len(text):
        found = _RULE.match(text, at)
        if not found or not (rule := _rule(found, joined_by or ";")):
            return None
        if joined_by or ((last := rules[-1]).days and rule.modifier == "off"):
            rules.append(rule)
        elif last.days and rule.spans:
            # Other programs give all of these days all of these times, so none is surely shut.
            rules += rule, Rule(",", last.days + rule.days, last.spans + rule.spans, "unknown", "")
        else:
            return None
        at, joined_by = found.end(), found["next"]
    return tuple(rules) or None


def forget_texts() -> None:
    for remembered in rules_of, _days, _spans:
        remembered.cache_clear()


def _tidied(text: str) -> str:
    text = _SPACED.sub(r"\1", " ".join(text.translate(_DASHES).split())).rstrip(";, ")
    text = _LONG_DAY.sub(lambda x: x[0][:2].title(), text)
    if not _HALF_AM_PM.search(text):  # in "5:00-10:00pm", the start could be either
        text = _AM_PM.sub(_on_24_hour_clock, text)
    return _BARE_HOURS.sub(_with_minutes, text)


def _on_24_hour_clock(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + 12 * (found[3].lower() == 'p'):02}{found[2] or ':00'}"


def _with_minutes(found: re.Match[str]) -> str:
    day, start, start_minute, end, end_minute = found.groups()
    if max(int(start), int(end)) <= 12:  # "9-5" is not on the 24-hour clock
        return found[0]
    return f"{day} {start}{start_minute or ':00'}-{end}{end_minute or ':00'}"


def _rule(found: re.Match[str], joined_by: str) -> Rule | None:
    days, spans = _days(found["days"].strip(" ,:")), _spans(found["spans"] or "")
    modifier, comment = (found["modifier"] or "").lower(), found["comment"] or ""
    if days is None or spans is None or not (days or spans or modifier or comment):
        return None
    return Rule(joined_by, days, spans, modifier.replace("closed", "off"), comment)


@lru_cache(maxsize=4096)
def _spans(text: str) -> tuple[Span, ...] | None:
    spans = []
    for part in re.findall(_SPAN, text.lower().replace("24/7", "00:00-24:00")):
        first, last = (*re.findall(_TIME, part), "")[:2]
        start, end = _time(first), _time(last) if last else None
        if any(isinstance(x, int) and x > 2 * DAY_MINUTES for x in (start, end)):
            return None
        spans.append(Span(start, end, part[-1] in "+-", bool(re.match(r"[5-9]:", last))))
    return tuple(spans)


def _time(text: str) -> int | str:
    return int(text[:-3]) * 60 + int(text[-2:]) if text[0].isdigit() else text


@lru_cache(maxsize=4096)
def _days(text: str) -> tuple[Days, ...] | None:
    if not text:
        return ()
    found = _SELECTOR.fullmatch(text)
    assert found
    dates, count = found["dates"], 1
    while count:  # "Sep 07-12,16"
        dates, count = _BARE_DAYS.subn(r"\1 \2,\1 ", dates)
    before, first, second = (_items(found[name]) for name in ("before", "days", "more"))
    if second:
        is_holiday = [{bool(x.holiday) for x in items} for items in (first, second)]
        if is_holiday not in ([{True}, {False}], [{False}, {True}]):
            return None
        holidays, weekdays = (first, second) if first[0].holiday else (second, first)
        both = [
            y._replace(holiday=x.holiday, days_after=x.days_after)
            for x in holidays
            for y in weekdays
        ]
        # The syntax has no "Sa-Su PH", which may be a list that lacks its comma.
        either = [] if holidays is first else [x._replace(is_sure=False) for x in first + second]
        first = both + either
    if dates and (not first or "," in found["join"]):
        days = [*before, Days(dates), *first]
    else:
        days = before + [x._replace(dates=f"{dates} {x.dates}".strip()) for x in first]
    # With times after them, since the library would also take "24/7" or times alone for dates.
    is_valid = all(not x.dates or validate(f"{x.dates} 00:00-24:00") for x in days)
    return tuple(days) if is_valid else None


def _items(text: str | None) -> list[Days]:
    items = []
    for item in re.findall(_DAY_ITEM, text or "", re.IGNORECASE):
        first, last = item[:2].lower(), item[-2:].lower()
        if first in ("ph", "sh") and (after := re.fullmatch(r"..(?: ?(\S+) days?)?", item)):
            items.append(Days(holiday=first.upper(), days_after=int(after[1] or 0)))
        elif len(item) <= 5 and first in _WEEKDAYS and last in _WEEKDAYS:
            start, end = _WEEKDAYS.index(first), _WEEKDAYS.index(last)
            weekdays = frozenset((start + x) % 7 for x in range((end - start) % 7 + 1))
            items.append(Days(weekdays=weekdays))
        else:
            items.append(Days(item))
    return items
