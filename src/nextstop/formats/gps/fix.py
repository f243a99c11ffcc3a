"""One fix as a file or a tracker reports it, and whether it can be used."""

from typing import NamedTuple

from nextstop.core.limits import EARLIEST_TIME_S, LATEST_TIME_S, MAX_ID_LENGTH
from nextstop.core.records.trips import Way
from nextstop.formats.skip_reasons import NO_POSITION, NO_TIME, position_fault
from nextstop.formats.values import as_degrees, as_number, as_text

MAX_ACCURACY_M = 4e7  # once round the globe


class RawFix(NamedTuple):
    device: str
    time_ms: int
    lat: float
    lon: float
    accuracy_m: float | None
    way: Way | None = None  # how the device says that it was moving


def check_fix(
    device: object, time_ms: object, lat: object, lon: object, accuracy_m: object = None
) -> RawFix | str:
    """The fix, or the reason to skip it. Takes any values, numbers as text too; never raises."""
    lat, lon, time_ms = as_degrees(lat, "lat"), as_degrees(lon, "lon"), as_number(time_ms)
    if lat is None or lon is None:
        return NO_POSITION
    if fault := position_fault(lat, lon):
        return fault
    if time_ms is None or not is_time(time_ms):
        return NO_TIME
    accuracy_m = as_number(accuracy_m)
    if accuracy_m is not None:  # devices write 0 or -1 for "unknown"
        accuracy_m = min(accuracy_m, MAX_ACCURACY_M) if accuracy_m > 0 else None
    return RawFix((as_text(device) or "")[:MAX_ID_LENGTH], round(time_ms), lat, lon, accuracy_m)


def is_time(time_ms: float) -> bool:
    return EARLIEST_TIME_S * 1000 <= time_ms < LATEST_TIME_S * 1000


def moving(fix: RawFix | str, way: Way | None) -> RawFix | str:
    return fix._replace(way=way) if way and isinstance(fix, RawFix) else fix
