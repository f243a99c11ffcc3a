"""What every reader returns, and the count of the rows that it left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.geo import Position

PLACE_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "category": pl.String(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "zone": pl.String(),
        "private": pl.Boolean(),
    }
)
VISIT_SCHEMA = pl.Schema(
    {
        "user": pl.String(),
        "place": pl.String(),
        "time_s": pl.Int64(),
        "offset_s": pl.Int32(),
        "end_s": pl.Int64(),  # null when unknown
    }
)
FIX_SCHEMA = pl.Schema(
    {
        "user": pl.String(),
        "device": pl.String(),  # empty when unknown
        "time_ms": pl.Int64(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "accuracy_m": pl.Float32(),  # null when unknown
    }
)

# Given place ids, returns the id, lat, lon and zone of those that are already stored.
KnownPlaces = Callable[[list[str]], pl.DataFrame]


@dataclass(frozen=True)
class Skipped:
    """Rows that were left out for one reason."""

    reason: str
    rows: int
    first_line: int | None


@dataclass(frozen=True)
class Edit:
    """From nextstop's own export, what cannot be derived again. It is one of four things."""

    user: str
    area: Position | None = None  # with `name` and `hidden`
    name: str | None = None
    hidden: bool = False
    dismissed: str | None = None  # a place's id
    deleted_s: int | None = None  # a moment during a deleted visit
    stay: tuple[int, int, float, float, int] | None = None  # start_ms, end_ms, lat, lon, seen_s


@dataclass
class Batch:
    """Places, visits to them or to places that are already stored, and fixes."""

    # One row for each id, in order of first appearance.
    places: pl.DataFrame = field(default_factory=PLACE_SCHEMA.to_frame)
    is_catalogue: bool = False  # from a places file, whose details replace the stored ones
    # In file order, with split and target if the file has them.
    visits: pl.DataFrame = field(default_factory=VISIT_SCHEMA.to_frame)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fixes: pl.DataFrame = field(default_factory=FIX_SCHEMA.to_frame)  # in file order, with repeats
    edits: list[Edit] = field(default_factory=list)  # on a file's last batch


@dataclass
class Report:
    """Collects a batch's skipped rows and notes while it is being read."""

    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, rows: pl.DataFrame, bad: pl.Expr, reason: str, advice: str = "") -> pl.DataFrame:
        """The rows that are not bad. Raises if that leaves none, adding the advice."""
        lines = rows.select(pl.col("line").filter(bad)).to_series()
        if lines.is_empty():
            return rows
        self.skipped.append(Skipped(reason, len(lines), lines[0]))
        if len(lines) == rows.height:
            causes = "; ".join(
                f"{s.reason} ({s.rows:,}, first on line {s.first_line})" for s in self.skipped
            )
            raise InputError(f"no row can be used: {causes}. {advice}".strip())
        return rows.filter(~bad.fill_null(False))
