"""Every user's recommendations as one table, written a part at a time."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal, NamedTuple

import polars as pl

from nextstop.core import checks
from nextstop.core.errors import InputError, WorkerError
from nextstop.core.progress import Progress, silent
from nextstop.core.records.guide import Answer
from nextstop.core.workers.parallel import Workers, run_parts
from nextstop.engine.dispatch import request_of
from nextstop.engine.engine import Engine, context_of
from nextstop.engine.guide.lists import recommend_many
from nextstop.engine.services import Context
from nextstop.operations.caller import OPERATOR
from nextstop.operations.table import OPERATIONS
from nextstop.store.guide import scenarios
from nextstop.store.sql.database import Database

ROWS_PER_PART = 20_000
USERS_AT_ONCE = 500  # or fewer, if they would have more rows than a part
FIELDS = {
    "place_id": pl.String,
    "name": pl.String,
    "category": pl.String,
    "kind": pl.String,
    "lat": pl.Float64,
    "lon": pl.Float64,
    "score": pl.Float64,
    "probability": pl.Float64,
    "distance_m": pl.Float64,
    "is_new": pl.Boolean,
    "reasons": pl.List(pl.String),
}
SCHEMA: Any = {"user": pl.String, "rank": pl.Int64, **FIELDS, "model": pl.String}
_VALUES = attrgetter(*FIELDS)
# What a spreadsheet would run as a formula, and the mark itself, so that one can always be removed.
_FORMULA = r"^(['\t\r\n]|\s*[-=+@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}])"


class Written(NamedTuple):
    users: int
    rows: int
    users_with_none: int


def write_all(
    engine: Engine,
    file: BinaryIO,
    form: Literal["csv", "parquet"],
    question: Mapping[str, Any],
    progress: Progress = silent,
    workers: Workers = None,
) -> Written:
    """Ask `question`, which holds arguments of `recommend`, for each user."""
    if question.get("radius_km") is not None:
        checks.positive("radius_km", question["radius_km"])
    users, rows, answered = engine.users(), 0, 0
    with TemporaryDirectory() as folder:
        parts = []
        for number, part in enumerate(
            _parts(context_of(engine), users, question, progress, workers)
        ):
            rows, answered = rows + part.height, answered + part["user"].n_unique()
            if form == "csv":
                _as_text(part).write_csv(file, include_header=not number, quote_style="non_numeric")
            else:  # which cannot be appended to
                parts.append(Path(folder, f"{number}.parquet"))
                part.write_parquet(parts[-1])
        if parts:
            pl.scan_parquet(parts, glob=False).sink_parquet(file)
    return Written(len(users), rows, len(users) - answered)


def _parts(
    context: Context,
    users: Sequence[str],
    question: Mapping[str, Any],
    progress: Progress,
    workers: Workers,
) -> Iterator[pl.DataFrame]:
    """At least one, which may be empty."""
    length = checks.page(question.get("n", 10), 0).stop
    size = max(1, min(USERS_AT_ONCE, ROWS_PER_PART // length))
    groups = [users[start : start + size] for start in range(0, len(users) or 1, size)]
    if workers is None:
        found = (_table(context, question, group) for group in groups)
    else:
        found = run_parts(_Worker.table, _Worker(context, question, workers), groups, workers)
    progress("Scoring users", done := 0, len(users))
    with closing(found):
        for group, table in zip(groups, found, strict=True):
            yield table
            progress("Scoring users", done := done + len(group), len(users))


class _Worker:
    """Reads the store by itself. On a cluster it has no data folder, and is sent the model."""

    def __init__(self, context: Context, question: Mapping[str, Any], workers: int | str) -> None:
        is_local = isinstance(workers, int)
        if not is_local and context.database.is_sqlite:
            raise InputError("A cluster needs PostgreSQL for this. Give a number.", "workers")
        self._home, self._url = context.home if is_local else None, context.database_url
        self._files = None if is_local else context.model_store.files()
        self._question, self._list_key = question, context.list_key

    def table(self, users: Sequence[str]) -> pl.DataFrame:
        return _table(self._context, self._question, users)

    @cached_property
    def _context(self) -> Context:
        held = ExitStack()
        weakref.finalize(self, held.close)
        home = self._home or Path(held.enter_context(TemporaryDirectory()))
        if self._home is None:  # first, since opening would set up or upgrade any other store
            with closing(Database(self._url or "")) as database, database.read() as connection:
                if scenarios.list_key(connection) != self._list_key:
                    raise WorkerError("On a worker, the database URL leads to another store.")
        context = held.enter_context(closing(Context(home, self._url)))
        if self._files:
            context.model_store.put_files(self._files)
        return context


def _table(context: Context, question: Mapping[str, Any], users: Sequence[str]) -> pl.DataFrame:
    rows = [
        (user, rank, *_VALUES(item), answer.model)
        for user, answer in zip(users, _answers(context, question, users), strict=True)
        for rank, item in enumerate(answer, 1)
    ]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _answers(context: Context, question: Mapping[str, Any], users: Sequence[str]) -> list[Answer]:
    operation = OPERATIONS["recommend"]
    asked = (operation.bound({**question, "user": user}) for user in users)
    try:
        return recommend_many(context, [request_of(context, OPERATOR, operation, x) for x in asked])
    except InputError as error:
        if error.field != "radius_km":
            raise
    if len(users) == 1:
        return [Answer()]  # this user has no visit to measure from
    return [answer for user in users for answer in _answers(context, question, [user])]


def _as_text(part: pl.DataFrame) -> pl.DataFrame:
    joined = part.with_columns(pl.col("reasons").list.join("; "))
    return joined.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
