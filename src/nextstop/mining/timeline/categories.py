"""What a place's category says about the stays there, by the flags of `core/places/kinds.toml`."""

import re
from functools import lru_cache

from nextstop.core.places.kind_rules import Flag, flag_patterns, plain
from nextstop.core.places.kinds import is_residential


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


def _has_flag(flag: Flag, category: str | None) -> bool:
    words = plain(re.split("[:>=]", category or "")[-1])
    is_brief = any(pattern.search(words) for pattern in flag_patterns("brief"))
    return not is_brief and any(pattern.search(words) for pattern in flag_patterns(flag))
