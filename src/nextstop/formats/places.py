"""The places that a table's rows mention."""

import hashlib
import unicodedata
from typing import NamedTuple

import polars as pl

from nextstop.core.limits import MAX_TEXT_LENGTH
from nextstop.core.local_time import zone_at
from nextstop.core.privacy import is_residential
from nextstop.formats.batch import PLACE_SCHEMA, KnownPlaces, Report
from nextstop.formats.options import naming_advice
from nextstop.formats.values import is_not_false

_SCATTER_DEG = 0.01  # about a kilometre


class RawPlace(NamedTuple):
    """A place as one record of a streamed file gives it."""

    place: str | None  # its id; derived from the name and position if there is none
    name: str | None
    category: str | None
    lat: float | None
    lon: float | None
    private: bool


def derived_id(name: str | None, lat: float, lon: float) -> str:
    """The same for one name and position, to about a metre, in every file and version."""
    words = unicodedata.normalize("NFC", name or "").casefold().split()
    key = f"{' '.join(words)}|{round(lat * 1e5)}|{round(lon * 1e5)}"
    return "p-" + hashlib.sha256(key.encode()).hexdigest()[:16]


def with_derived_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Fills `place` where it is null. The rows' positions must be valid."""
    key = ["name", "lat", "lon"]
    spots = rows.filter(pl.col("place").is_null()).select(key).unique()
    if spots.is_empty():
        return rows
    spots = spots.with_columns(derived=pl.Series([derived_id(*x) for x in spots.iter_rows()]))
    rows = rows.join(spots, on=key, how="left", nulls_equal=True, maintain_order="left")
    return rows.with_columns(place=pl.coalesce("place", "derived")).drop("derived")


def private_ids(rows: pl.DataFrame, category_columns: list[str]) -> set[str]:
    """The places that any row marks private or gives a residential category."""
    marked = is_not_false(pl.col("private"))
    for column in category_columns:
        if homes := [x for x in rows[column].unique() if is_residential(x)]:
            marked |= pl.col(column).is_in(homes)
    return set(rows.select(pl.col("place").filter(marked).drop_nulls().unique()).to_series())


def gather_places(rows: pl.DataFrame, private: set[str]) -> pl.DataFrame:
    """One row for each place, with the first position, name and category given for it."""
    places = _details(rows, private, pl.col("lat", "lon").first())
    zones = [zone_at(lat, lon) for lat, lon in places.select("lat", "lon").iter_rows()]
    return places.with_columns(zone=pl.Series(zones, dtype=pl.String)).select(PLACE_SCHEMA.names())


def gather_raw_places(records: list[RawPlace]) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct places, and the id of each record. The positions must be valid."""
    types = [pl.String, pl.String, pl.String, pl.Float64, pl.Float64, pl.Boolean]
    schema = dict(zip(RawPlace._fields, types, strict=True))
    rows = with_derived_ids(pl.DataFrame(list(map(tuple, records)), schema, orient="row"))
    return gather_places(rows, set(rows["place"].filter(rows["private"]))), rows["place"]


def note_scattered(rows: pl.DataFrame, report: Report) -> None:
    """Says when one id lies in several spots: its column may hold names, such as a chain's."""
    is_far = [
        (x - x.first().over("place")).abs() > _SCATTER_DEG for x in map(pl.col, ("lat", "lon"))
    ]
    far = rows.select("place", "line", "lat", "lon").filter(pl.any_horizontal(is_far))
    if far.height:
        report.notes.append(
            f"Places with positions far apart ({far['place'].n_unique():,}, first on line "
            f"{far['line'][0]}) keep their first. Are their ids names? {naming_advice('name')}"
        )


def stored_places(rows: pl.DataFrame, private: set[str], known_places: KnownPlaces) -> pl.DataFrame:
    """For rows with no positions: the stored places they name, with what the rows say of them."""
    mentioned = _details(rows, private)
    stored = known_places(mentioned["id"].to_list())
    if stored.is_empty():
        return pl.DataFrame(schema=PLACE_SCHEMA)
    positions = stored.select("id", "lat", "lon", "zone")
    return mentioned.join(positions, on="id", maintain_order="left").select(PLACE_SCHEMA.names())


def _details(rows: pl.DataFrame, private: set[str], *more: pl.Expr) -> pl.DataFrame:
    labels = pl.col("name", "category")
    places = rows.group_by(id="place", maintain_order=True).agg(labels.drop_nulls().first(), *more)
    is_private = pl.col("id").is_in(pl.Series(list(private), dtype=pl.String).implode())
    return places.with_columns(labels.str.head(MAX_TEXT_LENGTH), private=is_private)
