"""Fetching a town's places from Overpass, as an import that can be undone."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.places.tags import tags_as_json
from nextstop.core.places.twins import shared_by
from nextstop.core.progress import Progress, silent
from nextstop.core.records.ingest import Box, Import, ImportReport, Towns
from nextstop.engine.accounts.erasure_guard import ErasureGuard
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
from nextstop.engine.ingest import imports, overpass
from nextstop.engine.ingest.importer import Importer
from nextstop.engine.ingest.towns import towns
from nextstop.engine.services import Context
from nextstop.formats import Batch, ImportOptions, read_file
from nextstop.operations.caller import OPERATOR, Caller
from nextstop.operations.ingest import ImportOperations
from nextstop.operations.table import Request
from nextstop.store.places import duplicates

NAME = "OpenStreetMap places"
FRESH_FOR = timedelta(days=1)


def name_of(box: Box) -> str:
    return f"{NAME} {box}"


@performs(ImportOperations.towns)
def list_towns(context: Context, caller: Caller, request: Request) -> Towns:
    near = None if request.near is None else checks.position("near", request.near)
    url = caller.server and caller.server.overpass_url
    mining.mine_due(context, request.user)
    with context.world() as world:
        return Towns(urlsplit(url).hostname if url else None, towns(world, request.user, near))


def box_for(user: str | None, edges: Iterable[float]) -> Box:
    try:
        box = Box(*map(float, edges))
    except TypeError:
        raise InputError("A box is its south, west, north and east edges.", "box") from None
    if user is not None and not box.is_coarse:
        raise InputError("The box must be one that `towns` gives, which hides a position.", "box")
    return box


def earlier(context: Context, user: str | None, box: Box) -> list[Import]:
    """The fetches of the box that have not been undone, oldest first."""
    found = imports.listed(context, _owner(user), user)
    return [x for x in found if x.user == user and x.name == name_of(box)]


def fetch(
    context: Context,
    url: str,
    box: Box,
    user: str | None,
    folder: Path,
    import_id: str | None = None,
    progress: Progress = silent,
) -> ImportReport:
    """The reply is kept in `folder`. It replaces what earlier fetches of the box brought."""
    path, guard = folder / "places", ErasureGuard(context.database, user)
    overpass.download(url, box, path, context.home, progress)
    replaced, options = earlier(context, user, box), ImportOptions(user=user)
    importer = Importer(
        context, _owner(user), guard, options, name_of(box), import_id, progress, True
    )
    read = partial(read_file, path, options, progress=progress)
    report = importer.run(read if user is None else lambda known: map(_with_twins, read(known)))
    for each in replaced if report.added + report.duplicate else ():
        with suppress(NotFoundError):  # it was undone meanwhile
            imports.undo(context, _owner(user), each.id)
    mining.mine_due(context, user, progress)
    report.notes = ["The places are © OpenStreetMap contributors, under the ODbL."]
    return report


def _with_twins(batch: Batch) -> Batch:
    """A user's copy of a building gives way to that of its point, which must then say it all."""
    columns = batch.places.to_dict(as_series=False)
    for rows in duplicates.twins_in(columns):
        twins = [batch.listings(row, 1)[0].values for row in rows]
        shared = {name: x for twin in reversed(twins) for name, x in twin.items()}
        shared |= shared_by(twins)
        shared["tags"] = tags_as_json(shared["tags"])
        for name, row in product(shared.keys() - {"name", "names"}, rows):
            columns[name][row] = shared[name]
    return replace(batch, places=pl.DataFrame(columns, batch.places.schema))


def _owner(user: str | None) -> Caller:
    """With a user, the places are theirs alone, whoever asks."""
    return OPERATOR if user is None else OPERATOR.as_user(user)


def is_fresh(fetch: Import) -> bool:
    return datetime.now(UTC) - fetch.time < FRESH_FOR
