"""Local time: zones from coordinates, UTC offsets, and days off."""

from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from functools import cache, lru_cache
from importlib import resources
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import holidays
import tzfpy

HOUR_S = 3600
DAY_S = 86_400
WEEK_S = 7 * DAY_S
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EPOCH = date(1970, 1, 1)
EPOCH_WEEKDAY = 3  # day 0 was a Thursday


class _Zone(ZoneInfo):
    def __reduce__(self) -> tuple[Callable[[str], ZoneInfo], tuple[str]]:
        return zone_named, (self.key,)  # one that was read from a file cannot be pickled


@cache
def zone_named(name: str) -> ZoneInfo:
    """A zone's rules from the `tzdata` package. `ZoneInfo` would prefer the host's older files."""
    if name not in _zone_names():
        raise ZoneInfoNotFoundError(f"There is no time zone {name!r}.")
    with resources.files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return _Zone.from_file(file, key=name)


def zone_at(lat: float, lon: float) -> str:
    """The IANA time zone at a position; a nautical zone at sea."""
    return tzfpy.get_tz(lon, lat) or "UTC"


@lru_cache(maxsize=1024)  # questions of one minute share their moment
def offset_at(zone: str, time_s: int) -> int:
    """Seconds that the zone's clocks are ahead of UTC at that moment."""
    offset = datetime.fromtimestamp(time_s, zone_named(zone)).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def local_datetime(time_s: int, offset_s: int) -> datetime:
    return datetime.fromtimestamp(time_s, timezone(timedelta(seconds=offset_s)))


def date_of(day: int) -> date:
    """The date of a day number, counted from 1970-01-01."""
    return EPOCH + timedelta(days=day)


@lru_cache(maxsize=65_536)
def is_day_off(zone: str, day: int) -> bool:
    """Whether a local day is a weekend or a public holiday in the zone's country."""
    country = country_of(zone)
    if country is None or not hasattr(holidays, country):
        return date_of(day).weekday() >= 5
    return not _calendar(country).is_working_day(date_of(day))


def national_holiday(zone: str, day: int) -> str | None:
    """The name of a local day, if it is a public holiday in all of the zone's country."""
    country = country_of(zone)
    if country is None or not hasattr(holidays, country):
        return None
    return _calendar(country).get(date_of(day))


def country_of(zone: str) -> str | None:
    """The ISO code of the country that a time zone lies in."""
    return _countries().get(zone)


@cache
def _zone_names() -> frozenset[str]:
    return frozenset(resources.files("tzdata").joinpath("zones").read_text("utf-8").split())


@cache
def _calendar(country: str) -> holidays.HolidayBase:
    return holidays.country_holidays(country, language="en_US")


@cache
def _countries() -> dict[str, str]:
    table = resources.files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {row[2]: row[0] for row in rows}
