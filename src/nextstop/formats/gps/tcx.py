"""Garmin's Training Center XML, versions 1 and 2: the trackpoints of activities."""

from collections.abc import Iterator

from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps.activities import way_named
from nextstop.formats.gps.devices import device_name
from nextstop.formats.gps.fix import moving
from nextstop.formats.streams.source import Source
from nextstop.formats.streams.value_spool import ValueSpool
from nextstop.formats.streams.xml_stream import root_name, xml_elements

COURSE = "the point is part of a course, which is a plan"
_ROOT = "trainingcenterdatabase"
_FIELDS = ("time", "latitudedegrees", "longitudedegrees")


def is_tcx(source: Source) -> bool:
    return root_name(source.start()) == _ROOT


def read_tcx(source: Source, collector: Collector) -> Iterator[Batch]:
    collector.note("Read as TCX.")
    collector.clock.zone = collector.options.timezone or "UTC"
    points, device = ValueSpool(), ""  # an activity names its device after its last point
    for element in xml_elements(source):
        name, parent = element.name, element.parent
        if name in _FIELDS:
            point = parent.parent if parent.name == "position" else parent
            point.attributes[name] = element.text
        elif name == "trackpoint" and element.ancestor("course"):
            collector.skip(COURSE, element.line)
        elif name == "trackpoint":
            points.append((*map(element.attributes.get, _FIELDS), element.line))
        elif name == "name" and parent.name == "creator" and parent.parent.name == "activity":
            device = device_name(element.text, collector)
        elif name == "activity" or not parent.name:
            way = way_named(element.attributes.get("sport"))
            for time, lat, lon, line in points:
                fix = collector.read_fix(time, lat, lon, None, device)
                collector.add_fix(moving(fix, way), line)
                yield from collector.full()
            points, device = ValueSpool(), ""
