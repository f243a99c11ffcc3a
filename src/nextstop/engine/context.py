"""What an open engine holds: the database, its copy in memory, and the model in use."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nextstop.core import compiled
from nextstop.core.records.places import Place
from nextstop.core.world import Personal, World
from nextstop.engine.storage import automatic_copies, data_folder, schema_upgrade
from nextstop.engine.storage.folder_use import FolderUse
from nextstop.engine.storage.snapshot import Snapshot
from nextstop.models.base import Model
from nextstop.models.registry import BUILT_IN, create
from nextstop.models.storage.model_files import Trained
from nextstop.models.storage.model_store import ModelStore
from nextstop.store.guide import scenarios
from nextstop.store.world_sync import WorldSync

if TYPE_CHECKING:
    from nextstop.mining.timeline import UserTimeline


class EngineContext:
    def __init__(self, home: Path, database_url: str | None) -> None:
        self.home, self.database_url = home, database_url
        self.model_store = ModelStore(home / "models")
        with ExitStack() as opened:
            self._use = opened.enter_context(closing(FolderUse(home)))
            self.database = data_folder.open_database(home, database_url)
            opened.callback(self.database.close)
            self.was_upgraded = schema_upgrade.bring_up_to_date(
                home, self.database, self.model_store
            )
            if database_url:  # only now, or a mistyped URL would claim the folder
                data_folder.note_database(home, self.database)
            self.snapshot_file = Snapshot(home, self.database)
            automatic_copies.expire(home, self.database, self.snapshot_file)
            opened.pop_all()
        compiled.keep_in(home / data_folder.COMPILED)
        # The user's key, their revision and their timeline: whoever caused the mining asks next.
        self.last_derived: tuple[int, int, UserTimeline] | None = None
        self._world_sync = WorldSync(self.database, self.snapshot_file.load)
        self._lock = threading.RLock()
        self._untrained: dict[str, Trained] = {}

    def close(self) -> None:
        self.database.close()
        self._use.close()

    @contextmanager
    def world(self) -> Iterator[World]:
        """Up to date, and this thread's alone meanwhile, since it changes in place."""
        with self._lock:
            yield self._world_sync.current()

    def follow_snapshot(self) -> None:
        """Let old copies expire, and move to a newer snapshot. Answers go on meanwhile."""
        automatic_copies.expire(self.home, self.database, self.snapshot_file)
        with self.world():
            mapped_id = self._world_sync.snapshot_id
        if self.snapshot_file.replaces(mapped_id):
            newer = WorldSync(self.database, self.snapshot_file.load)
            newer.current().crowd(int(time.time()))
            with self._lock:
                self._world_sync = newer

    @property
    def due_for_regrouping(self) -> frozenset[str]:
        """As of the latest `world`, the users whose visits may be at other places by now."""
        return self._world_sync.regrouping

    def users_due(self) -> frozenset[str]:
        """Those whose next answer has to wait for mining."""
        with self.world():
            return self.due_for_regrouping

    @property
    def scenarios(self) -> scenarios.Scenarios:
        """As of the latest `world`."""
        return self._world_sync.scenarios

    @cached_property
    def list_key(self) -> bytes:
        with self.database.single_read() as connection:
            return scenarios.list_key(connection)

    def model(self) -> Model:
        return self.model_in_use().model

    def model_in_use(self) -> Trained:
        return self.model_store.current() or self.untrained(BUILT_IN)

    def untrained(self, name: str) -> Trained:
        """A model that needs no training."""
        if name not in self._untrained:
            self._untrained[name] = Trained(name, create(name), {})
        return self._untrained[name]

    def snapshot(self) -> World:
        """A world of the caller's own, for long work."""
        return WorldSync(self.database).current()

    def listed_near(self, user: str) -> Callable[[float, float, float, int], list[Place]] | None:
        """A search of the user's own lists, which may hold a whole city. None if they have none."""
        with self.world() as world:
            rows = world.personal.get(world.users.find(user), Personal()).listed
            search = world.places.search_of(rows)

        def near(lat: float, lon: float, radius_m: float, count: int) -> list[Place]:
            with self._lock:
                return search(lat, lon, radius_m, count)

        return near if rows else None

    def public_near(self, lat: float, lon: float, radius_m: float, count: int) -> list[Place]:
        with self.world() as world:
            return world.places.near(lat, lon, radius_m, count)
