"""Keeps a `World` in step with the database, by reading only what has changed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from sqlalchemy import BigInteger, Connection, bindparam, exists, func, select

from nextstop.core.events import EVENT
from nextstop.core.indexes.arrays import State, with_room, with_spare
from nextstop.core.world import Personal, World
from nextstop.store import schema
from nextstop.store.friends import friendships
from nextstop.store.guide import feedback, scenarios
from nextstop.store.guide.feedback import StoredFeedback
from nextstop.store.history import delayed_visits, pending
from nextstop.store.places import copies, listings, removals
from nextstop.store.places.places import FIELDS, KEY_AND_PLACE
from nextstop.store.schema import edits, events, place_labels, places, state, users, visits
from nextstop.store.sql.bulk import as_array, where_in
from nextstop.store.sql.database import Database
from nextstop.store.sql.prepared import NewRows, Prepared

_LATEST = {
    "last_user": users.c.key,
    "last_visit": visits.c.key,
    "last_event": events.c.key,
    "places_changed": places.c.revision,
    "delays_changed": schema.delayed_visits.c.revision,
    "pruned": users.c.pruned,
    "friends_changed": users.c.friends_changed,
}
# One query, all from indexes, says which of the others are needed.
_STATE = Prepared(
    select(
        *state.c["revision", "erased", "places_removed", "scenarios_changed"],
        *(
            select(func.coalesce(func.max(column), -1)).scalar_subquery().label(name)
            for name, column in _LATEST.items()
        ),
        exists().where(schema.pending_changes.c.from_ms.is_(None)).label("has_regrouping"),
    )
)
_NEW_VISITS = NewRows(*visits.c["key", "user_key", "place_key", "time_s", "offset_s"])
_EVENTS = [*events.c["key", "user_key", "place_key", "kind", "time_s", "expires_s"]]
_NEW_EVENTS = NewRows(*_EVENTS)
_AFTER, _USER = bindparam("after", type_=BigInteger), bindparam("user", type_=BigInteger)
_NEW_USERS = Prepared(select(*users.c["key", "id"]).where(users.c.key > _AFTER).order_by("key"))
_WITH_REMOVALS = Prepared(select(users.c.key).where(users.c.pruned > _AFTER))
_VISITS_LEFT = Prepared(
    select(func.count()).where(visits.c.user_key == _USER, visits.c.key + 0 <= _AFTER)
)
_LABELS = Prepared(
    select(*place_labels.c["place_key", "name", "hidden", "is_base"]).where(
        place_labels.c.user_key == _USER
    )
)
_HIDDEN_SPOTS = Prepared(
    select(*edits.c["lat", "lon"]).where(edits.c.user_key == _USER, edits.c.kind == "hidden_area")
)
_LISTED = Prepared(
    select(places.c.key).where(places.c.user_key == _USER, places.c.sources.is_not(None))
)
_OWNED = select(places.c.key).where(places.c.user_key > 0)
_NOBODY = frozenset[str]()
_GROWING = "user_rows", "place_rows", "visit_keys", "place_keys"


class _State(NamedTuple):
    revision: int
    erased: int
    places_removed: int
    scenarios_changed: int
    last_user: int
    last_visit: int
    last_event: int
    places_changed: int
    delays_changed: int
    pruned: int
    friends_changed: int
    has_regrouping: bool


class WorldSync:
    def __init__(
        self, database: Database, snapshot: Callable[[], State | None] = lambda: None
    ) -> None:
        """`snapshot` may give an earlier `state` of this store, to start from."""
        self._database, self._snapshot = database, snapshot
        self.snapshot_id: str | None = None  # of the one that the world is mapped from
        self._start_over()

    def current(self) -> World:
        """The world as of now. It changes in place on the next call."""
        if self._database.revision() != self._revision:
            try:
                if self._revision < 0 or not self._catch_up():
                    self._load()
            except BaseException:
                self._start_over()  # a half-applied change must never answer a request
                raise
        return self._world

    def state(self) -> State:
        """Loads the whole store, for a snapshot."""
        self._start_over()
        with self._database.read() as connection:
            self._read_changes(connection, _State(*_STATE.rows(connection)[0]))
            owned, language = as_array(connection, _OWNED), listings.language(connection)
        return {
            "world": self._world.state(),
            "revision": self._revision,
            "language": language,
            "last_user": self._last_user,
            "last_visit": self._last_visit,
            "last_event": self._last_event,
            "user_keys": self._user_keys,
            "owned_keys": owned,
            **{name: with_spare(getattr(self, f"_{name}")) for name in _GROWING},
        }

    def _load(self) -> None:
        self._start_over()
        if state := self._snapshot():
            self._world, self.snapshot_id = World.restored(state["world"]), state.get("id")
            self._revision, self._user_keys = state["revision"], state["user_keys"]
            self._last_user, self._last_visit = state["last_user"], state["last_visit"]
            self._last_event = state["last_event"]
            for name in _GROWING:
                setattr(self, f"_{name}", state[name])
            if self._catch_up(state["owned_keys"]):
                return
            self._start_over()
        self._catch_up()

    def _start_over(self) -> None:
        self._world = World()
        self.snapshot_id = None
        self.scenarios, self._scenarios_changed = scenarios.Scenarios(), 0
        self.regrouping = _NOBODY  # whose visits may be elsewhere since the catalogue changed
        self._revision = self._last_user = self._last_visit = self._last_event = -1
        self._user_rows = np.zeros(0, np.int32)  # indexed by key
        self._place_rows = np.zeros(0, np.int32)
        self._visit_keys = np.zeros(0, np.int64)  # indexed by row
        self._place_keys = np.zeros(0, np.int64)
        self._user_keys = np.zeros(0, np.int64)  # of those in the world

    def _catch_up(self, owned_keys: np.ndarray | None = None) -> bool:
        """False if places have gone in a way that only starting over follows."""
        with self._database.read() as connection:
            now = _State(*_STATE.rows(connection)[0])
            if now.places_removed > self._revision >= 0 and not self._drop_removed(connection):
                return False
            if now.erased > self._revision >= 0:
                self._follow_erasures(connection)
            if owned_keys is not None and now.revision > self._revision:
                self._drop_deleted(connection, owned_keys)
            self._read_changes(connection, now)
        return True

    def _read_changes(self, connection: Connection, now: _State) -> None:
        if now.last_user > self._last_user:
            self._read_users(connection)
        if now.places_changed > self._revision:
            self._read_places(connection)
        if now.delays_changed > self._revision:
            self._read_delays(connection)
        if now.pruned > max(self._revision, 0):
            self._follow_removals(connection)
        if now.last_visit > self._last_visit:
            self._read_visits(connection)
        if now.last_event > self._last_event:
            self._add_events(_NEW_EVENTS.after(connection, self._last_event))
            self._last_event = now.last_event
        if now.scenarios_changed != self._scenarios_changed:
            self.scenarios = scenarios.current(connection)
            self._scenarios_changed = now.scenarios_changed
        if now.friends_changed > max(self._revision, 0):
            self._read_friends(connection)
        self.regrouping = pending.due_for_regrouping(connection) if now.has_regrouping else _NOBODY
        self._revision = self._world.revision = now.revision

    def _read_delays(self, connection: Connection) -> None:
        for key, until_s, delayed in delayed_visits.since(connection, self._revision):
            # A place may have left the catalogue since.
            delayed = delayed[delayed[:, 0] < len(self._place_rows)]
            delayed = delayed[self._place_keys[self._place_rows[delayed[:, 0]]] == delayed[:, 0]]
            rows = self._place_rows[delayed[:, 0]]
            self._world.delay(
                int(self._user_rows[key]), until_s, rows, delayed[:, 1], delayed[:, 2]
            )

    def _drop_removed(self, connection: Connection) -> bool:
        """True if they were few, and nobody had been to them."""
        if (deleted := removals.deleted_since(connection, self._revision)) is None:
            return False
        keys = np.array([key for key in deleted if key < len(self._place_rows)], np.int64)
        rows = self._place_rows[keys]
        rows = rows[with_room(self._place_keys, 1)[rows] == keys]  # some came and went meanwhile
        if self._world.is_visited(rows):
            return False
        self._place_keys[rows] = 0
        self._world.erase([], rows)
        return True

    def _follow_erasures(self, connection: Connection) -> None:
        """Drop from memory the users and private places that the database no longer has."""
        left = as_array(connection, select(users.c.key))
        gone = np.setdiff1d(self._user_keys, left)
        self._user_keys = np.setdiff1d(self._user_keys, gone)
        table = self._world.places.table
        private = self._place_keys[: len(table)][table["private"]]
        left = as_array(connection, select(places.c.key).where(places.c.private))
        rows = self._place_rows[np.setdiff1d(private, np.append(left, 0))]
        self._place_keys[rows] = 0
        self._world.erase(self._user_rows[gone].tolist(), rows)

    def _drop_deleted(self, connection: Connection, owned_keys: np.ndarray) -> None:
        """Users' own places are deleted without a note. A start must not bring them back."""
        gone = np.setdiff1d(owned_keys, as_array(connection, _OWNED))
        kept = where_in(connection, select(places.c.key), places.c.key, gone.tolist())
        rows = self._place_rows[np.setdiff1d(gone, [key for (key,) in kept]).astype(np.int64)]
        if len(rows):
            self._world.remove_visits(self._world.by_place.of_all(rows))
            self._place_keys[rows] = 0
            self._world.erase([], rows)

    def _read_users(self, connection: Connection) -> None:
        if found := _NEW_USERS.rows(connection, after=self._last_user):
            keys, ids = zip(*found, strict=True)
            self._user_rows = with_room(self._user_rows, keys[-1] + 1)
            self._user_rows[list(keys)] = self._world.put_users(ids)
            self._last_user, self._user_keys = keys[-1], np.append(self._user_keys, keys)

    def _read_friends(self, connection: Connection) -> None:
        for key, friends in friendships.changed_since(connection, max(self._revision, 0)).items():
            self._world.friends[int(self._user_rows[key])] = sorted(
                self._user_rows[friends].tolist()
            )

    def _read_places(self, connection: Connection) -> None:
        # Asked for plain key order, SQLite walks every place and not the index of revisions.
        order = places.c.key if self._revision < 0 else places.c.key + 0
        query = KEY_AND_PLACE.where(places.c.revision > self._revision).order_by(order)
        keys = None
        for part in connection.execute(query.execution_options(yield_per=2000)).partitions():
            keys, *columns = map(list, zip(*part, strict=True))
            self._place_rows = with_room(self._place_rows, keys[-1] + 1)
            rows = self._world.put_columns(dict(zip(FIELDS, columns, strict=True)))
            self._place_keys = with_room(self._place_keys, len(self._world.places))
            self._place_rows[keys], self._place_keys[rows] = rows, keys
        for alias, key in listings.aliases_since(connection, self._revision) if keys else ():
            self._world.places.ids.add_alias(alias, int(self._place_rows[key]))

    def _follow_removals(self, connection: Connection) -> None:
        for user_key in _WITH_REMOVALS.scalars(connection, after=max(self._revision, 0)):
            user = int(self._user_rows[user_key])
            self._world.set_personal(user, self._personal(connection, user_key))
            if user in self._world.events:
                self._check_events(connection, user_key, user)
            [count] = _VISITS_LEFT.scalars(connection, user=user_key, after=self._last_visit)
            if len(rows := self._world.by_user[user]) > count:
                left = as_array(
                    connection, select(visits.c.key).where(visits.c.user_key == user_key)
                )
                self._world.remove_visits(rows[~np.isin(self._visit_keys[rows], left)])

    def _check_events(self, connection: Connection, user_key: int, user: int) -> None:
        """They are read again only if some have gone or moved."""
        own = events.c.user_key == user_key, events.c.key <= self._last_event
        sums = select(func.count(), func.coalesce(func.sum(events.c.place_key), 0)).where(*own)
        held = self._place_keys[self._world.events[user].rows["place"]]
        if tuple(connection.execute(sums).one()) != (len(held), held.sum()):
            del self._world.events[user]
            self._add_events(as_array(connection, select(*_EVENTS).where(*own)).T)

    def _add_events(self, columns: np.ndarray) -> None:
        _, user_keys, place_keys, *rest = columns
        found = np.zeros(len(user_keys), EVENT)
        found["place"] = self._place_rows[place_keys]
        found["kind"], found["time_s"], found["expires_s"] = rest
        self._world.add_events(self._user_rows[user_keys], found)

    def _personal(self, connection: Connection, user_key: int) -> Personal:
        todays = copies.todays(connection, user_key)
        said = feedback.in_force(feedback.of_user(connection, user_key), todays)
        said = feedback.without_outweighed(said, todays)

        def today(each: StoredFeedback) -> int:
            return int(self._place_rows[todays.get(each.place_key, each.place_key)])

        def rows_of(keys: Iterable[int]) -> list[int]:
            return [self._place_rows.item(key) for key in keys]

        def wanted(kind: str) -> list[int]:
            return [today(x) for x in said if x.kind == kind]

        def with_copies(kind: str) -> list[int]:
            """A check-in can still name a copy, which would then be suggested."""
            keys = {todays.get(x.place_key, x.place_key) for x in said if x.acts_as == kind}
            return rows_of([*sorted(keys), *(own for own, key in todays.items() if key in keys)])

        labels = _LABELS.rows(connection, user=user_key)
        listed = _LISTED.scalars(connection, user=user_key)
        return Personal(
            dismissed=[*with_copies("dismiss"), *with_copies("dislike")],
            hidden=rows_of(key for key, _, hidden, _ in labels if hidden),
            hidden_spots=[(lat, lon) for lat, lon in _HIDDEN_SPOTS.rows(connection, user=user_key)],
            names={int(self._place_rows[key]): name for key, name, *_ in labels if name},
            listed=rows_of(x for x in listed if x not in todays),
            liked=wanted("like"),
            disliked=wanted("dislike"),
            saved=wanted("save"),
            rated=[(today(x), x.value) for x in said if x.value],
            taken_up=[(today(x), x.made_s) for x in said if x.acts_as in ("like", "save")],
            unshared=[
                *with_copies("hide"),
                *rows_of(key for key, *_, is_base in labels if is_base),
            ],
        )

    def _read_visits(self, connection: Connection) -> None:
        found = _NEW_VISITS.after(connection, self._last_visit)
        keys, user_keys, place_keys, time_s, offset_s = found
        if len(keys):
            rows = self._user_rows[user_keys], self._place_rows[place_keys]
            known = len(self._world.visits)
            self._visit_keys = with_room(self._visit_keys, known + len(keys))
            self._visit_keys[known : known + len(keys)] = keys
            self._world.add_visits(*rows, time_s, offset_s)
            self._last_visit = int(keys[-1])
