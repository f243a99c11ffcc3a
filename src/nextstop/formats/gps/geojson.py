"""GeoJSON features: fixes, tracks, places, and the visits in nextstop's own export."""

from typing import Any

from nextstop.formats.catalogues.features import LINES, place_in
from nextstop.formats.catalogues.osm import feature_osm_id
from nextstop.formats.catalogues.properties import Properties
from nextstop.formats.collector import Collector
from nextstop.formats.gps.own_export import OwnExport
from nextstop.formats.gps.trackers import position_of
from nextstop.formats.skip_reasons import NO_TIME
from nextstop.formats.tables.headers import SPELLINGS, header_keys
from nextstop.formats.values import as_dict, as_list, as_text, first_of

Record = dict[str, Any]
_TIMES = ("time", "timestamp", "datetime", "tst", "isotst", "recordedat", "timestampms")
_TIME_LISTS = ("coordtimes", "times", "coordinateproperties")


def is_feature(key: str, record: Record) -> bool:
    return key == "features" or record.get("type") == "Feature"


class Features:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._export = OwnExport(collector)
        self._properties = Properties(collector, "property", "Properties")

    def read(self, key: str, record: Record, line: int) -> None:
        _read_feature(record, line, self._collector, self._export, self._properties)

    def finish(self) -> None:
        if self._collector.place_count:
            self._properties.finish()


def _read_feature(
    feature: Record, line: int, collector: Collector, export: OwnExport, properties: Properties
) -> None:
    geometry = as_dict(feature.get("geometry"))
    fields = header_keys(as_dict(feature.get("properties")))
    kind, shape = fields.get("kind"), geometry.get("type")
    if kind not in (None, "fix"):
        fields["time"] = first_of(fields, *_TIMES)
        export.read(fields, *position_of(geometry.get("coordinates")), line)
        return
    if is_place(feature):
        place = place_in(feature, properties, line)
        # A line with no more than a name is a track that lacks its times, unless among places.
        is_track = shape in LINES and not (place.details["category"] or collector.place_count)
        if is_track or not (place.id or place.details["name"] or place.details["category"]):
            collector.skip(NO_TIME, line)
        else:
            collector.add_place(place, line)
        return

    user = as_text(first_of(fields, "user", "userid"))
    time, coordinates = first_of(fields, *_TIMES), geometry.get("coordinates")
    device = first_of(fields, *SPELLINGS["device"], "tid")
    accuracy = first_of(fields, *SPELLINGS["accuracy"])
    points = [(coordinates, time)] if shape == "Point" else _timed_points(geometry, fields)
    for point, moment in points or [(None, None)]:
        fix = collector.read_fix(moment, *position_of(point), accuracy, device)
        collector.add_fix(fix, line, user)


def is_place(feature: Record) -> bool:
    """Whether it is untimed. The timestamp of an OSM object is only that of its last edit."""
    fields = header_keys(as_dict(feature.get("properties")))
    if fields.get("kind") is not None:
        return False
    return fields.keys().isdisjoint(_TIMES + _TIME_LISTS) or bool(feature_osm_id(feature))


def _timed_points(geometry: Record, fields: Record) -> list[tuple[object, object]]:
    times = first_of(fields, *_TIME_LISTS, *_TIMES)
    times = as_list(as_dict(times).get("times", times))
    points = as_list(geometry.get("coordinates"))
    if geometry.get("type") == "MultiLineString":
        points = [point for part in points for point in as_list(part)]
        times = [time for part in times for time in (as_list(part) or [part])]
    if len(times) != len(points):  # no telling which point lacks its time
        times = [None] * len(points)
    return list(zip(points, times, strict=True))
