"""Google Timeline: Takeout's raw and semantic histories and its edits, and the phones' exports."""

import re
from bisect import bisect_left, insort
from itertools import accumulate
from typing import Any, NamedTuple

from nextstop.core.geo import is_position
from nextstop.core.history.legs import LegRow
from nextstop.formats.collector import Collector, RawVisit
from nextstop.formats.gps.activities import slot_of, way_named
from nextstop.formats.gps.fix import is_time
from nextstop.formats.gps.own_places import Position, own_visit
from nextstop.formats.places import derived_id
from nextstop.formats.values import (
    as_degrees,
    as_dict,
    as_list,
    as_number,
    as_text,
    first_of,
    from_e7,
)

Record = dict[str, Any]
NESTED = "the visit is nested in another"
REPLACED = "an edit or a later record replaces the visit"
_EDITED, _INFERRED = "userEditedSemanticSegment", "inferredSemanticSegment"
LISTS = "timelineObjects", "semanticSegments", "rawSignals", "locations"
EDIT_LISTS = ("timelineEdits",)
PHONE_EXPORT_ADVICE = (
    "Google now keeps Timeline on the phone, so export it there and import that file. On Android: "
    "Settings > Location > Location services > Timeline > Export Timeline data. On an iPhone: "
    "Google Maps > your picture > Settings > Location & Privacy (or Personal content) > "
    "Export Timeline data."
)
_SEMANTIC_KEYS = {"placeVisit", "activitySegment"}
_SEGMENT_KEYS = {"timelinePath", "visit", "activity", "timelineMemory"}
SURE = 0.7  # the least confidence at which a phone's guess of its motion counts


def is_record(key: str, record: Record) -> bool:
    if key == "locations":
        return not record.keys().isdisjoint({"latitudeE7", "timestampMs", "deviceTag"})
    is_segment = "startTime" in record and not _SEGMENT_KEYS.isdisjoint(record)
    return (
        key in LISTS or is_segment or "latitudeE7" in record or bool(_SEMANTIC_KEYS & record.keys())
    )


def is_timeline(start: str) -> bool:
    """Whether a JSON file that starts so is Timeline data, not one of a Takeout's other files."""
    if start.startswith("["):
        return '"startTime"' in start and '"geo:' in start
    is_raw = bool(re.match(r'\{\s*"locations"\s*:\s*\[', start)) and '"latitudeE7"' in start
    return is_raw or bool(
        re.search(r'"(timelineObjects|semanticSegments|rawSignals|timelineEdits)"\s*:\s*\[', start)
    )


class Timeline:
    """Reads the records of one file."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._spans: list[tuple[int, int]] = []
        self._nested: list[tuple[RawVisit, int]] = []

    def read(self, key: str, record: Record, line: int) -> None:
        if key == "rawSignals":
            self.signal(record, line)
        elif key == "timelineObjects" or not _SEMANTIC_KEYS.isdisjoint(record):
            self.semantic_object(record, line)
        elif key == "locations" or "latitudeE7" in record:
            self.location(record, line)
        else:
            self.segment(record, line)

    def location(self, record: Record, line: int) -> None:
        """An entry of Records.json, or a point on a path in the semantic history."""
        time = first_of(record, "timestamp", "timestampMs")
        accuracy = first_of(record, "accuracy", "accuracyMeters")
        self._fix(time, _from_e7(record), line, accuracy, _device(record.get("deviceTag")))
        for guess in map(as_dict, as_list(record.get("activity"))):
            when = first_of(guess, "timestamp", "timestampMs")
            _add_motion(self._collector, when, guess.get("activity"), 100)

    def semantic_object(self, record: Record, line: int) -> None:
        visit = as_dict(record.get("placeVisit"))
        body = visit or as_dict(record.get("activitySegment"))
        duration = as_dict(body.get("duration"))
        start = first_of(duration, "startTimestamp", "startTimestampMs")
        end = first_of(duration, "endTimestamp", "endTimestampMs")
        if visit:
            place = as_dict(visit.get("location"))
            position = _from_e7(place if "latitudeE7" in place else visit)
            self._visit(place, position, start, end, visit.get("placeVisitLevel"), line)
        elif body:
            # Waypoints have no times, but the first and last stand in for missing ends.
            route = as_list(as_dict(body.get("waypointPath")).get("waypoints")) or [None]
            self._fix(start, _from_e7(as_dict(body.get("startLocation") or route[0])), line)
        for point in as_list(as_dict(body.get("simplifiedRawPath")).get("points")):
            self.location(as_dict(point), line)
        if body and not visit:
            self._fix(end, _from_e7(as_dict(body.get("endLocation") or route[-1])), line)
            _add_leg(self._collector, start, end, body.get("activityType"), body.get("distance"))

    def segment(self, record: Record, line: int) -> None:
        """An entry of an Android or iOS export."""
        start, end = record.get("startTime"), record.get("endTime")
        if visit := as_dict(record.get("visit")):
            place = as_dict(visit.get("topCandidate"))
            position = _from_text(place.get("placeLocation"))
            self._visit(place, position, start, end, visit.get("hierarchyLevel"), line)
        _add_activity(self._collector, start, end, as_dict(record.get("activity")))
        for point in map(as_dict, as_list(record.get("timelinePath"))):
            position, time = _from_text(point.get("point")), point.get("time")
            minutes = as_number(point.get("durationMinutesOffsetFromStartTime"))
            if time is None and minutes is not None:
                start_ms = self._collector.clock.time_ms(start, *position)
                time = start_ms and start_ms + minutes * 60_000
            self._fix(time, position, line)

    def signal(self, record: Record, line: int) -> None:
        if fix := as_dict(record.get("position")):
            position = _from_text(first_of(fix, "LatLng", "latLng"))
            self._fix(fix.get("timestamp"), position, line, fix.get("accuracyMeters"))
        if guess := as_dict(record.get("activityRecord")):
            _add_motion(self._collector, guess.get("timestamp"), guess.get("probableActivities"), 1)

    def finish(self) -> None:
        """Keeps the nested visits whose time no other visit accounts for."""
        spans = sorted(self._spans)
        latest_ends = [0, *accumulate((end for _, end in spans), max)]
        kept_until = 0
        for visit, line in sorted(self._nested, key=lambda pair: pair[0].time_s):
            start, end = _span(visit)
            if start < max(kept_until, latest_ends[bisect_left(spans, (end, 0))]):
                self._collector.skip(NESTED, line)
            else:
                self._collector.add_visit(visit, line)
                kept_until = end

    def _fix(
        self, time: object, at: Position, line: int, accuracy: object = None, device: object = None
    ) -> None:
        self._collector.add_fix(self._collector.read_fix(time, *at, accuracy, device), line)

    def _visit(
        self, place: Record, at: Position, start: object, end: object, level: object, line: int
    ) -> None:
        visit = _read_visit(self._collector, place, at, start, end)
        if not isinstance(visit, str):
            if (as_number(level) or 0) > 0:
                self._nested.append((visit, line))
                return
            self._spans.append(_span(visit))
        self._collector.add_visit(visit, line)


def is_timeline_edit(key: str, record: Record) -> bool:
    return key in EDIT_LISTS or not record.keys().isdisjoint(("rawSignal", _EDITED, _INFERRED))


class _Segment(NamedTuple):
    is_nested: bool
    is_edited: bool
    place: Record | None  # a journey has none
    start: object
    end: object
    line: int


class TimelineEdits:
    """Reads one `Timeline Edits.json`. It is a log, so it may describe one time more than once."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._segments: list[_Segment] = []
        self._positions: dict[str | None, Position] = {}  # by Google's place id

    def read(self, key: str, record: Record, line: int) -> None:
        signal = as_dict(as_dict(record.get("rawSignal")).get("signal"))
        if fix := as_dict(signal.get("position")):
            at, millimetres = _from_e7(as_dict(fix.get("point"))), as_number(fix.get("accuracyMm"))
            accuracy, device = millimetres and millimetres / 1000, _device(record.get("deviceId"))
            read = self._collector.read_fix(fix.get("timestamp"), *at, accuracy, device)
            self._collector.add_fix(read, line)
        places = as_list(as_dict(record.get("placeAggregates")).get("placeAggregateInfo"))
        for place in map(as_dict, places):
            self._locate(place, first_of(place, "placePoint", "point"))
        for kind in (_INFERRED, _EDITED):
            entry = as_dict(record.get(kind))
            body = as_dict(entry.get("segment"))
            times = entry.get("startTime"), entry.get("endTime")
            if visit := as_dict(body.get("visit")):
                place = as_dict(visit.get("topCandidate"))
                self._locate(place, place.get("placeLocation"))
                is_nested = (as_number(visit.get("hierarchyLevel")) or 0) > 0
                self._segments.append(_Segment(is_nested, kind == _EDITED, place, *times, line))
            elif "activity" in body and kind == _EDITED:
                self._segments.append(_Segment(False, True, None, *times, line))
                _add_activity(self._collector, *times, as_dict(body["activity"]))

    def finish(self) -> None:
        """Of segments for the same time, keeps the user's own, and of those the last."""
        collector = self._collector
        taken: list[tuple[int, int]] = []
        self._segments.sort(key=lambda x: (not x.is_nested, x.is_edited))
        for x in reversed(self._segments):
            place = x.place or {}
            at = _from_e7(as_dict(place.get("placeLocation")))
            if None in at:
                at = self._positions.get(as_text(place.get("placeId")), at)
            visit = _read_visit(collector, place, at, x.start, x.end)
            if not isinstance(visit, str):
                if not _claim(taken, *_span(visit)):
                    visit = NESTED if x.is_nested else REPLACED
            elif x.is_edited:  # it still says that the user was not where Google thought
                start, end = (collector.clock.time_ms(time, *at) for time in (x.start, x.end))
                if start and end and start + 1000 <= end:
                    _claim(taken, start // 1000, end // 1000)
            if x.place is not None:
                collector.add_visit(visit, x.line)

    def _locate(self, place: Record, point: object) -> None:
        if (key := as_text(place.get("placeId"))) and None not in (at := _from_e7(as_dict(point))):
            self._positions[key] = at


def _add_activity(collector: Collector, start: object, end: object, activity: Record) -> None:
    if activity:
        word = as_dict(activity.get("topCandidate")).get("type")
        _add_leg(collector, start, end, word, activity.get("distanceMeters"))


def _add_leg(
    collector: Collector, start: object, end: object, word: object, metres: object
) -> None:
    start_s, end_s = ((collector.clock.time_ms(x, None, None) or 0) // 1000 for x in (start, end))
    collector.add_leg(LegRow(start_s, end_s, way_named(word) or "unknown", as_number(metres)))


def _add_motion(collector: Collector, time: object, guesses: object, certain: float) -> None:
    """The guesses are likeliest first, and `certain` is the greatest confidence."""
    best = as_dict(next(iter(as_list(guesses)), None))
    is_sure = (as_number(best.get("confidence")) or 0) >= SURE * certain
    if is_sure and (way := way_named(best.get("type"))):
        time_ms = collector.clock.time_ms(time, None, None)
        if time_ms and is_time(time_ms):
            collector.add_leg(slot_of(time_ms, way))


def _claim(taken: list[tuple[int, int]], start: int, end: int) -> bool:
    """Adds the span, unless it and one that is there share over half of the shorter.

    Edited times are rounded, so neighbours overlap a little. No span in `taken` holds another,
    which keeps their ends in order too.
    """
    index = bisect_left(taken, (end, 0))
    while index and taken[index - 1][1] > start:
        first, last = taken[index := index - 1]
        if 2 * (min(end, last) - max(start, first)) > min(end - start, last - first):
            return False
    insort(taken, (start, end))
    return True


def _read_visit(
    collector: Collector, place: Record, at: Position, start: object, end: object
) -> RawVisit | str:
    kind = (as_text(place.get("semanticType")) or "").title()
    name = as_text(place.get("name")) or next((x for x in ("Home", "Work") if x in kind), None)
    key = as_text(first_of(place, "placeId", "placeID"))
    if not key and is_position(lat := at[0] or 0, lon := at[1] or 0):
        key = derived_id(None, lat, lon)  # not by name, which Google revises
    return own_visit(collector, collector.user(), at, (start, end), name=name, key=key, prefix="g-")


def _device(tag: object) -> object:
    """A trip through a data frame makes a whole number a float."""
    return int(tag) if isinstance(tag, float) and tag.is_integer() else tag


def _span(visit: RawVisit) -> tuple[int, int]:
    return visit.time_s, max(visit.end_s or 0, visit.time_s + 1)


def _from_e7(record: Record) -> Position:
    lat = as_number(first_of(record, "latitudeE7", "latE7", "centerLatE7"))
    lon = as_number(first_of(record, "longitudeE7", "lngE7", "centerLngE7"))
    if lat is None or lon is None:
        return None, None
    return from_e7(lat), from_e7(lon)


def _from_text(value: object) -> Position:
    """`geo:1.5,2.5` on iOS; `1.5°, 2.5°`, perhaps under `latLng`, on Android."""
    text = as_text(as_dict(value).get("latLng", value)) or ""
    text = text.removeprefix("geo:").partition(";")[0]
    parts = [x.strip("Â° ") for x in text.split("°," if "°," in text else ",")]
    return (
        (as_degrees(parts[0], "lat"), as_degrees(parts[1], "lon"))
        if len(parts) == 2
        else (None, None)
    )
