"""Everything that models may know, in memory: users, places and visits."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from nextstop.core.compiled import compiled, prefetch
from nextstop.core.crowd import NEVER_S, Crowd, cutoff_s
from nextstop.core.events import EVENT, Events
from nextstop.core.geo import Position, distance_m
from nextstop.core.indexes.arrays import State, stable_order, with_room, with_spare
from nextstop.core.indexes.id_index import IdIndex, PackedIdIndex
from nextstop.core.indexes.visit_index import VisitIndex
from nextstop.core.limits import HIDDEN_M
from nextstop.core.local_time import DAY_S, is_day_off
from nextstop.core.places.catalogue import Catalogue, PlaceColumns, columns_of
from nextstop.core.records.places import Place

VISIT = np.dtype(
    [
        ("time_s", "i8"),
        ("offset_s", "i4"),
        ("user", "i4"),  # -1 once the visit is removed
        ("place", "i4"),
        ("previous", "i4"),  # the rows of the user's visits on either side, or -1
        ("following", "i4"),
        ("visitors", "i4"),  # distinct users of the place, up to and including this visit
        ("first", "?"),  # the user's first visit to the place
        ("day_off", "?"),
    ],
    align=True,
)
_INDEXES = "by_user", "by_place", "by_category", "everyone"

AHEAD = 16  # visits that are being fetched from memory
MAX_HIDDEN_PLACES = 2000  # around one spot


class Personal(NamedTuple):
    """What one user has said of places, which are given by their rows."""

    dismissed: Sequence[int] = ()  # or disliked or rated poorly, with the user's own copies
    hidden: Sequence[int] = ()  # visited at a hidden area
    hidden_spots: Sequence[Position] = ()
    names: Mapping[int, str] = {}
    listed: Sequence[int] = ()  # brought by a list of their own, and so theirs to see
    liked: Sequence[int] = ()  # these three are oldest first
    disliked: Sequence[int] = ()
    saved: Sequence[int] = ()
    rated: Sequence[tuple[int, float]] = ()  # each with its rating, oldest first
    taken_up: Sequence[tuple[int, int]] = ()  # liked or saved, each with the time
    unshared: Sequence[int] = ()  # hidden from friends, or where the user sleeps or works

    def unwanted(self, places: Catalogue) -> list[int]:
        """All that must never be suggested to them."""
        rows = [*self.dismissed, *self.hidden]
        listed = np.array(self.listed if self.hidden_spots else (), int)
        for spot in self.hidden_spots:
            rows += places.nearest(spot, MAX_HIDDEN_PLACES, HIDDEN_M).tolist()
            away_m = distance_m(*spot, places.table["lat"][listed], places.table["lon"][listed])
            rows += listed[away_m <= HIDDEN_M].tolist()
        return rows


NOTHING_SAID = Personal()


class World:
    """The users, places and visits that a model reads. A model must not change them.

    Each user, place and visit is known by its row, a number from zero. Visits are in stored order,
    and the indexes give time order. `index[key]` is the rows of all of a key's visits, oldest
    first, and `index.until(world.visits, key, query.now_s, query.before_row)` is those that were
    known at a query's moment. Other people's visits are there too, but a model that serves should
    read them through `crowd`.

    Attributes:
        users: The users' ids. `users[row]` is an id, and `users.find(id)` is its row or -1.
        places: The catalogue. `places[row]` is a `Place`, and `places.ids` and `places.categories`
            work as `users` does. `places.table` is a structured array with `lat` and `lon` in
            degrees, `category` (a row of `categories`, 0 for none) and `private`.
            `places.nearest((lat, lon), count)` gives the rows of the nearest public places.
        visits: A structured array. `time_s` is seconds since 1970 UTC, and adding `offset_s` gives
            local time. `user` and `place` are rows, and `user` is -1 once a visit is removed.
            `previous` and `following` are the rows of the user's visits on either side, or -1.
            `first` marks the user's first visit to the place, `visitors` counts the place's
            distinct users up to this visit, and `day_off` marks a local weekend or public holiday.
        by_user: The index of visits by user's row.
        by_place: The index of visits by place's row.
        by_category: The index of visits by category's row.
        everyone: The index of all visits, under the one key 0.
        personal: For a user's row, what they have said of places. The engine applies it to a
            model's answers, so a model need not read it.
        events: For a user's row, their views, clicks and bookings. The engine applies these too.
        friends: For a user's row, the rows of their friends. The engine alone applies it.
        revision: The revision of the store that the world is in step with.
    """

    def __init__(self) -> None:
        self.users = IdIndex()
        self.places = Catalogue()
        self.visits = self._buffer = np.zeros(0, VISIT)
        self.personal: dict[int, Personal] = {}
        self.events: dict[int, Events] = {}
        self.friends: dict[int, list[int]] = {}
        self.revision = 0
        # By user, the boundary until which the crowd sees these visits in place of the live ones.
        self._delayed: dict[int, tuple[int, np.ndarray]] = {}
        self._crowd: Crowd | None = None
        self._crowd_holds_until_s = 0  # it is right for every cutoff up to this
        self._first_release_s = NEVER_S  # of a delay that it was built with
        self._index_all()

    def crowd(self, now_s: int) -> Crowd:
        """Give other people's visits, as far as a question may use them.

        A model that reads others through nothing else keeps their visits private.

        Args:
            now_s: The latest moment at which any of the questions is asked.

        Returns:
            The crowd. Do not keep it, since it is replaced as the world changes.

        Example:
            >>> from nextstop.core.world import World
            >>> len(World().crowd(now_s=1_700_000_000).visits)
            0
        """
        clock_s = int(time.time())
        if clock_s >= self._first_release_s:
            self._delayed = {user: x for user, x in self._delayed.items() if x[0] > clock_s}
            self._first_release_s = min((x[0] for x in self._delayed.values()), default=NEVER_S)
            self._crowd = None
        if self._crowd is None or cutoff_s(now_s) > self._crowd_holds_until_s:
            self._crowd = Crowd(self._seen_by_crowd(), len(self.users), len(self.places))
            self._crowd_holds_until_s = NEVER_S
        return self._crowd

    def in_time_order(self) -> np.ndarray:
        """List all visits that have not been removed.

        Returns:
            Their rows in `visits`, oldest first. Within one second, the stored order decides.
        """
        return self.everyone[0]

    def put_users(self, ids: Sequence[str]) -> np.ndarray:
        rows = np.array([self.users.add(user) for user in ids], np.int32)
        self.by_user.reserve(len(self.users))
        if self._crowd:
            self._crowd.reserve(len(self.users), len(self.places))
        return rows

    def set_personal(self, user: int, personal: Personal) -> None:
        before, self.personal[user] = self.personal.get(user, Personal()), personal
        if changed := list({*before.hidden} ^ {*personal.hidden}):
            own = self.visits[self.by_user[user]]
            self._crowd_changed(own[np.isin(own["place"], changed)])

    def add_events(self, users: np.ndarray, events: np.ndarray) -> None:
        order = np.argsort(users, kind="stable")
        distinct, starts = np.unique(users[order], return_index=True)
        for user, own in zip(distinct.tolist(), np.split(events[order], starts)[1:], strict=True):
            before = self.events.get(user)
            self.events[user] = Events(np.concatenate([before.rows, own]) if before else own)

    def delay(
        self, user: int, until_s: int, places: np.ndarray, time_s: np.ndarray, offset_s: np.ndarray
    ) -> None:
        """Until a boundary, let the crowd see these as the user's visits, whatever else they do."""
        delayed = np.zeros(len(places), VISIT)
        delayed["user"], delayed["place"], delayed["time_s"], delayed["offset_s"] = (
            user,
            places,
            time_s,
            offset_s,
        )
        before = self._delayed[user][1] if user in self._delayed else self._not_hidden(user)
        is_public = ~self.places.table["private"][np.append(before["place"], places)]
        told = np.append(before["time_s"] << 31 | before["place"], time_s << 31 | places)
        keys, counts = np.unique(told[is_public], return_counts=True)
        if len(changed := keys[counts == 1]):
            self._crowd_holds_until_s = min(self._crowd_holds_until_s, int(changed[0]) >> 31)
        self._delayed[user] = until_s, delayed
        self._first_release_s = min(self._first_release_s, until_s)

    def is_visited(self, places: np.ndarray) -> bool:
        """Whether any has a visit, if only one that the crowd still sees."""
        indexes = [self.by_place, self._crowd.by_place] if self._crowd else [self.by_place]
        return any(index.spans["count"][places].any() for index in indexes)

    def erase(self, users: Sequence[int], places: np.ndarray) -> None:
        """Leave nothing of these users and places, and touch nobody else's rows."""
        if len(users) > 2:  # then building the crowd again is quicker
            self._crowd = None
        for user in users:
            crowd, holds_until_s = (
                self._crowd and self._crowd.without(user),
                self._crowd_holds_until_s,
            )
            self._delayed.pop(user, None)
            rows = self.by_user[user].copy()
            self.remove_visits(rows)
            self.visits[rows], self.visits["user"][rows] = 0, -1
            self._crowd, self._crowd_holds_until_s = crowd, holds_until_s
            self.personal.pop(user, None)
            self.events.pop(user, None)
            self.friends.pop(user, None)
            self.users.remove(user)
        self.places.erase(places)

    def put_places(self, places: Sequence[Place]) -> np.ndarray:
        return self.put_columns(columns_of(places))

    def put_columns(self, columns: PlaceColumns) -> np.ndarray:
        known = map(self.places.ids.find, columns["id"] if len(self.places) else ())
        old = np.array([row for row in known if row >= 0], np.int32)
        before, rows = self.places.table[old], self.places.put(columns)
        after = self.places.table[old]
        self.by_place.reserve(len(self.places))
        self.by_category.reserve(len(self.places.categories))
        if (before["private"] != after["private"]).any():
            self._crowd = None
        if len(moved := old[before["zone"] != after["zone"]]):
            there = self.by_place.of_all(moved)
            self.visits["day_off"][there] = self._days_off(self.visits[there])
            self._crowd = None
        if self._crowd:
            self._crowd.reserve(len(self.users), len(self.places))
        recategorised = old[before["category"] != after["category"]]
        if self.by_place.spans["count"][recategorised].any():
            self._index_all()
        return rows

    def add_visits(
        self, users: np.ndarray, places: np.ndarray, time_s: np.ndarray, offset_s: np.ndarray
    ) -> None:
        """Append visits, which may be of any time."""
        start, end = len(self.visits), len(self.visits) + len(users)
        self._buffer = with_room(self._buffer, end)
        self.visits = self._buffer[:end]
        new = self.visits[start:]
        new["user"], new["place"], new["time_s"], new["offset_s"] = users, places, time_s, offset_s
        self._crowd_changed(new)
        if self._cheaper_to_reindex(len(new)):
            new["day_off"] = self._days_off(new)
            self._index_all()
            return
        for row, (at_s, ahead_s, _, place, *_) in enumerate(new.tolist(), start):
            zone = self.places.zones[self.places.table["zone"].item(place)]
            self.visits["day_off"][row] = is_day_off(zone, (at_s + ahead_s) // DAY_S)
            for index, key in self._lists_of(row):
                index.insert(self.visits, key, row)
        self._relink(users, places)

    def remove_visits(self, rows: np.ndarray) -> None:
        gone = self.visits[rows]
        self._crowd_changed(gone)
        if self._cheaper_to_reindex(len(rows)):
            self.visits["user"][rows] = -1
            self._index_all()
            return
        for row in rows.tolist():
            for index, key in self._lists_of(row):
                index.remove(self.visits, key, row)
        self.visits["user"][rows] = -1
        self._relink(gone["user"], gone["place"])

    def clear_visits(self) -> None:
        """Drop every visit, so that rows start from zero again. Users and places stay."""
        self.visits = self._buffer = np.zeros(0, VISIT)
        self._crowd = None
        self._index_all()

    def state(self) -> State:
        """For a snapshot, with the crowd. It takes a world from which nobody has been erased."""
        crowd, delayed = self.crowd(int(time.time())), self._delayed
        return {name: getattr(self, name).state() for name in _INDEXES} | {
            "users": self.users.state(),
            "places": self.places.state(),
            "visits": with_spare(self.visits),
            "size": len(self.visits),
            "personal": [
                (user, own._replace(names={})._asdict(), list(own.names.items()))
                for user, own in self.personal.items()
            ],
            "friends": list(self.friends.items()),
            "event_counts": [(user, len(x.rows)) for user, x in self.events.items()],
            "events": np.concatenate([np.zeros(0, EVENT), *(x.rows for x in self.events.values())]),
            "revision": self.revision,
            "delays": [(user, until_s, len(x)) for user, (until_s, x) in delayed.items()],
            "delayed": np.concatenate(
                [self.visits[:0], *(x for _, x in delayed.values())], dtype=VISIT
            ),
            "crowd": crowd.state(),
            "crowd_limits_s": (self._crowd_holds_until_s, self._first_release_s),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        """It works on the state's arrays, and copies none of them."""
        world = cls()
        world.users = PackedIdIndex(state["users"])
        world.places = Catalogue.restored(state["places"])
        world._buffer = state["visits"].view(VISIT)
        world.visits = world._buffer[: state["size"]]
        for name in _INDEXES:
            setattr(world, name, VisitIndex.restored(state[name]))
        for user, own, names in state["personal"]:
            spots = [(lat, lon) for lat, lon in own["hidden_spots"]]
            world.personal[user] = Personal(**own)._replace(hidden_spots=spots, names=dict(names))
        world.friends, world.revision = dict(state["friends"]), state["revision"]
        delayed, events = state["delayed"].view(VISIT), state["events"].view(EVENT)
        for user, count in state["event_counts"]:
            world.events[user], events = Events(events[:count]), events[count:]
        for user, until_s, count in state["delays"]:
            world._delayed[user], delayed = (until_s, delayed[:count]), delayed[count:]
        world._crowd = Crowd.restored(state["crowd"])
        world._crowd_holds_until_s, world._first_release_s = state["crowd_limits_s"]
        return world

    def _seen_by_crowd(self) -> np.ndarray:
        is_left_out = np.zeros(len(self.users) + 1, bool)
        is_left_out[[*self._delayed, -1]] = True  # a removed visit's user is -1
        counts = ~is_left_out[self.visits["user"]]
        for user, own in self.personal.items():
            if own.hidden:
                rows = self.by_user[user]
                counts[rows[np.isin(self.visits["place"][rows], own.hidden)]] = False
        is_public = ~self.places.table["private"]
        counts &= is_public[self.visits["place"]]
        live = self.visits.take(self.in_time_order()[counts[self.in_time_order()]])
        if not self._delayed:
            return np.asarray(live)
        delayed = np.concatenate([visits for _, visits in self._delayed.values()], dtype=VISIT)
        delayed = delayed[is_public[delayed["place"]]]
        delayed["day_off"] = self._days_off(delayed)
        return np.concatenate([live, delayed], dtype=VISIT)

    def _not_hidden(self, user: int) -> np.ndarray:
        visits = self.visits.take(self.by_user[user])
        if hidden := self.personal.get(user, NOTHING_SAID).hidden:
            return np.asarray(visits[~np.isin(visits["place"], hidden)])
        return np.asarray(visits)

    def _crowd_changed(self, visits: np.ndarray) -> None:
        """A visit bears on no cutoff before it, so most leave the crowd as it is until tomorrow."""
        is_private = self.places.table["private"]
        for time_s, _, user, place, *_ in visits.tolist() if self._crowd else ():
            counts = time_s < self._crowd_holds_until_s and user not in self._delayed
            if counts and not is_private[place]:
                self._crowd_holds_until_s = time_s

    def _cheaper_to_reindex(self, changes: int) -> bool:
        return changes > 10 + len(self.visits) // 200

    def _lists_of(self, row: int) -> list[tuple[VisitIndex, int]]:
        user, place = self.visits["user"].item(row), self.visits["place"].item(row)
        category = self.places.table["category"].item(place)
        lists = self.by_user, self.by_place, self.by_category, self.everyone
        return list(zip(lists, (user, place, category, 0), strict=True))

    def _days_off(self, visits: np.ndarray) -> np.ndarray:
        keys = self.places.table["zone"][visits["place"]].astype(np.int64) << 32
        keys |= (visits["time_s"] + visits["offset_s"]) // DAY_S
        # Visits in a row tend to share a day, so only the first of each run is looked up.
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        pairs, which = np.unique(keys[starts], return_inverse=True)
        off = [is_day_off(self.places.zones[p >> 32], p & 0xFFFFFFFF) for p in pairs.tolist()]
        return np.repeat(np.array(off, bool)[which], np.diff(starts, append=len(keys)))

    def _index_all(self) -> None:
        rows = stable_order(self.visits["time_s"] - 2**31)  # times end before 2**32
        rows = rows[self.visits["user"][rows] >= 0]
        places = self.visits["place"][rows]
        categories = self.places.table["category"][places]
        self.everyone = VisitIndex(np.zeros(len(rows), np.int8), rows, 1)
        self.by_user = VisitIndex(self.visits["user"][rows], rows, len(self.users))
        self.by_place = VisitIndex(places, rows, len(self.places))
        self.by_category = VisitIndex(categories, rows, len(self.places.categories))
        self._link(self.by_user.pool)
        self._count_visitors(self.by_place.pool)

    def _relink(self, users: np.ndarray, places: np.ndarray) -> None:
        self._link(self.by_user.of_all(users))
        self._count_visitors(self.by_place.of_all(places))

    def _link(self, rows: np.ndarray) -> None:
        if len(rows):
            _link(self.visits, rows, np.zeros(len(self.places), np.int32))

    def _count_visitors(self, rows: np.ndarray) -> None:
        if len(rows):
            _count_visitors(self.visits, rows)


# These two write only what differs, since any write makes a process copy a snapshot's page.
@compiled
def _link(visits: np.ndarray, rows: np.ndarray, last_user: np.ndarray) -> None:
    """Sets `previous`, `following` and `first` along users' whole lists of visits.

    `last_user` has a zero for each place.
    """
    previous = -1
    for i in range(len(rows)):
        prefetch(visits, rows[min(i + AHEAD, len(rows) - 1)])
        visit, following = visits[rows[i]], -1
        if i + 1 < len(rows) and visits[rows[i + 1]].user == visit.user:
            following = rows[i + 1]
        first = last_user[visit.place] != visit.user + 1
        if (visit.previous != previous) | (visit.following != following) | (visit.first != first):
            visit.previous, visit.following, visit.first = previous, following, first
        last_user[visit.place] = visit.user + 1
        previous = rows[i] if following >= 0 else -1


@compiled
def _count_visitors(visits: np.ndarray, rows: np.ndarray) -> None:
    """Sets `visitors` along places' whole lists of visits."""
    place, visitors = -1, 0
    for i in range(len(rows)):
        prefetch(visits, rows[min(i + AHEAD, len(rows) - 1)])
        visit = visits[rows[i]]
        place, visitors = visit.place, visit.first + (visitors if visit.place == place else 0)
        if visit.visitors != visitors:
            visit.visitors = visitors
