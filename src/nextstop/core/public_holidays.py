"""Public and school holidays at a position, from the `holidays` package."""

import re
import unicodedata
from datetime import date
from functools import cache, lru_cache

import holidays

from nextstop.core.geo import Position
from nextstop.core.local_time import date_of
from nextstop.core.regions import Region, countries_in, region_at

Calendar = tuple[str, str | None]  # the ISO codes of a country, and of a region in it

# The regions that GeoNames and `holidays` call by different names.
_CODES = {
    "AR": {"Buenos Aires F.D.": "C"},
    "BR": {"Federal District": "DF"},
    "CH": {
        "Basel-City": "BS",
        "Geneva": "GE",
        "Grisons": "GR",
        "Lucerne": "LU",
        "Saint Gallen": "SG",
    },
    "DE": {
        "Bavaria": "BY",
        "City state Bremen": "HB",
        "Hesse": "HE",
        "Lower Saxony": "NI",
        "North Rhine-Westphalia": "NW",
        "Saxony": "SN",
        "Saxony-Anhalt": "ST",
        "State of Berlin": "BE",
        "Thuringia": "TH",
    },
    "ES": {
        "Andalusia": "AN",
        "Balearic Islands": "IB",
        "Basque Country": "PV",
        "Canary Islands": "CN",
        "Castille and León": "CL",
        "Castille-La Mancha": "CM",
        "Catalonia": "CT",
        "Navarre": "NC",
        "Valencia": "VC",
    },
    "FR": {"Bas-Rhin": "6AE", "Haut-Rhin": "6AE", "Moselle": "57"},
    "MY": {"Kuala Lumpur": "14", "Labuan": "15", "Penang": "07", "Putrajaya": "16"},
    "NZ": {"Manawatu-Wanganui": "MWT", "Tasman District": "TAS"},
    "PT": {"Azores": "20", "Lisbon": "11", "Madeira": "30"},
}


def holiday_at(zone: str, at: Position, day: int) -> str | None:
    """The English name of a local day, if it is a public holiday there or a day in lieu of one."""
    names = holidays_in(zone, day)
    if len(names) == 1:  # as on most days, which spares reading the list of towns
        return next(iter(names))
    calendar = _calendar_at(zone, at)
    return _holidays(calendar, date_of(day).year).get(date_of(day)) if calendar else None


@lru_cache(maxsize=4096)
def holidays_in(zone: str, day: int) -> frozenset[str | None]:
    """What the day is called in each region that the zone may hold. None is an ordinary day."""
    when, countries = date_of(day), countries_in(zone)
    calendars = [(x, region) for x in countries for region in (None, *_regions(x))]
    return frozenset([_holidays(x, when.year).get(when) for x in calendars] or [None])


def is_school_holiday(zone: str, at: Position, day: int) -> bool | None:
    """None where it is not known. Only Germany's are both set by region and in the package."""
    if countries_in(zone) != ("DE",) or not (calendar := _calendar_at(zone, at)):
        return None
    days = _holidays(calendar, date_of(day).year, "school") if calendar[1] else {}
    # The last year that is listed has only the end of the Christmas before it.
    return date_of(day) in days if any(x.month == 8 for x in days) else None


def _calendar_at(zone: str, at: Position) -> Calendar | None:
    region = region_at(zone, at)
    return (region.country, _code_of(region)) if region else None


@cache
def _code_of(region: Region) -> str | None:
    own = _CODES.get(region.country, {})
    code = own.get(region.state) or own.get(region.county)
    if not code and _regions(region.country):
        aliases = holidays.country_holidays(region.country).subdivisions_aliases
        code = {_plain(x): y for x, y in aliases.items()}.get(_plain(region.state))
    return code if code in _regions(region.country) else None


def _plain(name: str) -> str:
    return re.sub(r"\W| region$", "", unicodedata.normalize("NFKD", name).casefold())


@cache
def _regions(country: str) -> tuple[str, ...]:
    return holidays.country_holidays(country).subdivisions if hasattr(holidays, country) else ()


@lru_cache(maxsize=4096)
def _holidays(calendar: Calendar, year: int, category: str = "public") -> dict[date, str]:
    country, region = calendar
    if not hasattr(holidays, country):
        return {}
    return dict(
        holidays.country_holidays(country, region, year, language="en_US", categories=(category,))
    )
