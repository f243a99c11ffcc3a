"""Every user's recommendations as one table, written a part at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal, NamedTuple

import polars as pl

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.engine.engine import Engine

ROWS_PER_PART = 20_000
USERS_AT_ONCE = 50  # between reports of progress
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
) -> Written:
    """Ask `question`, which holds arguments of `recommend`, for each user."""
    if question.get("radius_km") is not None:
        checks.positive("radius_km", question["radius_km"])
    users, rows, answered = engine.users(), 0, 0
    with TemporaryDirectory() as folder:
        parts = []
        for number, part in enumerate(_parts(engine, users, question, progress)):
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
    engine: Engine, users: Sequence[str], question: Mapping[str, Any], progress: Progress
) -> Iterator[pl.DataFrame]:
    """At least one, which may be empty."""
    rows: list[tuple[Any, ...]] = []
    for start in range(0, len(users), USERS_AT_ONCE):
        progress("Scoring users", start, len(users))
        for user in users[start : start + USERS_AT_ONCE]:
            rows += _rows(engine, user, question)
        if len(rows) >= ROWS_PER_PART:
            yield pl.DataFrame(rows, SCHEMA, orient="row")
            rows = []
    progress("Scoring users", len(users), len(users))
    yield pl.DataFrame(rows, SCHEMA, orient="row")


def _rows(engine: Engine, user: str, question: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    try:
        (answer,) = engine.recommend_many([{**question, "user": user}])
    except InputError as error:
        if error.field != "radius_km":
            raise
        return []  # this user has no visit to measure from
    return [
        (user, rank, *(getattr(item, name) for name in FIELDS), answer.model)
        for rank, item in enumerate(answer, 1)
    ]


def _as_text(part: pl.DataFrame) -> pl.DataFrame:
    joined = part.with_columns(pl.col("reasons").list.join("; "))
    return joined.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
