"""The distinct places that a file mentions."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from nextstop.core.limits import MAX_NAMES, MAX_TEXT_LENGTH
from nextstop.core.local_time import zone_at
from nextstop.core.places.listings import DERIVED_ID_PREFIX
from nextstop.core.places.tags import Tags, tags_as_json
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.core.text import web_address
from nextstop.formats.batch import PLACE_SCHEMA
from nextstop.formats.values import as_text, each

_COMPACT_ROWS = 200_000
_TRANSLATION = re.compile(r"name(?::([a-z]{2,3}(?:[-_][a-z0-9]{2,8}){0,2})|[_ ](?!id)([a-z]{2}))")
_OTHER_NAMES = "alt_name", "int_name", "official_name", "short_name"


class RawPlace(NamedTuple):
    """A place as one record of a file gives it."""

    id: str | None  # derived from the name and position if there is none
    lat: float | None
    lon: float | None
    private: bool
    details: Mapping[str, str | None]  # any of `PlaceDetails`
    closed: bool | None = None  # None if the record does not say
    names: str | None = None  # from `names_by_language`
    tags: Tags | None = None  # from `read_tags`
    outline: str | None = None


class PlaceTable:
    """Each place takes the first position and details given for it. Any row can make it private.

    Its size follows the number of places, however many rows mention them.
    """

    def __init__(self) -> None:
        self._parts: list[pl.DataFrame] = []
        self._private: set[str] = set()

    def add(self, rows: pl.DataFrame) -> None:
        """Takes rows with a `place`, a valid position, the details, and perhaps a `zone`."""
        known = [name for name in PLACE_SCHEMA if name in rows.columns and name != "private"]
        unsaid = [pl.lit(None, pl.String).alias(x) for x in ("tags", "outline") if x not in known]
        known = [x for x in PLACE_SCHEMA if x in known or x in ("tags", "outline")]
        self._parts.append(_merged([rows.with_columns(unsaid).select(*known, id="place")]))
        self.mark_private(rows["place"].filter(rows["private"]))
        # Merging only once the rest outweighs the first part keeps the whole of the work linear.
        if sum(map(len, self._parts[1:])) > max(len(self._parts[0]), _COMPACT_ROWS):
            self._parts = [_merged(self._parts)]

    def mark_private(self, ids: pl.Series) -> None:
        self._private.update(ids.drop_nulls().unique())

    def frame(self) -> pl.DataFrame:
        """One row for each place, in order of first appearance."""
        if not self._parts:
            return PLACE_SCHEMA.to_frame()
        places = _merged(self._parts)
        if "zone" not in places.columns:
            zones = [zone_at(lat, lon) for lat, lon in places.select("lat", "lon").iter_rows()]
            places = places.with_columns(zone=pl.Series(zones, dtype=pl.String))
        private = pl.Series(list(self._private), dtype=pl.String).implode()
        return places.with_columns(
            private=pl.col("id").is_in(private),
            website=each(web_address, places["website"], pl.String),
        ).select(PLACE_SCHEMA.names())


def _merged(parts: list[pl.DataFrame]) -> pl.DataFrame:
    rows = pl.concat(parts)
    firsts = [  # looking past nulls is slow, and few columns need it
        (pl.col(x.name).drop_nulls() if 0 < x.null_count() < len(x) else pl.col(x.name)).first()
        for x in rows.drop("id")
    ]
    places = rows.group_by("id", maintain_order=True).agg(firsts)
    return places.with_columns(pl.col(PLACE_DETAILS).str.head(MAX_TEXT_LENGTH))


def place_rows(records: Sequence[RawPlace]) -> pl.DataFrame:
    """Records with valid positions, as rows for a `PlaceTable`."""
    columns = {
        name: [getattr(x, name) for x in records]
        for name in ("id", "lat", "lon", "private", "closed", "names", "outline")
    }
    columns["tags"] = [tags_as_json(x.tags) for x in records]
    columns |= {name: [x.details.get(name) for x in records] for name in PLACE_DETAILS}
    rows = pl.DataFrame(columns, {name: PLACE_SCHEMA[name] for name in columns})
    details = pl.col(PLACE_DETAILS).str.strip_chars().replace("", None)
    return with_derived_ids(rows.rename({"id": "place"}).with_columns(details))


@lru_cache(maxsize=4096)
def language_of(key: str) -> str | None:
    """`en` for a tag or column such as `name:en` or `name_en`. `alt_name` stands for itself."""
    key = key.strip().lower()
    if found := _TRANSLATION.fullmatch(key):
        return (found[1] or found[2]).replace("_", "-")
    return key if key in _OTHER_NAMES else None


def names_by_language(fields: Mapping[str, object]) -> str | None:
    """The further names among a record's fields, as JSON."""
    names = {
        code: name[:MAX_TEXT_LENGTH]
        for key, value in fields.items()
        if (code := language_of(key[:100])) and (name := (as_text(value) or "").strip())
    }
    return json.dumps(dict(sorted(names.items())[:MAX_NAMES])) if names else None


def address_of(street: object, postcode: object, town: object) -> str | None:
    """On one line. A town alone is no address."""
    street, postcode, town = ((as_text(x) or "").strip() for x in (street, postcode, town))
    rest = "" if town and town in street else f"{postcode} {town}".strip()
    return ", ".join(filter(None, (street, rest))) if street else None


def derived_id(name: str | None, lat: float, lon: float) -> str:
    """The same for one name and position, to about a metre, in every file and version."""
    words = unicodedata.normalize("NFC", name or "").casefold().split()
    key = f"{' '.join(words)}|{round(lat * 1e5)}|{round(lon * 1e5)}"
    return DERIVED_ID_PREFIX + hashlib.sha256(key.encode()).hexdigest()[:16]


def with_derived_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Fills `place` where it is null. The rows' positions must be valid."""
    key = ["name", "lat", "lon"]
    spots = rows.filter(pl.col("place").is_null()).select(key).unique()
    if spots.is_empty():
        return rows
    spots = spots.with_columns(derived=pl.Series([derived_id(*x) for x in spots.iter_rows()]))
    rows = rows.join(spots, on=key, how="left", nulls_equal=True, maintain_order="left")
    return rows.with_columns(place=pl.coalesce("place", "derived")).drop("derived")
