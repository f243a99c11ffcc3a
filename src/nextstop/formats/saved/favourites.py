"""A map app's favourites: GPX or KML that has named pins, and no record of where anyone went."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nextstop.core.limits import MAX_SAVED_PLACES
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps import gpx, kml
from nextstop.formats.gps.own_places import Position
from nextstop.formats.saved.entries import add_saved, check_count
from nextstop.formats.skip_reasons import NO_POSITION
from nextstop.formats.streams.source import Source
from nextstop.formats.streams.xml_stream import xml_elements
from nextstop.formats.values import as_degrees

Read = Callable[[Source, Collector], Iterator[Batch]]
DRAWING = "the placemark is a line or an area"
# Organic Maps and its kin stamp each bookmark with the time at which it was made.
_BOOKMARKS = re.compile(r"xmlns:mwm=|<styleUrl>#placemark-[a-z]+<")


class Pin(NamedTuple):
    line: int
    name: str | None
    at: Position | None  # None for a drawing
    time: str | None
    address: str | None = None


def or_else(read_track: Read) -> Read:
    """Whose pins they are must be known: an operator's list of places is nobody's favourites."""

    def read(source: Source, collector: Collector) -> Iterator[Batch]:
        is_personal = collector.options.user is not None or _BOOKMARKS.search(source.start())
        if is_personal and (pins := pins_in(source)):
            return read_pins(pins, collector)
        return read_track(source, collector)

    return read


def pins_in(source: Source) -> list[Pin]:
    """None of them, if the file is anything but a list of pins."""
    if gpx.is_gpx(source):
        pins = _waypoints(source)
    else:
        pins = _placemarks(source) if kml.is_kml(source) else []
    # A drawn route comes with a pin at each end.
    named, drawn = sum(bool(x.at and x.name) for x in pins), sum(not x.at for x in pins)
    return pins if named > 2 * drawn else []


def read_pins(pins: list[Pin], collector: Collector) -> Iterator[Batch]:
    check_count(len(pins))
    collector.note("Read as favourites.")
    collector.clock.zone = collector.options.timezone or "UTC"
    for line, name, at, time, address in pins:
        if at is None or None in at:
            collector.skip(NO_POSITION if at else DRAWING, line)
        else:
            add_saved(collector, line, name, at, time, address)
    yield from ()


def _waypoints(source: Source) -> list[Pin]:
    pins: list[Pin] = []
    for element in xml_elements(source):
        name, fields = element.name, element.attributes
        if name in ("trkpt", "rtept"):
            return []
        if name == "wpt" and len(pins) <= MAX_SAVED_PLACES:
            at = as_degrees(fields.get("lat"), "lat"), as_degrees(fields.get("lon"), "lon")
            pins.append(
                Pin(element.line, fields.get("name"), at, *map(fields.get, ("time", "address")))
            )
        elif name in ("name", "time") and element.parent.name == "wpt":
            element.parent.attributes[name] = element.text
        elif name == "address" and (point := element.ancestor("wpt")):  # OsmAnd's extension
            point.attributes[name] = element.text
    return pins


def _placemarks(source: Source) -> list[Pin]:
    are_bookmarks = bool(_BOOKMARKS.search(source.start()))
    pins: list[Pin] = []
    mark = kml.Placemark()
    for element in xml_elements(source):
        if element.parent.name == "track":
            return []
        if element.name == "placemark":
            when, begin, end = mark.moments()
            if begin or end or (when and not (are_bookmarks and mark.name)):
                return []
            at = kml.position_in(mark.point) if mark.points else None
            if len(pins) <= MAX_SAVED_PLACES:
                pins.append(Pin(element.line, mark.name, at, when))
            mark = kml.Placemark()
        elif element.ancestor("placemark"):
            mark.gather(element)
    return pins
