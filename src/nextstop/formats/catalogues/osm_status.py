"""Whether the public can go to one of OpenStreetMap's objects today."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from nextstop.formats.catalogues.osm_categories import PLACE_KEYS, is_sight

_ENDED = "disused", "abandoned", "was", "closed", "demolished", "razed", "removed", "destroyed"
_UNBUILT = "construction", "proposed", "planned"
FORMER_KEYS = frozenset(f"{stage}:{key}" for stage in _ENDED + _UNBUILT for key in PLACE_KEYS)
_IN_USE = "historic", "craft", "office", "healthcare"
_EMPTY = "vacant", "disused", "closed", "abandoned", *_UNBUILT
# Not `customers`, `permit` or `permissive`: anyone may buy, ask or simply walk in.
_BARRED = frozenset(
    {"private", "no", "members", "residents", "employees", "staff", "students", "military"}
)
_WALKABLE = "yes", "designated", "permissive", "customers"


def is_former_place(osm: Mapping[str, str]) -> bool:
    """Whether a place was or will be here, and none is now. A café in a former bank is a café."""
    now = [osm[key] for key in PLACE_KEYS if key in osm]
    if now:
        return all(value in _EMPTY for value in now)
    if FORMER_KEYS.isdisjoint(osm):
        return _is_building_site(osm)
    return not (any(key in osm for key in _IN_USE) or is_sight(osm))


def is_closed(osm: Mapping[str, str]) -> bool:
    """To the public, until a newer map says otherwise. Ruins are sights for being abandoned."""
    is_ended = "yes" in (osm.get("disused"), osm.get("abandoned"))
    is_sight = "historic" in osm or osm.get("tourism") in ("attraction", "viewpoint")
    is_never_open = osm.get("opening_hours") in ("closed", "off")
    is_out_of_use = is_never_open or is_former_place(osm) or (is_ended and not is_sight)
    return is_out_of_use or is_barred(osm) or _is_unbuilt(osm)


def is_barred(osm: Mapping[str, str]) -> bool:
    """With `foot=yes`, `access=no` only keeps vehicles out."""
    access = {x.strip() for x in osm.get("access", "").split(";")}
    return access <= _BARRED and osm.get("foot") not in _WALKABLE


def _is_unbuilt(osm: Mapping[str, str]) -> bool:
    """Not by `construction=hotel` alone, which mappers often leave behind when it opens."""
    return (
        any(osm.get(stage) == "yes" for stage in _UNBUILT)
        or _is_building_site(osm)
        or _is_future(osm.get("opening_date"))
        or any(
            osm.get(f"{stage}:{key}") == osm[key]
            for key in PLACE_KEYS
            if key in osm
            for stage in _UNBUILT
        )
    )


def _is_building_site(osm: Mapping[str, str]) -> bool:
    return osm.get("building") in _UNBUILT or osm.get("landuse") in _UNBUILT


def _is_future(day: str | None) -> bool:
    if not (day and re.fullmatch(r"\d{4}(-\d\d){0,2}", day)):
        return False
    return day > datetime.now(UTC).date().isoformat()
