"""What a place's category says about the stays there, by the flags of `core/places/kinds.toml`."""

import re
from functools import lru_cache

from nextstop.core.places.kind_rules import Flag, flag_patterns, plain
from nextstop.core.places.kinds import is_residential, kind_of

_FIXTURE = re.compile(
    r"\b(artwork|memorial|monument|statue|sculpture|fountain|bench|clock|information|toilets"
    r"|drinking water|shelter|bandstand|picnic \w+|post box|telephone|atm|vending machine|recycling"
    r"|waste basket|parking( entrance)?|bicycle rental|charging station)$"
)


@lru_cache(maxsize=4096)
def is_for_long_stays(category: str | None) -> bool:
    """Whether people spend half a day at such a place, as at an office and not at a kiosk."""
    return is_lived_or_worked_at(category) or _has_flag("long_outing", category)


@lru_cache(maxsize=4096)
def is_lived_or_worked_at(category: str | None) -> bool:
    return is_residential(category) or _has_flag("lived_or_worked_at", category)


@lru_cache(maxsize=4096)
def is_street_or_district(category: str | None) -> bool:
    words = plain(category or "")
    return any(pattern.fullmatch(words) for pattern in flag_patterns("street_or_district"))


def is_district(category: str | None) -> bool:
    """People stay on a square, but in a district they stay at one of its places."""
    return is_street_or_district(category) and kind_of(category) != "outdoors"


@lru_cache(maxsize=4096)
def is_fixture(category: str | None) -> bool:
    """Someone who stays beside such a thing in a park is there for the park."""
    return bool(_FIXTURE.search(plain(category or "")))


def _has_flag(flag: Flag, category: str | None) -> bool:
    words = plain(re.split("[:>=]", category or "")[-1])
    is_brief = any(pattern.search(words) for pattern in flag_patterns("brief"))
    return not is_brief and any(pattern.search(words) for pattern in flag_patterns(flag))
