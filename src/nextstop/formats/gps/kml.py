"""KML: tracks and points with a time are fixes, and points with a time span are visits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps.kml_track import Track
from nextstop.formats.gps.own_places import Position, own_visit
from nextstop.formats.skip_reasons import NO_POSITION
from nextstop.formats.streams.source import Source
from nextstop.formats.streams.xml_stream import Element, root_name, xml_elements
from nextstop.formats.tables.headers import SPELLINGS, header_keys
from nextstop.formats.values import as_degrees, first_of

UNTIMED = "the placemark has no time, so it is a pin or a drawing and not where someone was"
UNMATCHED = "the track has unequal numbers of times and positions"
UNTIMED_LINE = "the line has no start and end time"
EXTRA_POINT = "the placemark has several points for one time"
_MAX_FIELDS = 1000
_TIMES = ("timestamp", "timeutc", "datetime", "time", "when")
_BEGINS = ("begin", "start", "starttime", "arrival")
_ACCURACIES = (*SPELLINGS["accuracy"], "accuracyhorizontal")
_DATE_ONLY = re.compile(r"\d{4}(-\d\d){0,2}(Z|[+-]\d\d:\d\d)?")


def is_kml(source: Source) -> bool:
    start = source.start()
    root = root_name(start)  # early versions of Google Earth wrote no <kml> around these
    return root == "kml" or (root in ("document", "folder", "placemark") and "<Placemark" in start)


@dataclass
class Placemark:
    name: str | None = None
    times: dict[str, str] = field(default_factory=dict)  # when, begin and end
    data: dict[str, str] = field(default_factory=dict)
    point: str | None = None
    points: int = 0
    ends: tuple[str, str] | None = None  # the first and last position of its lines
    has_track: bool = False

    def gather(self, element: Element) -> None:
        name, parent, text = element.name, element.parent, element.text
        if name == "name" and parent.name == "placemark":
            self.name = " ".join(text.split())
        elif parent.name in ("timestamp", "timespan"):
            if parent.parent.name == "placemark" and name in ("when", "begin", "end") and text:
                self.times[name] = text  # one in a LookAt or Camera only sets the viewer's clock
        elif name == "simpledata" or (name == "value" and parent.name == "data"):
            key = (parent if name == "value" else element).attributes.get("name", "")
            if len(self.data) < _MAX_FIELDS:
                self.data[key[:100]] = text
        elif name == "coordinates" and parent.name == "point":
            self.point = self.point or text
            self.points += 1
        elif name == "coordinates" and parent.name == "linestring" and text:
            vertices = _tight(text).split()
            self.ends = self.ends[0] if self.ends else vertices[0], vertices[-1]

    def moments(self) -> tuple[str | None, str | None, str | None]:
        """Its time, or else its begin and end. Extended data counts where KML's own are absent."""
        if self.times:
            return self.times.get("when"), self.times.get("begin"), self.times.get("end")
        data = header_keys(self.data)
        when, begin, end = (first_of(data, *keys) for keys in (_TIMES, _BEGINS, SPELLINGS["end"]))
        return (None, begin or when, end) if when and end else (when, begin, end)


def read_kml(source: Source, collector: Collector) -> Iterator[Batch]:
    collector.note("Read as KML.")
    mark, track = Placemark(), None
    for element in xml_elements(source):
        name, parent = element.name, element.parent
        if parent.name == "track" and name in ("when", "coord"):
            track = track or Track(parent.line)
            track.add(name, element.text)
        elif track and parent.name == "simplearraydata" and name == "value":
            if _is_accuracy(parent.attributes.get("name", "")[:100]):
                track.accuracies.append(element.text)
        elif track and name == "track":
            yield from _read_track(track, mark, collector)
            track = None
        elif name == "placemark":
            _read_placemark(mark, element.line, collector)
            yield from collector.full()
            mark = Placemark()
        elif name == "networklink":
            collector.note("Links to other KML files were not followed.")
        elif element.ancestor("placemark"):
            mark.gather(element)


def _read_track(track: Track, mark: Placemark, collector: Collector) -> Iterator[Batch]:
    if not track.whens:  # Google's Timeline once wrote both stays and journeys so
        first = last = ""
        has_moved = False
        for last in filter(None, track.coords):
            first = first or last
            has_moved |= last != first
        if has_moved:
            mark.ends = mark.ends[0] if mark.ends else first, last
        else:
            mark.point, mark.points = mark.point or first, mark.points + 1
        return
    mark.has_track = True
    user, device = _whose(header_keys(mark.data))
    for point in track.points():
        if point is None:
            collector.skip(UNMATCHED, track.line)
            continue
        when, coord, accuracy = point
        fix = collector.read_fix(_moment(when), *position_in(coord), accuracy, device)
        collector.add_fix(fix, track.line, user)
        yield from collector.full()


def _read_placemark(mark: Placemark, line: int, collector: Collector) -> None:
    if mark.has_track:
        return  # any other shape only draws or labels the track
    data = header_keys(mark.data)
    user, device = _whose(data)
    when, begin, end = mark.moments()

    def add_fix(time: str | None, position: str | None, accuracy: object = None) -> None:
        fix = collector.read_fix(_moment(time), *position_in(position), accuracy, device)
        collector.add_fix(fix, line, user)

    if not (when or begin or end):
        collector.skip(UNTIMED, line)
    elif mark.ends and begin and end:
        collector.note("A line with a time span gave two fixes: its start and its end.")
        add_fix(begin, mark.ends[0])
        add_fix(end, mark.ends[1])
    elif not mark.points:
        collector.skip(UNTIMED_LINE if mark.ends else NO_POSITION, line)
    else:
        if mark.points > 1:
            collector.skip(EXTRA_POINT, line, mark.points - 1)
        if when:
            add_fix(when, mark.point, first_of(data, *_ACCURACIES))
            return
        visit = own_visit(
            collector,
            collector.user(user, line),
            position_in(mark.point),
            (_moment(begin), _moment(end)),
            name=mark.name or data.get("name"),
            category=first_of(data, *SPELLINGS["category"]),
        )
        collector.add_visit(visit, line)


@lru_cache(maxsize=64)
def _is_accuracy(array_name: str) -> bool:
    return not header_keys({array_name: ""}).keys().isdisjoint(_ACCURACIES)


def _whose(data: dict[str, str]) -> tuple[str | None, str | None]:
    return first_of(data, "user", "userid"), first_of(data, *SPELLINGS["device"])


def _moment(time: str | None) -> str | None:
    """KML allows a bare year, month or day, which does not say when someone was there."""
    return None if time is None or _DATE_ONLY.fullmatch(time) else time


def position_in(text: str | None) -> Position:
    """From `lon,lat,height` or `lon lat height`. Each is found where the other is due."""
    text = _tight(text or "")
    parts = text.split() if " " in text else text.split(",")
    parts = parts[:-1] if parts[-1] == "" else parts
    if len(parts) not in (2, 3):
        return None, None
    return as_degrees(parts[1], "lat"), as_degrees(parts[0], "lon")


def _tight(coordinates: str) -> str:
    """Without the spaces around commas that Google Earth forgives."""
    return " ".join(coordinates.split()).replace(" ,", ",").replace(", ", ",")
