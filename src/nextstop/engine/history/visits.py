"""Adding to one user's evidence, and reading their timeline."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import cast

import numpy as np

from nextstop.core import checks
from nextstop.core.crowd import boundary_before
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import apart_m, distance_m
from nextstop.core.history.timeline import Evidence
from nextstop.core.local_time import offset_at, zone_at
from nextstop.core.records.history import CheckIn, EvidenceKind, Source, Visit
from nextstop.core.records.places import Place
from nextstop.core.text import one_line
from nextstop.core.tracks import FIX, HOUR_MS
from nextstop.engine.context import EngineContext
from nextstop.engine.history import evidence, mining
from nextstop.engine.history.days import Days
from nextstop.engine.history.evidence import Counts
from nextstop.engine.ingest.ownership import own_places, pinned
from nextstop.engine.places.queries import require
from nextstop.formats import RawFix
from nextstop.mining.timeline.spans import SAME_VAGUE_STOP_M
from nextstop.mining.timeline.stops import EARLY_S, LATE_S
from nextstop.store import sources
from nextstop.store.accounts import tokens, users
from nextstop.store.history import delayed_visits, edits, fixes, pending, recorded, stays, visits
from nextstop.store.history.origins import Origins
from nextstop.store.history.visits import StoredVisit
from nextstop.store.ingest import imports
from nextstop.store.places import places
from nextstop.store.sql.database import Connection

_DEVICE = attrgetter("device")
HOURS_PER_TRANSACTION = 100  # of fixes, which cost by the hour. Other writers get in between
USERS_PER_TRANSACTION = 25  # of check-ins, which cost mostly by the user
Checked = tuple[str, int, str | None]  # a check-in, with its time in seconds


class History:
    """`viewer` is the user whose own token is asking, or None: see `engine.places.queries`."""

    def __init__(self, context: EngineContext) -> None:
        self._context, self._database = context, context.database

    def add_visits(
        self,
        user: str,
        check_ins: Sequence[CheckIn | tuple[str, datetime]],
        viewer: str | None = None,
        token_id: str | None = None,
    ) -> Counts:
        """Store check-ins, all or none. With any token, others see them from the next boundary."""
        user = checks.identifier("user", user)
        checked = [self._checked(user, viewer, *check_in) for check_in in check_ins]
        with self._database.write() as connection:
            if not checked or (viewer is not None and users.key_of(connection, viewer) is None):
                return Counts()  # a check-in in flight must not bring back an erased user
            key, delayed = users.ensure(connection, [user])[user], {}
            if viewer or token_id:
                delayed_visits.begin(connection, key)
            elif _is_backdated(checked):
                delayed = delayed_visits.before_change(connection, [key])
            counts = _store(connection, user, checked, viewer, token_id)
        mining.mine_due(self._context, user)
        mining.count_at_once(self._context, delayed)
        return counts

    def add_visits_of_many(
        self, check_ins: Sequence[tuple[str, CheckIn]], token_id: str | None = None
    ) -> Counts:
        """Store an operator's check-ins, each with its user, once all have been checked.

        A `StoreError` may leave some users' stored. An error's field starts with the item's index.
        """
        by_user, counts = self._checked_by_user(check_ins), Counts()
        names = list(by_user)
        for start in range(0, len(names), USERS_PER_TRANSACTION):
            some = names[start : start + USERS_PER_TRANSACTION]
            if start:
                self._database.let_others_write()
            with self._database.write() as connection:
                backdated = users.keys(connection, [x for x in some if _is_backdated(by_user[x])])
                delayed = delayed_visits.before_change(connection, list(backdated.values()))
                for user in some:
                    counts.include(_store(connection, user, by_user[user], None, token_id))
                due = [user for user in some if pending.due_users(connection, user)]
            for user in due or some[:1]:  # which also vets the places
                mining.mine_due(self._context, user)
            mining.count_at_once(self._context, delayed)
        return counts

    def _checked_by_user(
        self, check_ins: Sequence[tuple[str, CheckIn]]
    ) -> dict[str, list[Checked]]:
        by_user: dict[str, list[Checked]] = {}
        usable: set[tuple[str | None, str]] = set()  # by whom, or None for anyone, and the place
        for index, (user, check_in) in enumerate(check_ins):
            place_id = check_in.place_id
            try:
                checked = self._checked(checks.identifier("user", user), None, *check_in)
                by_user.setdefault(user, []).append(checked)
                if usable.isdisjoint([(None, place_id), (user, place_id)]):
                    with self._database.read() as connection:
                        found = require(connection, [place_id], user, None)[place_id]
                    usable.add((user if found.user_key else None, place_id))
            except InputError as error:
                field = f"{index}.{error.field}"
                raise type(error)(f"{field}: {error}", field) from None
        return by_user

    def _checked(
        self,
        user: str,
        viewer: str | None,
        place_id: str,
        when: datetime,
        client_id: str | None = None,
    ) -> Checked:
        at = None
        if isinstance(when, datetime) and when.utcoffset() is None:
            with self._database.read() as connection:
                place = require(connection, [place_id], user, viewer)[place_id].place
            at = place.lat, place.lon
        time_s = Days(self._context).moment_s(user, "time", when, at)
        if time_s > evidence.latest_believable_s():
            raise InputError("time must not be more than two days ahead of the clock.", "time")
        client_id = None if client_id is None else checks.identifier("client_id", client_id)
        return place_id, time_s, client_id

    def add_own_place(self, user: str, name: str, lat: float, lon: float) -> Place:
        """A place that the catalogue lacks, for a check-in or a correction to name.

        It lasts while one does. The same name at the same position is the same place.
        """
        if not (name := one_line(name).strip()):
            raise InputError("name must not be blank.", "name")
        lat, lon = checks.position("lat, lon", (round(lat, 5), round(lon, 5)))
        place = Place(
            places.own_id(user, name, lat, lon), lat, lon, zone_at(lat, lon), True, name=name
        )
        with self._database.write() as connection:
            return own_places(connection, user, [place], is_trusted=False)[0][place.id].place

    def add_fixes(
        self, user: str, readings: Sequence[RawFix], token_id: str | None = None
    ) -> Counts:
        """Store checked fixes, to be mined later, noting the sender."""
        user, counts, source = checks.identifier("user", user), Counts(), sources.of_token(token_id)
        tracks = {
            device: np.array([(*fix[1:4], fix.accuracy_m or np.nan) for fix in group], FIX)
            for device, group in groupby(sorted(readings, key=lambda fix: fix[:2]), _DEVICE)
        }
        parts = [(device, part) for device, track in tracks.items() for part in _parts(track)]
        for number, (device, part) in enumerate(parts or [("", np.empty(0, FIX))]):
            with self._database.write() as connection:
                if token_id and not tokens.mark_reported(connection, token_id, int(time.time())):
                    break  # a report in flight must not bring back a user who was just erased
                if len(part):
                    key = users.ensure(connection, [user])[user]
                    if token_id is not None:
                        delayed_visits.begin(connection, key)
                    if number == 0 and len(tracks) > 1:  # refused whole, and not half-way
                        fixes.make_room_for_devices(connection, key, tracks)
                    counts.include(evidence.store_fixes(connection, key, device, part, source))
        return counts

    def visits(
        self, user: str, start_s: int, end_s: int, limit: int | None = None, offset: int = 0
    ) -> list[Visit]:
        """Those that begin in the span, oldest first."""
        mining.mine_due(self._context, user)
        with self._database.read() as connection:
            if (key := users.key_of(connection, user)) is None:
                return []
            found = visits.of_user(connection, key, start_s, end_s, limit, offset)
        return [visit.as_record() for visit in found]

    def visits_during(self, user: str, start_s: int, end_s: int) -> list[Visit]:
        """Those that touch the span, oldest first."""
        mining.mine_due(self._context, user)
        with self._database.read() as connection:
            key = users.key_of(connection, user) or 0
            found = visits.of_user(
                connection, key, visits.start_of_last_before(connection, key, start_s), end_s
            )
        return [visit.as_record() for visit in found if (visit.end_s or visit.time_s) >= start_s]

    def sources(self, user: str, visit_id: str, viewer: str | None = None) -> list[Source]:
        mining.mine_due(self._context, user)
        with self._database.read() as connection:
            key, visit = find_visit(connection, user, visit_id)
            claims = sorted(set(claims_of(connection, key, visit)))
            numbers = [int(source) for _, source, _ in claims if source.isdecimal()]
            files = imports.with_keys(connection, numbers)
            labels = {sources.of_token(x.id): x for x in tokens.listed(connection, user)}
        found = []
        for kind, source, device in claims:
            told = Source(cast(EvidenceKind, str(kind.name).lower()), device or None)
            if file := files.get(int(source) if source.isdecimal() else 0):
                # The name of a log of many users is the operator's to know.
                name = None if viewer and file.is_shared else file.name
                told = replace(told, import_id=file.id, name=name)
            elif token := labels.get(source):
                told = replace(told, token_id=token.id, name=token.label or None)
            found.append(told)
        return list(dict.fromkeys(found))


def find_visit(connection: Connection, user: str, visit_id: str) -> tuple[int, StoredVisit]:
    """The user's key, and the visit."""
    key, visit_id = users.key_of(connection, user), checks.identifier("visit_id", visit_id)
    is_number = visit_id.isascii() and visit_id.isdecimal() and len(visit_id) < 19
    if key and is_number and (visit := visits.with_id(connection, key, int(visit_id))):
        return key, visit
    raise NotFoundError(f"This user has no visit {visit_id!r}.", "visit_id")


def _parts(track: np.ndarray) -> list[np.ndarray]:
    _, starts = np.unique(track["time_ms"] // HOUR_MS, return_index=True)
    return np.split(track, starts[HOURS_PER_TRANSACTION::HOURS_PER_TRANSACTION])


def _is_backdated(checked: Sequence[Checked]) -> bool:
    """Later ones reach the crowd only at the next boundary, when any delay ends too."""
    return min(time_s for _, time_s, _ in checked) < boundary_before(int(time.time()))


def _store(
    connection: Connection,
    user: str,
    checked: Sequence[Checked],
    viewer: str | None,
    token_id: str | None,
) -> Counts:
    key = users.ensure(connection, [user])[user]
    unseen = recorded.claim_client_ids(connection, key, [x[2] for x in checked if x[2]])
    new = []
    for place_id, time_s, client_id in checked:
        if client_id is None or client_id in unseen:
            unseen.discard(client_id or "")
            new.append((place_id, time_s))
    known = require(connection, list(dict(new)), user, viewer)
    known = {x: pinned(connection, user, stored) for x, stored in known.items()}
    rows = [(key, known[x].key, t, offset_at(known[x].place.zone, t), None) for x, t in new]
    is_own = any(stored.user_key for stored in known.values())
    counts = evidence.store_visits(connection, rows, sources.of_token(token_id), is_own)
    counts.duplicate += len(checked) - len(new)
    return counts


def claims_of(
    connection: Connection, user_key: int, visit: StoredVisit
) -> Iterator[tuple[Evidence, str, str]]:
    """The kind, source and device of each piece of evidence that the visit rests on."""
    first_s, last_s = visit.time_s, visit.end_s or visit.time_s
    at = visit.place.lat, visit.place.lon
    # A corrected visit may be anywhere.
    reach_m = np.inf if visit.evidence & Evidence.EDIT else SAME_VAGUE_STOP_M
    slack_s = (0, 0) if visit.end_s is None else (EARLY_S, LATE_S)
    told = recorded.of_user(connection, user_key, first_s - slack_s[0], last_s + slack_s[1])
    named = places.with_keys(connection, {each.place_key for each in told})
    for (start_s, end_s, key), text in told.items():
        kind, place = Evidence.EXPORT if end_s > start_s else Evidence.CHECK_IN, named[key].place
        is_then = kind == Evidence.CHECK_IN or min(end_s, last_s) > max(start_s, first_s)
        if visit.evidence & kind and is_then and apart_m(at, (place.lat, place.lon)) <= reach_m:
            yield from ((kind, source, "") for source in sources.listed(text))
    for _, edit, text, _ in edits.of_user(connection, user_key):
        kind = Evidence.EXPORT if edit.place_key else Evidence.FIXES
        is_then = min(edit.end_s or 0, last_s) > max(edit.start_s or 0, first_s)
        if edit.kind == "kept_stop" and visit.evidence & kind and is_then:
            yield from ((kind, source, "") for source in sources.listed(text))
    if not visit.evidence & Evidence.FIXES:
        return
    devices, origins = fixes.devices_of(connection, user_key), Origins(connection, user_key)
    for points, numbers in fixes.chunks(connection, user_key, first_s * 1000, last_s * 1000 + 1000):
        there = numbers[distance_m(*at, points["lat"], points["lon"]) <= reach_m]
        for number in np.unique(there).tolist():
            yield from ((Evidence.FIXES, x, devices[key]) for x, key in origins.claims[number])
    for key, device in devices.items():
        for stay, text in zip(
            *stays.kept(connection, key, first_s * 1000, last_s * 1000), strict=True
        ):
            if apart_m(at, (stay["lat"], stay["lon"])) <= reach_m:
                yield from ((Evidence.FIXES, source, device) for source in sources.listed(text))
