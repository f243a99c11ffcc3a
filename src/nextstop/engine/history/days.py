"""A user's history by local day, light enough to draw."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np

from nextstop.core import checks
from nextstop.core.geo import Position, distance_m
from nextstop.core.limits import LATEST_TIME_S
from nextstop.core.local_time import (
    DAY_S,
    EPOCH,
    date_of,
    local_datetime,
    offset_at,
    zone_at,
    zone_named,
)
from nextstop.core.records.history import Fix, Overview
from nextstop.engine.context import EngineContext
from nextstop.engine.guide import questions
from nextstop.mining.stays import clean
from nextstop.operations.table import Request
from nextstop.store.accounts import users
from nextstop.store.history import fixes, visits
from nextstop.store.history.origins import Origins
from nextstop.store.history.pending import ALL_TIME_S

MAX_TRACK_POINTS = 3000
MAX_DRAWN_ACCURACY_M = 100
STRAY_MS = 10 * 60_000
STRAY_M = 50
WIDEST_OFFSETS_H = 27  # the first and last local days lie within so many tracked hours of the ends
TRACK_BREAK_MS = 30 * 60_000
NEAR_S = 3 * DAY_S


@dataclass(frozen=True)
class LocalDay:
    start_s: int
    end_s: int
    previous_day: date | None  # the nearest days that have data
    next_day: date | None


class Days:
    def __init__(self, context: EngineContext) -> None:
        self._context = context

    def overview(self, user: str) -> Overview:
        days = _by_local_day(self._sightings(user, ALL_TIME_S, WIDEST_OFFSETS_H))[0]
        first, last = (date_of(int(days[i])) if len(days) else None for i in (0, -1))
        with self._context.database.read() as connection:
            key = users.key_of(connection, user)
            count = 0 if key is None else fixes.count(connection, key)
        with self._context.world() as world:
            row = world.users.find(user)
            visited = world.visits["place"][world.by_user[row] if row >= 0 else []]
            place = world.places[visited[-1]] if len(visited) else None
        position = (place.lat, place.lon) if place else None
        return Overview(
            user, len(visited), count, first, last, position, place.zone if place else None
        )

    def local_day(self, user: str, when: date) -> LocalDay:
        """A date's bounds by the clocks of wherever the user was as it began and ended."""
        day = (when - EPOCH).days
        days, offsets_s = _by_local_day(self._sightings_around(user, day * DAY_S + DAY_S // 2))
        if not len(days):
            return LocalDay(day * DAY_S, (day + 1) * DAY_S, None, None)
        first, after = np.searchsorted(days, [day, day + 1]).tolist()
        start_s = day * DAY_S - int(offsets_s[min(first, len(days) - 1)])
        end_s = (day + 1) * DAY_S - int(offsets_s[max(after - 1, 0)])
        previous = date_of(int(days[first - 1])) if first else None
        return LocalDay(
            start_s, end_s, previous, date_of(int(days[after])) if after < len(days) else None
        )

    def now_s(self, user: str, now: datetime | None) -> int:
        """In UTC seconds. None is the clock."""
        with self._context.world() as world:
            return questions.seconds(world, user, None, "now", now)

    def local_moment(
        self, user: str, name: str, clock: datetime, at: Position | None = None
    ) -> datetime:
        """Every door reads a user's time with no zone here: by the clocks of where they then were.

        That is `at` if the caller says so, and else wherever they were seen nearest to that time.
        """
        time_s = checks.moment_s(name, clock, "UTC")
        if clock.utcoffset() is not None:
            return clock
        if at is not None:
            return clock.replace(tzinfo=zone_named(zone_at(*at)))
        seen = self._sightings_around(user, time_s)
        if not len(seen):
            return local_datetime(time_s, 0)
        seen_s, offset_s = seen[np.abs(seen.sum(axis=1) - time_s).argmin()].tolist()
        with self._context.database.read() as connection:
            key = users.key_of(connection, user) or 0
            since_s = visits.start_of_last_before(connection, key, seen_s + 1)
            zones = [x.place.zone for x in visits.of_user(connection, key, since_s, limit=1)]
        if not zones or offset_at(zones[0], seen_s) != offset_s:  # on the way, with no visit
            return local_datetime(time_s - offset_s, offset_s)
        time_s = checks.moment_s(name, clock, zones[0])  # its clocks may have changed in between
        return local_datetime(time_s, offset_at(zones[0], time_s))

    def count_fixes(self, user: str, start_s: int, end_s: int) -> int:
        with self._context.database.read() as connection:
            key = users.key_of(connection, user) or 0
            found = fixes.chunks(connection, key, start_s * 1000, end_s * 1000)
            return sum(len(points) for points, _ in found)

    def track(self, user: str, start_s: int, end_s: int) -> list[list[Position]]:
        """Lines to draw: cleaned and thinned, one for each device, and broken at silences."""
        with self._context.database.read() as connection:
            key = users.key_of(connection, user)
            chunks = (
                []
                if key is None
                else list(fixes.chunks(connection, key, start_s * 1000, end_s * 1000))
            )
            origins = Origins(connection, key or 0)
            devices = fixes.devices_of(connection, key or 0)
        if not chunks:
            return []
        points, numbers = map(np.concatenate, zip(*chunks, strict=True))
        step, lines = len(points) // MAX_TRACK_POINTS + 1, []
        for device in devices:
            is_own = np.isin(numbers, origins.of_device(device))
            own = points[is_own & ~(points["accuracy_m"] > MAX_DRAWN_ACCURACY_M)]
            own = _without_strays(own[np.isin(own["time_ms"], clean(own).time_ms)])
            breaks = np.flatnonzero(np.diff(own["time_ms"]) > TRACK_BREAK_MS) + 1
            lines += [
                line[::step][["lat", "lon"]].tolist() for line in np.split(own, breaks) if len(line)
            ]
        return lines

    def fixes(
        self,
        user: str,
        start_s: int,
        end_s: int,
        limit: int,
        offset: int = 0,
        *,
        every_device: bool = False,
    ) -> list[Fix]:
        """Sources may give one fix to several devices. By default it is listed under just one."""
        with self._context.database.read() as connection:
            if (key := users.key_of(connection, user)) is None:
                return []
            devices, found = fixes.devices_of(connection, key), list[Fix]()
            names = {
                number: sorted({devices[x] for _, x in claims}, reverse=True)
                for number, claims in Origins(connection, key).claims.items()
            }
            for points, numbers in fixes.chunks(connection, key, start_s * 1000, end_s * 1000):
                page = slice(offset, offset + limit - len(found))
                for (time_ms, lat, lon, accuracy_m), number in zip(
                    points[page].tolist(), numbers[page].tolist(), strict=True
                ):
                    time = datetime.fromtimestamp(time_ms / 1000, UTC)
                    known_m = None if math.isnan(accuracy_m) else round(accuracy_m, 2)
                    listed = names[number] if every_device else names[number][:1]
                    found += [Fix(name, time, lat, lon, known_m) for name in listed]
                offset = max(0, offset - len(points))
                if len(found) >= limit:
                    break
        return found

    def _sightings_around(self, user: str, local_s: int) -> np.ndarray:
        """Enough to hold, on each side of a local time, the nearest that is half a day from it."""
        near = local_s - NEAR_S - DAY_S, local_s + NEAR_S + DAY_S
        ahead_s = (seen := self._sightings(user, near)).sum(axis=1) - local_s
        ahead_s = ahead_s[np.abs(ahead_s) <= NEAR_S]
        wider = (
            near[0] if (ahead_s < -DAY_S // 2).any() else ALL_TIME_S[0],
            near[1] if (ahead_s >= DAY_S // 2).any() else ALL_TIME_S[1],
        )
        return seen if wider == near else self._sightings(user, wider)

    def _sightings(self, user: str, span_s: tuple[int, int], ends: int | None = None) -> np.ndarray:
        """Rows of (time_s, offset_s): tracked hours, and the start, days and end of each visit.

        Outside the span, only visits' starts are sure to be there.
        """
        with self._context.database.read() as connection:
            key = users.key_of(connection, user) or 0
            tracked = fixes.tracked_hours(connection, key, span_s, ends)
            spans = visits.spans(connection, key, span_s, ends)
        with self._context.world() as world:
            row = world.users.find(user)
            own = world.visits[world.by_user[row] if row >= 0 else []]
        during = [
            (time_s, offset_at(zone, time_s))
            for start_s, end_s, zone in spans
            for time_s in range(end_s - 1, start_s, -DAY_S // 2)
        ]
        starts = np.column_stack([own["time_s"], own["offset_s"]])
        return np.vstack([starts, np.array(during, np.int64).reshape(-1, 2), tracked])


def _by_local_day(sightings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The local day and the offset of each, in local order."""
    times_s, offsets_s = sightings.T
    order = np.argsort(times_s + offsets_s)
    return (times_s + offsets_s)[order] // DAY_S, offsets_s[order]


def _without_strays(line: np.ndarray) -> np.ndarray:
    """A lone fix out and straight back can be too slow for cleaning, yet spoil a drawing."""
    lat, lon, time_ms = line["lat"], line["lon"], line["time_ms"]
    legs_m = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    across_m = distance_m(lat[:-2], lon[:-2], lat[2:], lon[2:])
    strays = np.minimum(legs_m[:-1], legs_m[1:]) > np.maximum(STRAY_M, 1.5 * across_m)
    return np.delete(line, 1 + np.flatnonzero(strays & (time_ms[2:] - time_ms[:-2] <= STRAY_MS)))


def span_s(request: Request) -> tuple[int, int]:
    """Its `since` and `until` in UTC seconds. An end that is not given is open."""
    start_s = 0 if request.since is None else checks.moment_s("since", request.since)
    return start_s, LATEST_TIME_S if request.until is None else checks.moment_s(
        "until", request.until
    )
