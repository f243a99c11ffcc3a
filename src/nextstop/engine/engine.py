"""The engine: one data folder, and everything that can be asked of it."""

import os
import threading
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

import platformdirs

from nextstop.core.errors import NotFoundError, StoreError
from nextstop.core.geo import Position
from nextstop.core.limits import MAX_RECOMMENDATIONS
from nextstop.core.local_time import offset_at, zone_at
from nextstop.core.privacy import is_residential
from nextstop.core.progress import Progress, silent
from nextstop.core.records import Place, Recommendation
from nextstop.engine import checks, importing, recommending, training
from nextstop.formats import ReadOptions, catalogues_first
from nextstop.models.counting import Counting
from nextstop.models.folder import Shelf
from nextstop.models.ranking import Only, top
from nextstop.models.registry import DEFAULT_MODEL
from nextstop.store import places, visits
from nextstop.store.counts import counts
from nextstop.store.database import Database
from nextstop.store.migrate import migrate
from nextstop.store.mirror import Mirror

PathLike = str | os.PathLike[str]


def open(home: PathLike | None = None, *, database_url: str | None = None) -> "Engine":
    """Open a data folder, making it if it is missing.

    The default is `NEXTSTOP_HOME`, or else the platform's data directory. Data goes in a SQLite
    file there, unless `database_url` names another database.
    """
    folder = home or os.environ.get("NEXTSTOP_HOME") or platformdirs.user_data_dir("nextstop")
    return Engine(Path(folder).expanduser().absolute(), database_url)


class Engine:
    """Safe to share between threads. Several processes may open the same folder."""

    def __init__(self, home: Path, database_url: str | None = None) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if database_url is None and not (home / "nextstop.db").exists():
                (home / "nextstop.db").touch(mode=0o600)  # the folder may be an open one
        except OSError as error:
            raise StoreError(f"Cannot use {home} as the data folder: {error.strerror}.") from error
        self.home = home
        self._database = Database(database_url or home / "nextstop.db")
        migrate(self._database)
        self._mirror = Mirror(self._database)
        self._shelf = Shelf(home / "models")
        self._lock = threading.RLock()  # guards the mirror's world, which changes in place

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def import_file(self, path: PathLike, **options: Any) -> importing.ImportReport:
        """`import_files` for one file."""
        return self.import_files([path], **options)[0]

    def import_files(
        self,
        paths: Sequence[PathLike],
        *,
        user: str | None = None,
        timezone: str | None = None,
        columns: Mapping[str, str] | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        progress: Progress = silent,
    ) -> list[importing.ImportReport]:
        """Import files, those of places first. Importing the same rows again adds nothing."""
        user = None if user is None else checks.identifier("user", user)
        options = ReadOptions(user, timezone, columns or {}, date_order)
        ordered = catalogues_first([Path(path) for path in paths], options)
        return [importing.import_file(self._database, path, options, progress) for path in ordered]

    def add_place(
        self,
        place_id: str,
        lat: float,
        lon: float,
        name: str | None = None,
        category: str | None = None,
        private: bool = False,
    ) -> None:
        """Add a place, or update the one with this id."""
        position = checks.position("lat, lon", (lat, lon))
        place = Place(
            checks.identifier("place_id", place_id),
            checks.text("name", name) if name else None,
            checks.text("category", category) if category else None,
            *position,
            zone_at(*position),
            bool(private) or is_residential(category),
        )
        with self._database.write() as connection:
            places.put(connection, [place], replace=True)

    def add_visit(self, user: str, place_id: str, time: datetime) -> bool:
        """Record a visit at a known place. False if that very visit was there already."""
        user, time_s = checks.identifier("user", user), checks.moment_s("time", time)
        with self._database.write() as connection:
            place = places.find(connection, [checks.identifier("place_id", place_id)]).get(place_id)
            if place is None:
                raise NotFoundError(f"There is no place {place_id!r}. Add it first.")
            return (
                visits.add(connection, [(user, place_id, time_s, offset_at(place.zone, time_s))])
                > 0
            )

    def train(
        self,
        model: str | None = None,
        *,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        progress: Progress = silent,
    ) -> training.TrainReport:
        """Train a model and put it in use. Until this succeeds, the last one keeps answering."""
        snapshot = Mirror(self._database).current()
        name = model or DEFAULT_MODEL
        trained = training.train(snapshot, name, settings, checks.seed(seed), progress)
        self._shelf.put(trained)
        return training.TrainReport(**trained.report)

    def recommend(
        self,
        user: str,
        n: int = 10,
        *,
        now: datetime | None = None,
        at: datetime | None = None,
        near: Position | None = None,
        radius_km: float | None = None,
        category: str | None = None,
        only: Only | None = None,
    ) -> list[Recommendation]:
        """The places where the user is likeliest to go next, best first.

        `now` is the moment of asking; later visits are ignored. `at` is when the visit is to
        happen. Either, without a zone, is local time where the user is. `near` is where they are,
        if not at their last visit. Only `radius_km` filters by distance.
        """
        n = checks.count("n", n, MAX_RECOMMENDATIONS)
        with self._lock:
            world, trained = self._mirror.current(), self._shelf.current()
            query = recommending.query_for(world, user, now, at, near)
            filters = recommending.filters_for(query, radius_km, category, only)
            best = top(trained.model if trained else Counting(), world, query, filters, n)
            return recommending.explained(world, query, best)

    def status(self) -> dict[str, Any]:
        """Counts of what is stored, the model in use, and what its training reported."""
        with self._database.read() as connection:
            stored = counts(connection)
        with self._lock:
            trained = self._shelf.current()
        return {
            "home": str(self.home),
            **stored,
            "model": trained.name if trained else "counting",
            "training": trained.report if trained else None,
        }
