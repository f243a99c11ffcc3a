"""What a tracker sent in one request, told by its shape and not by its route. Nothing raises."""

from typing import Any, Literal

from nextstop.formats.gps.fix import RawFix
from nextstop.formats.gps.osmand import decode_osmand
from nextstop.formats.gps.trackers import decode_overland, decode_owntracks
from nextstop.formats.skip_reasons import NO_POSITION, NOT_A_LOCATION
from nextstop.formats.values import as_dict

App = Literal["owntracks", "overland", "osmand"]
UNKNOWN_FORMAT = "it is in no format that the server knows"
# A report with no position is a sign of life if it holds nothing else than these.
_HEARTBEAT = {"id", "deviceid", "device_id", "token", "notificationToken", "u", "d"}
_HEARTBEAT |= {"timestamp", "time", "tst", "batt", "battery", "charge", "alarm", "valid", "event"}


def records_of(report: object, query: dict[str, Any]) -> tuple[App | None, list[object]]:
    """The app that sent it, where that shows, and its records."""
    fields = as_dict(report)
    if isinstance(features := fields.get("locations"), list):
        return "overland", features
    if "_type" in fields:
        return "owntracks", [fields]
    for batch in report, fields.get("location"):
        if isinstance(batch, list):
            return None, batch
    if report is None:
        return None, [query if {"lat", "latitude", "location"} & query.keys() else None]
    return None, [query | fields if isinstance(report, dict) else None] if query or report else []


def decode_record(record: object) -> RawFix | str:
    """The fix, or the reason to skip it. `NOT_A_LOCATION` means that nothing was lost."""
    if not isinstance(record, dict):
        return UNKNOWN_FORMAT
    if "_type" in record:
        return decode_owntracks(record)
    if "geometry" in record or "properties" in record:
        return decode_overland(record)
    if record.keys() <= _HEARTBEAT:
        return NOT_A_LOCATION
    fix = decode_osmand({"location": record} if "coords" in record else record)
    has_position = {"lat", "latitude", "location", "coords"} & record.keys()
    return UNKNOWN_FORMAT if fix == NO_POSITION and not has_position else fix
