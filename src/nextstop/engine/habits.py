"""A user's stays, areas, routines and forecast, as callers see them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.local_time import DAY_S, HOUR_S, date_of, local_datetime, offset_at, zone_at
from nextstop.core.records import Area, Arrival, Recommendation, Routine, Stay
from nextstop.engine import mining, recommending
from nextstop.engine.live import Live
from nextstop.engine.survey import Survey, stays_of, survey
from nextstop.mining.forecast import coming, local_days, routines_by_area
from nextstop.mining.routines import Pattern
from nextstop.models.periodic_cf import worth_trying
from nextstop.models.query import ask
from nextstop.store import areas, edits, fixes, users

CALENDAR_DUE_DAYS = 21
LONGEST_PERIOD_S = 70 * DAY_S
EARLY_S = 3 * HOUR_S  # someone who came this much before the usual time has already come


@dataclass(frozen=True)
class Found:
    survey: Survey
    patterns: list[tuple[int, Pattern]]  # with the area's label
    observed: np.ndarray


class Habits:
    """Remembers what it found for recent users, for as long as their data stays the same."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._survey = lru_cache(64)(self._fresh_survey)
        self._patterns = lru_cache(256)(self._fresh_patterns)

    def drop_memory(self) -> None:
        self._survey.cache_clear()
        self._patterns.cache_clear()

    def stays(self, user: str, start_s: int, end_s: int) -> list[Stay]:
        if (version := self._version(user)) is None:
            return []
        with self._live.database.read() as connection:
            found = stays_of(connection, version[0])
        found = found[(found["end_ms"] >= start_s * 1000) & (found["start_ms"] < end_s * 1000)]
        result = []
        for start_ms, end_ms, lat, lon, _, seen_s, ongoing in found.tolist():
            zone = zone_at(lat, lon)
            start, end = (
                local_datetime(t, offset_at(zone, t)) for t in (start_ms // 1000, end_ms // 1000)
            )
            result.append(Stay(start, end, round(lat, 7), round(lon, 7), ongoing, seen_s))
        return result

    def areas(self, user: str) -> list[Area]:
        if (version := self._version(user)) is None:
            return []
        found, result = self._survey(*version), []
        for label, area in enumerate(found.areas):
            here = found.presences[found.labels == label]
            days = len(np.unique(local_days(here)))
            if len(here) > 1 or area.name or area.hidden:
                first, last = (
                    local_datetime(int(p["start_s"]), int(p["offset_s"])) for p in here[[0, -1]]
                )
                where = area.id, found.names[label], area.lat, area.lon
                result.append(Area(*where, len(here), days, first, last, area.hidden))
        return sorted(result, key=lambda area: (-area.visits, area.first_visit))

    def edit_area(self, user: str, area_id: str, changes: dict[str, str | bool | None]) -> None:
        with self._live.database.write() as connection:
            user_key = users.key_of(connection, user)
            if user_key is None or not areas.edit(connection, user_key, area_id, changes):
                raise NotFoundError(f"This user has no area {area_id!r}.", "area_id")
            found = mining.mine(self._live, connection, user_key)  # renames its private place
            for label, area in enumerate(found.areas):
                if area.id == area_id and "hidden" in changes:
                    for place_id in found.identities(label):
                        edits.set_dismissed(connection, user_key, place_id, area.hidden)

    def routines(self, user: str, now_s: int) -> list[Routine]:
        if (found := self._found(user, now_s)) is None:
            return []
        result = []
        for label, pattern in found.patterns:
            area = found.survey.areas[label]
            result.append(
                Routine(
                    area.id,
                    found.survey.names[label],
                    area.lat,
                    area.lon,
                    pattern.kind,
                    _sentence(found.survey.names[label], pattern),
                    "{:02}:{:02}".format(*divmod(pattern.arrival_minute % 1440, 60)),
                    pattern.stay_minutes,
                    round(pattern.probability, 3),
                    date_of(pattern.first_day),
                    date_of(pattern.last_day),
                    pattern.ended,
                    next(_coming(found, label, pattern, now_s, now_s + LONGEST_PERIOD_S), None),
                    _calendar(found, label, pattern),
                )
            )
        return sorted(result, key=lambda routine: (routine.ended, -routine.probability))

    def forecast(self, user: str, now_s: int, days: int, n: int) -> list[Arrival]:
        if (found := self._found(user, now_s)) is None:
            return []
        result, nearby = [], {}
        for label, pattern in found.patterns:
            area, name = found.survey.areas[label], found.survey.names[label]
            for time in _coming(found, label, pattern, now_s, now_s + days * DAY_S):
                if label not in nearby:
                    nearby[label] = self._places_near(user, now_s, found.survey, label, n)
                about = (
                    round(pattern.probability, 3),
                    pattern.stay_minutes,
                    _sentence(name, pattern),
                )
                result.append(
                    Arrival(time, area.id, name, area.lat, area.lon, *about, nearby[label])
                )
        return sorted(result, key=lambda arrival: arrival.time)

    def _places_near(
        self, user: str, now_s: int, found: Survey, label: int, n: int
    ) -> list[Recommendation]:
        area = found.areas[label]
        with self._live.world() as world:
            query = ask(world, world.users.find(user), now_s, near=(area.lat, area.lon))
            unwanted = [world.places.ids.find(place) for place in found.identities(label)]
            unwanted += world.dismissed.get(query.user, ())
            return recommending.explained(world, query, worth_trying(world, query, unwanted, n))

    def _version(self, user: str) -> tuple[int, int] | None:
        mining.mine_due(self._live, user)
        with self._live.database.read() as connection:
            key = users.key_of(connection, user)
            return None if key is None else (key, users.revision_of(connection, key))

    def _found(self, user: str, now_s: int) -> Found | None:
        if (version := self._version(user)) is None:
            return None
        starts_s = self._survey(*version).presences["start_s"]
        known = int(np.searchsorted(starts_s, now_s, "right"))
        return self._patterns(*version, known, now_s // HOUR_S) if known else None

    def _fresh_survey(self, user_key: int, revision: int) -> Survey:
        with self._live.database.read() as connection:
            found = survey(self._live, connection, user_key)
        if set(found.areas) == set(found.stored_areas):
            return found
        # Areas of check-ins get their ids when first asked for, which keeps imports quick.
        with self._live.database.write() as connection:
            return mining.mine(self._live, connection, user_key)

    def _fresh_patterns(self, user_key: int, revision: int, known: int, hour: int) -> Found:
        found = self._survey(user_key, revision)
        with self._live.database.read() as connection:
            hours = fixes.tracked_hours(connection, user_key)
        tracked = np.unique(hours[hours[:, 0] <= hour * HOUR_S].sum(axis=1) // DAY_S)
        patterns, observed = routines_by_area(
            found.presences[:known], found.labels[:known], tracked
        )
        return Found(
            found, [pair for pair in patterns if not found.areas[pair[0]].hidden], observed
        )


def _coming(
    found: Found, label: int, pattern: Pattern, now_s: int, until_s: int
) -> Iterator[datetime]:
    starts_s = found.survey.presences["start_s"][found.survey.labels == label]
    last_s = starts_s[starts_s <= now_s][-1]
    times = coming(pattern, found.survey.zones[label], now_s, until_s, int(found.observed[-1]))
    return (time for time in times if time.timestamp() - last_s > EARLY_S)


def _sentence(name: str, pattern: Pattern) -> str:
    where = name if name.startswith("near ") else f"at {name}"
    return f"You {'were' if pattern.ended else 'are'} {where} {pattern.describe()}"


def _calendar(found: Found, label: int, pattern: Pattern) -> dict[str, str]:
    here = found.survey.presences[found.survey.labels == label]
    # An arrival belongs to the day on whose usual time it is centred, even across midnight.
    from_usual_s = here["start_s"] + here["offset_s"] - pattern.arrival_minute * 60
    came = set(((from_usual_s + DAY_S // 2) // DAY_S).tolist()) | set(local_days(here).tolist())
    observed, last = set(found.observed.tolist()), int(found.observed[-1])
    calendar: dict[str, str] = {}
    for day in range(pattern.last_day if pattern.ended else last, pattern.first_day - 1, -1):
        # The last observed day may not be over, so it can only be a hit.
        if pattern.falls_on(day) and (day in came or day < last):
            state = "hit" if day in came else "miss" if day in observed else "unobserved"
            calendar[date_of(day).isoformat()] = state
            if len(calendar) == CALENDAR_DUE_DAYS:
                break
    return dict(reversed(calendar.items()))
