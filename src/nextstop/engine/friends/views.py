"""What friends can see of each user, remembered while it stays the same."""

import time
import weakref
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nextstop.core.crowd import boundary_before, cutoff_s
from nextstop.core.errors import NotFoundError
from nextstop.core.limits import LATEST_TIME_S, MAX_FRIENDS
from nextstop.core.records.places import Place
from nextstop.core.world import Personal, World
from nextstop.engine.context import EngineContext
from nextstop.engine.history import mining
from nextstop.mining.friends import OWN_VISIT, FriendView, friend_view
from nextstop.store.friends import public_visits
from nextstop.store.friends.public_visits import Version

REMEMBERED_USERS = 2 * MAX_FRIENDS


class _Remembered(NamedTuple):
    view: FriendView
    version: Version | None
    personal: Personal | None
    checked: int  # the revision at which those two were last found unchanged


class FriendViews:
    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._stored = lru_cache(REMEMBERED_USERS)(self._read)
        self._views: dict[int, _Remembered] = {}
        self._views_as_of: tuple = ()

    def drop_memory(self) -> None:
        self._stored.cache_clear()
        self._views = {}

    def of(self, world: World, users: Sequence[int], now_s: int) -> list[FriendView]:
        """What their friends can see of these users. The caller holds the world."""
        days = cutoff_s(now_s), boundary_before(int(time.time()))  # delays end by the clock
        as_of = weakref.ref(world), world.places.changes, days
        if as_of != self._views_as_of or len(self._views) > REMEMBERED_USERS:
            self._views, self._views_as_of = {}, as_of
        known = self._views
        # Most writes concern other people, and cost only one query for all of these.
        due = [x for x in users if x not in known or known[x].checked != world.revision]
        for user, version in zip(due, self._versions(world, due) if due else [], strict=True):
            old, personal = known.get(user), world.personal.get(user)
            if old and old.version == version and old.personal is personal:
                view = old.view
            else:
                view = friend_view(world, user, self._visits(world, version), now_s)
            known[user] = _Remembered(view, version, personal, world.revision)
        return [known[user].view for user in users]

    def shared_places(self, user: str, upcoming: bool = False) -> list[Place]:
        """What the user's friends can list, or what they will be able to besides."""
        mining.mine_due(self._context, user)
        with self._context.world() as world:
            if (row := world.users.find(user)) < 0:
                return []
            now_s = int(time.time())
            places = self.of(world, [row], now_s)[0].places
            if upcoming and (version := self._versions(world, [row])[0]):
                every = self._visits(
                    world, version._replace(is_delayed=False, added=-world.revision)
                )
                places = np.setdiff1d(
                    friend_view(world, row, every, now_s, LATEST_TIME_S).places, places
                )
            return _by_name(world, places)

    def friend_places(self, user: str, friend: str) -> list[Place]:
        with self._context.world() as world:
            row = friend_row(world, user, friend, "friend")
            return _by_name(world, self.of(world, [row], int(time.time()))[0].places)

    def _versions(self, world: World, users: Sequence[int]) -> list[Version | None]:
        """None for someone who has just been erased."""
        ids = [world.users[user] for user in users]
        with self._context.database.single_read() as connection:
            return list(map(public_visits.versions(connection, ids).get, ids))

    def _visits(self, world: World, version: Version | None) -> np.ndarray:
        if version is None:
            return np.zeros(0, OWN_VISIT)
        place_ids, stored = self._stored(version)
        visits = stored.copy()
        visits["place"] = np.array([*map(world.places.ids.find, place_ids)], int)[stored["place"]]
        return np.asarray(visits[visits["place"] >= 0])  # a place may be newer than the world

    def _read(self, version: Version) -> tuple[list[str], np.ndarray]:
        """Places are numbered within the list of ids, since a world's rows do not last."""
        with self._context.database.read() as connection:
            rows = public_visits.of_user(connection, version)
        numbers: dict[str, int] = {}
        visits = [(numbers.setdefault(row[0], len(numbers)), *row[1:]) for row in rows]
        return list(numbers), np.array(visits, OWN_VISIT)


def friend_row(world: World, user: str, friend: str, argument: str) -> int:
    """The refusal is the same whether or not anyone has that name."""
    row = world.users.find(friend)
    if row not in world.friends.get(world.users.find(user), ()):
        raise NotFoundError(f"This user has no friend {friend!r}.", argument)
    return row


def _by_name(world: World, rows: np.ndarray) -> list[Place]:
    """Not in stored order, which may be the order of the visits."""
    places = [world.places[row] for row in rows.tolist()]
    return sorted(places, key=lambda x: (x.name is None, (x.name or "").casefold(), x.id))
