"""A user's stays, areas, routines and forecast, as callers see them."""

from functools import cache, lru_cache, partial

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.local_time import DAY_S, HOUR_S, local_datetime, offset_at, zone_at
from nextstop.core.records import Area, Arrival, Recommendation, Routine, Stay
from nextstop.engine import mining, recommending
from nextstop.engine.live import Live
from nextstop.engine.survey import Survey, records_of, stays_of, survey
from nextstop.engine.timetable import Timetable
from nextstop.mining.forecast import local_days, remembered_routines, routines_by_area
from nextstop.models.periodic_cf import worth_trying
from nextstop.models.query import ask
from nextstop.store import areas, edits, fixes, users


class Habits:
    """Remembers what it found for recent users, for as long as their data stays the same."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._survey = lru_cache(64)(self._fresh_survey)
        self._timetable = lru_cache(256)(self._fresh_timetable)

    def drop_memory(self) -> None:
        self._survey.cache_clear()
        self._timetable.cache_clear()
        remembered_routines.cache_clear()
        self._live.last_mined = None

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
        timetable = self._timetable_of(user, now_s)
        return timetable.routines(now_s) if timetable else []

    def forecast(self, user: str, now_s: int, days: int, n: int) -> list[Arrival]:
        if (timetable := self._timetable_of(user, now_s)) is None:
            return []
        places_near = cache(partial(self._places_near, user, now_s, timetable.survey, n=n))
        return timetable.arrivals(now_s, now_s + days * DAY_S, places_near)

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

    def _timetable_of(self, user: str, now_s: int) -> Timetable | None:
        if (version := self._version(user)) is None:
            return None
        starts_s = self._survey(*version).presences["start_s"]
        known = int(np.searchsorted(starts_s, now_s, "right"))
        return self._timetable(*version, known, now_s // HOUR_S) if known else None

    def _fresh_survey(self, user_key: int, revision: int) -> Survey:
        if (mined := self._live.last_mined) and mined[:2] == (user_key, revision):
            return mined[2]
        with self._live.database.read() as connection:
            found = survey(self._live.public_near, records_of(connection, user_key))
        if set(found.areas) == set(found.stored_areas):
            return found
        # Areas of check-ins get their ids when first asked for, which keeps imports quick.
        with self._live.database.write() as connection:
            return mining.mine(self._live, connection, user_key)

    def _fresh_timetable(self, user_key: int, revision: int, known: int, hour: int) -> Timetable:
        found = self._survey(user_key, revision)
        with self._live.database.read() as connection:
            hours = fixes.tracked_hours(connection, user_key)
        tracked = np.unique(hours[hours[:, 0] <= hour * HOUR_S].sum(axis=1) // DAY_S)
        patterns, observed = routines_by_area(
            found.presences[:known], found.labels[:known], tracked
        )
        return Timetable(
            found, [pair for pair in patterns if not found.areas[pair[0]].hidden], observed
        )
