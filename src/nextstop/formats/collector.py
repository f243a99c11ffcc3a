"""Gathers what a reader finds in one file into batches of bounded size."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.history.legs import LegRow
from nextstop.core.limits import MAX_ID_LENGTH
from nextstop.formats.batch import (
    FIX_SCHEMA,
    VISIT_SCHEMA,
    Batch,
    Exported,
    KnownPlaces,
    SavedPlace,
)
from nextstop.formats.gps.activities import slot_of
from nextstop.formats.gps.fix import RawFix, check_fix
from nextstop.formats.import_log import ImportLog
from nextstop.formats.options import (
    BOX_OPTION,
    TAGS_OPTION,
    TIMEZONE_OPTION,
    USER_OPTION,
    ImportOptions,
    box_of,
)
from nextstop.formats.places import PlaceTable, RawPlace, place_rows
from nextstop.formats.skip_reasons import NO_POSITION, NO_TIME, REPEATED_PLACE, position_fault
from nextstop.formats.streams.source import check_shape
from nextstop.formats.tag_reader import TagReader
from nextstop.formats.times.clock import Clock
from nextstop.formats.times.zones import offsets_at
from nextstop.formats.values import as_degrees

BATCH_ROWS = 50_000
DEFAULT_USER = "me"
LONG_ID = f"an id is over {MAX_ID_LENGTH} characters"
OUTSIDE = "the place lies outside the box"
BOX_ADVICE = f"The order in {BOX_OPTION} is south, west, north, east."
_TIME_ADVICE = "Write times like 2024-05-17T18:30:00Z."
_ORDER_ADVICE = "GeoJSON, KML and Overland put longitude first."


class SeveralUsersError(InputError):
    """It ends a whole import: going on would mix two people's histories."""


class RawVisit(NamedTuple):
    user: str
    place: RawPlace
    time_s: int
    end_s: int | None
    check_in_id: str | None = None


class Collector(ImportLog):
    """A reader adds records and passes on what `full` yields, or passes whole batches to `put`.

    `finish` gives the last batch, which carries the counts and notes of them all.
    """

    def __init__(self, options: ImportOptions, known_places: KnownPlaces) -> None:
        super().__init__()
        self.options, self.known_places = options, known_places
        self.clock = Clock(options.timezone, options.date_order)
        self.edits: list[Exported] = []
        self.saved: list[SavedPlace] = []
        self.legs: dict[tuple[str, LegRow], None] = {}  # each with its user, once
        self.unread_files: dict[str, str] = {}
        self.place_count = 0
        self.box = box_of(options.box)
        self.is_map = False  # see `Batch.is_map`
        self.tags = TagReader(self)  # for the places given to `add_place`
        self._stated_users: set[str] = set()
        self._fixes: list[tuple[str, str, int, float, float, float | None]] = []
        self._visits: list[RawVisit] = []
        self._places: list[RawPlace] = []
        self._catalogue = PlaceTable()
        self._held: Batch | None = None
        self._has_rows = False

    def include(
        self, read: Callable[["Collector"], Iterator[Batch]], with_lines: bool
    ) -> Iterator[Batch]:
        """Read a part, such as a sheet or a file in an archive, as if it stood alone."""
        inner = Collector(self.options, self.known_places)
        inner._stated_users = self._stated_users
        for batch in read(inner):
            yield from self.put(batch)
            yield from self.flush_places()
        # A catalogue comes in several files, and a box may miss most of them.
        if not (inner._skipped[OUTSIDE] and inner._is_empty()):
            last = replace(inner.finish(), skipped=[], notes=[], unread_files={})
            last.saved = last.saved if with_lines else [x._replace(line=None) for x in last.saved]
            yield from self.put(last)
        self._advice = inner._advice or self._advice
        self.add_log(inner, with_lines)
        self.unread_files |= inner.unread_files

    def user(self, stated: str | None = None, line: int | None = None) -> str:
        """Who a row goes to, given the user that the file states for it."""
        if self.options.user is None:
            if stated is None:
                advice = f"{USER_OPTION} changes that"
                self.note(f"The file names no user, so it went to {DEFAULT_USER!r}; {advice}.")
            return stated or DEFAULT_USER
        if stated is not None:
            self._stated_users.add(stated)
            if len(self._stated_users) > 1:
                where = f" (the second on line {line})" if line else ""
                raise SeveralUsersError(
                    f"it should be one person's, but has several users{where}. "
                    f"Split it by person, or import it without {USER_OPTION}."
                )
        return self.options.user

    def read_fix(
        self, time: object, lat: object, lon: object, accuracy: object = None, device: object = None
    ) -> RawFix | str:
        """`check_fix` for a time as it is written."""
        lat, lon = as_degrees(lat, "lat"), as_degrees(lon, "lon")
        return check_fix(device, self.clock.time_ms(time, lat, lon), lat, lon, accuracy)

    def add_fix(self, fix: RawFix | str, line: int, user: str | None = None) -> None:
        """Takes a fix, or counts the reason why there is none."""
        if isinstance(fix, str):
            self._skip_record(fix, line)
        elif user and len(user) > MAX_ID_LENGTH:
            self.skip(LONG_ID, line)
        else:
            self._fixes.append((user := self.user(user, line), *fix[:5]))
            if fix.way:
                self.legs[user, slot_of(fix.time_ms, fix.way)] = None

    def add_leg(self, leg: LegRow, user: str | None = None) -> None:
        """Takes a source's word on how the user travelled, unless that says nothing."""
        if leg.is_possible and (leg.way != "unknown" or leg.distance_m or leg.trip_s):
            self.legs[user or self.user(), leg] = None

    def read_visit(self, user: str, place: RawPlace, time: object, end: object) -> RawVisit | str:
        start = self.read_fix(time, place.lat, place.lon)
        if isinstance(start, str):
            return start
        if max(len(user), len(place.id or "")) > MAX_ID_LENGTH:
            return LONG_ID
        last = self.read_fix(end, place.lat, place.lon)
        end_s = None if isinstance(last, str) or last < start else last.time_ms // 1000
        return RawVisit(user, place, start.time_ms // 1000, end_s)

    def add_visit(self, visit: RawVisit | str, line: int) -> None:
        if isinstance(visit, str):
            self._skip_record(visit, line)
        else:
            self._visits.append(visit)

    def add_place(self, place: RawPlace, line: int | None) -> None:
        """Takes a place of a catalogue. None is passed on until the file has ended well."""
        if place.lat is None or place.lon is None:
            self.skip(NO_POSITION, line)
        elif fault := position_fault(place.lat, place.lon):
            self.skip(fault, line)
        elif len(place.id or "") > MAX_ID_LENGTH:
            self.skip(LONG_ID, line)
        elif self.box and not self.box.holds(place.lat, place.lon):
            self.skip_outside(1)
        else:
            self._places.append(place)
            self.place_count += 1
            check_shape(self.place_count)
            if len(self._places) >= BATCH_ROWS:
                self._pack_places()

    def skip_outside(self, places: int) -> None:
        if places:
            self.skip(OUTSIDE, None, places, BOX_ADVICE)

    def full(self) -> Iterator[Batch]:
        while len(self._fixes) + len(self._visits) >= BATCH_ROWS:
            yield self._take()

    def put(self, batch: Batch) -> Iterator[Batch]:
        """Takes rows that a reader has checked itself, and yields what was put before.

        Small batches of fixes, as from a folder of tracks, are joined to save transactions.
        """
        self._has_rows, held = True, self._held
        if held and held.has_only_fixes and batch.has_only_fixes and held.fixes.height < BATCH_ROWS:
            held.fixes = pl.concat([held.fixes, batch.fixes])
            held.legs += batch.legs
            return
        self._held = batch
        if held:
            yield held

    def flush_places(self) -> Iterator[Batch]:
        """Yields any places that were put, so that they are stored before visits look for them."""
        if self._held and not self._held.has_only_fixes:
            held, self._held = self._held, None
            yield held

    def with_device(self, fixes: pl.DataFrame) -> pl.DataFrame:
        if self.options.device is None:
            return fixes
        return fixes.with_columns(device=pl.lit(self.options.device))

    def finish(self) -> Batch:
        if self.place_count and not (self._has_rows or self._fixes or self._visits or self.saved):
            self._pack_places()
            places = self.tags.finish(self._catalogue.frame())
            batch = Batch(places, is_catalogue=True, is_map=self.is_map)
            self._count(batch.places["lon"])
            if self.is_map and self.options.tags:  # it may have come with a table
                self.note(f"A map gives only the standard tags, whatever {TAGS_OPTION} names.")
            if repeats := self.place_count - batch.places.height:
                self.skip(REPEATED_PLACE, None, repeats)
        else:
            if self.place_count:  # untimed points in someone's history are not for the public
                self.skip(NO_TIME, None, self.place_count)
            batch = self._held or self._take()
        if not (self._has_rows or self.edits or self.saved):
            raise self.nothing_usable()
        self._note_times()
        batch.skipped, batch.notes = self.skipped(), self.notes()
        batch.edits, batch.unread_files = batch.edits + self.edits, self.unread_files
        batch.saved, batch.legs = batch.saved + self.saved, [*batch.legs, *self.legs]
        return batch

    def _is_empty(self) -> bool:
        has_records = self._fixes or self._visits or self.edits or self.saved
        return not (self.place_count or self._has_rows or has_records)

    def _skip_record(self, reason: str, line: int) -> None:
        if self.clock.ambiguity:
            raise InputError(f"on line {line}, {self.clock.ambiguity}")
        self.skip(reason, line, advice=_TIME_ADVICE if reason == NO_TIME else "")

    def _take(self) -> Batch:
        fixes, self._fixes = self._fixes[:BATCH_ROWS], self._fixes[BATCH_ROWS:]
        visits, self._visits = self._visits, []
        batch = Batch(fixes=self.with_device(pl.DataFrame(fixes, FIX_SCHEMA, orient="row")))
        self._count(batch.fixes["lon"])
        if visits:
            self._has_rows, table = True, PlaceTable()
            table.add(rows := place_rows([visit.place for visit in visits]))
            batch.places, ids = table.frame(), rows["place"]
            frame = pl.DataFrame(
                [visit._asdict() | {"place": None} for visit in visits],
                {**VISIT_SCHEMA, "check_in_id": pl.String()},
            )
            frame = frame if frame["check_in_id"].count() else frame.drop("check_in_id")
            zones = ids.replace_strict(batch.places["id"], batch.places["zone"])
            batch.visits = frame.with_columns(
                place=ids, offset_s=offsets_at(zones, frame["time_s"])
            )
        return batch

    def _pack_places(self) -> None:
        self._catalogue.add(place_rows(self._places))
        self._places = []

    def _count(self, lon: pl.Series) -> None:
        self._has_rows |= len(lon) > 0
        self.count_positions(lon)
        self.refuse_if_swapped(_ORDER_ADVICE)

    def _note_times(self) -> None:
        how = f"{self.clock.zone or 'local time at each position'}; {TIMEZONE_OPTION} changes that"
        if self.options.timezone:
            how = f"{self.options.timezone}, as {TIMEZONE_OPTION} says"
        self.note_count(
            "Dates with no time of day", self.clock.dates_alone, "were read as midnight."
        )
        self.note_count("Times with no zone", self.clock.zoneless, f"were read as {how}.")
