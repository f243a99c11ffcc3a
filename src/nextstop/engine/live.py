"""What an open engine holds: the database, its copy in memory, and the model in use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from nextstop.core.records import Place
from nextstop.core.world import World
from nextstop.engine import data_folder, upgrading
from nextstop.models.base import Model
from nextstop.models.counting import Counting
from nextstop.models.shelf import Shelf
from nextstop.store.mirror import Mirror

if TYPE_CHECKING:
    from nextstop.engine.survey import Survey


class Live:
    def __init__(self, home: Path, database_url: str | None) -> None:
        self.home = home
        self.database = data_folder.open_database(home, database_url)
        self.shelf = Shelf(home / "models")
        try:
            upgrading.bring_up_to_date(home, self.database, self.shelf)
        except BaseException:
            self.database.close()
            raise
        # The user's key, their revision and their survey: whoever caused the mining asks next.
        self.last_mined: tuple[int, int, Survey] | None = None
        self._mirror = Mirror(self.database)
        self._lock = threading.RLock()

    @contextmanager
    def world(self) -> Iterator[World]:
        """Up to date, and this thread's alone meanwhile, since it changes in place."""
        with self._lock:
            yield self._mirror.current()

    def model(self) -> Model:
        trained = self.shelf.current()
        return trained.model if trained else Counting()

    def snapshot(self) -> World:
        """A world of the caller's own, for long work."""
        return Mirror(self.database).current()

    def public_near(self, lat: float, lon: float, radius_m: float, count: int) -> list[Place]:
        with self.world() as world:
            return world.places.near(lat, lon, radius_m, count)
