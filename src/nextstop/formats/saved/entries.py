"""What every list of saved places has in common."""

import re

from nextstop.core.errors import InputError
from nextstop.core.geo import is_position
from nextstop.core.limits import MAX_SAVED_PLACES, MAX_TEXT_LENGTH
from nextstop.formats.batch import SavedPlace
from nextstop.formats.collector import Collector
from nextstop.formats.gps.fix import is_time
from nextstop.formats.gps.own_places import Position
from nextstop.formats.skip_reasons import position_fault
from nextstop.formats.values import as_text

UNNAMED = "the saved place is only a pin or an address, with no name to find it by"
PERSONAL = "the saved place marks a home, a workplace or a parked car"
_PERSONAL = "home", "work", "parking"  # what apps call the places that they keep apart
_COORDINATES = re.compile(
    r"[-+\d\s.,°'\"NSEW()]*\d[.,]\d{3}[-+\d\s.,°'\"NSEW()]*|[\d.°'\" NSEW]+°.*"
)


def add_saved(
    collector: Collector,
    line: int,
    name: object,
    at: Position = (None, None),
    time: object = None,
    address: object = None,
    rating: float | None = None,
) -> None:
    """With no position, or one of zeros, it can still be found by its name."""
    lat, lon = at
    position = (lat, lon) if lat is not None and lon is not None and (lat or lon) else None
    called = _text(name)
    if not called or _COORDINATES.fullmatch(called):
        collector.skip(UNNAMED, line)
    elif rating is None and called.lower() in _PERSONAL:
        collector.skip(PERSONAL, line)
    elif position and not is_position(*position):
        collector.skip(position_fault(*position) or UNNAMED, line)
    else:
        check_count(len(collector.saved) + 1)
        time_ms = collector.clock.time_ms(time, *(position or (None, None))) if time else None
        made_s = time_ms // 1000 if time_ms and is_time(time_ms) else 0
        saved = SavedPlace(collector.user(), called, position, _text(address), made_s, rating, line)
        collector.saved.append(saved)


def check_count(entries: int) -> None:
    if entries > MAX_SAVED_PLACES:
        raise InputError(f"it has more than {MAX_SAVED_PLACES:,} saved places, the limit.")


def _text(value: object) -> str | None:
    return " ".join((as_text(value) or "")[:MAX_TEXT_LENGTH].split()) or None
