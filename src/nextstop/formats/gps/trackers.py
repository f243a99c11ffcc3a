"""Single messages of tracker apps, from a file or over HTTP. Nothing here raises."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from nextstop.formats.collector import Collector
from nextstop.formats.gps.activities import way_named
from nextstop.formats.gps.fix import RawFix, check_fix, is_time, moving
from nextstop.formats.skip_reasons import NOT_A_LOCATION
from nextstop.formats.times.clock import Clock
from nextstop.formats.values import as_degrees, as_dict, as_list, as_text

# A ping, a timer, or a request by the user or the server: each sends the last fix as the present
# position. Any other fix may reach the app some minutes late, and is a repeat only if it is older.
STILL_THERE_TRIGGERS = ("p", "t", "u", "r")
LATEST_FIX_MS = 10 * 60_000
ENCRYPTED = "the message is encrypted"


def decode_owntracks(message: object, clock: Clock | None = None) -> RawFix | str:
    """The fix in an OwnTracks message, or the reason to skip it."""
    fields = as_dict(message)
    if fields.get("_type") == "encrypted":
        return ENCRYPTED
    if fields.get("_type") != "location":
        return NOT_A_LOCATION
    topic = (as_text(fields.get("topic")) or "").split("/")  # owntracks/USER/DEVICE
    device = (topic[-1] if len(topic) > 2 else None) or fields.get("tid")
    lat, lon = as_degrees(fields.get("lat"), "lat"), as_degrees(fields.get("lon"), "lon")
    clock = clock or Clock()
    time_ms = clock.time_ms(fields.get("tst"), lat, lon)
    if time_ms is not None and is_time(time_ms):
        created_ms = clock.time_ms(fields.get("created_at"), lat, lon)
        late_ms = 0 if fields.get("t") in STILL_THERE_TRIGGERS else LATEST_FIX_MS
        if created_ms is not None and is_time(created_ms) and created_ms - time_ms >= late_ms:
            time_ms = created_ms
    fix = check_fix(device, time_ms, lat, lon, fields.get("acc"))
    return moving(fix, way_named(fields.get("motionactivities")))


def decode_overland(feature: object, clock: Clock | None = None) -> RawFix | str:
    """The fix in one of an Overland batch's `locations`, or the reason to skip it."""
    geometry = as_dict(as_dict(feature).get("geometry"))
    fields = as_dict(as_dict(feature).get("properties"))
    # A visit, trip or app event is stamped when it is reported, which may be long after.
    if not geometry or fields.get("action") or fields.get("type") == "trip":
        return NOT_A_LOCATION
    lat, lon = position_of(geometry.get("coordinates"))
    time_ms = (clock or Clock()).time_ms(fields.get("timestamp"), lat, lon)
    fix = check_fix(fields.get("device_id"), time_ms, lat, lon, fields.get("horizontal_accuracy"))
    return moving(fix, way_named(fields.get("motion")))


def is_owntracks(key: str, record: dict[str, Any]) -> bool:
    return "_type" in record


def is_overland(key: str, record: dict[str, Any]) -> bool:
    return key == "locations" and record.get("type") == "Feature"


@dataclass(frozen=True)
class Reports:
    """Reads a file of the reports that an app would have sent."""

    decode: Callable[[object, Clock], RawFix | str]
    collector: Collector

    def read(self, key: str, record: dict[str, Any], line: int) -> None:
        self.collector.add_fix(self.decode(record, self.collector.clock), line)

    def finish(self) -> None:
        pass


OwnTracks, Overland = partial(Reports, decode_owntracks), partial(Reports, decode_overland)


def position_of(coordinates: object) -> tuple[float | None, float | None]:
    """The latitude and longitude in GeoJSON's [lon, lat, ...]."""
    pair = as_list(coordinates)
    return (
        (as_degrees(pair[1], "lat"), as_degrees(pair[0], "lon")) if len(pair) > 1 else (None, None)
    )
