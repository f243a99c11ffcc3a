"""Fetching a town's places from Overpass, as an import that can be undone."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position
from nextstop.core.progress import Progress, silent
from nextstop.core.records.ingest import Box, Import, ImportReport, Town
from nextstop.engine.accounts.erasure_guard import ErasureGuard
from nextstop.engine.context import EngineContext
from nextstop.engine.history import mining
from nextstop.engine.ingest import overpass
from nextstop.engine.ingest.importer import Importer
from nextstop.engine.ingest.imports import Imports
from nextstop.engine.ingest.towns import towns
from nextstop.formats import ImportOptions, read_file

NAME = "OpenStreetMap places"
FRESH_FOR = timedelta(days=1)


def name_of(box: Box) -> str:
    return f"{NAME} {box}"


class PlaceFetches:
    """With a user, the places are theirs alone. With None, they are the operator's, for all."""

    def __init__(self, context: EngineContext) -> None:
        self._context, self._imports = context, Imports(context)

    def towns(self, user: str, near: Position | None = None) -> list[Town]:
        mining.mine_due(self._context, user)
        with self._context.world() as world:
            return towns(world, user, near)

    def earlier(self, user: str | None, box: Box) -> list[Import]:
        """The fetches of the box that have not been undone, oldest first."""
        found = self._imports.listed(user, user)
        return [x for x in found if x.user == user and x.name == name_of(box)]

    def fetch(
        self,
        url: str,
        box: Box,
        user: str | None,
        folder: Path,
        import_id: str | None = None,
        progress: Progress = silent,
    ) -> ImportReport:
        """The reply is kept in `folder`. It replaces what earlier fetches of the box brought."""
        path, guard = folder / "places", ErasureGuard(self._context.database, user)
        overpass.download(url, box, path, self._context.home, progress)
        replaced = self.earlier(user, box)
        report = Importer(
            self._context, guard, name_of(box), import_id, user, user is None, progress, True
        ).run(partial(read_file, path, ImportOptions(user=user), progress=progress))
        for each in replaced if report.added + report.duplicate else ():
            with suppress(NotFoundError):  # it was undone meanwhile
                self._imports.undo(each.id, user)
        mining.mine_due(self._context, user, progress)
        report.notes = ["The places are © OpenStreetMap contributors, under the ODbL."]
        return report


def is_fresh(fetch: Import) -> bool:
    return datetime.now(UTC) - fetch.time < FRESH_FOR
