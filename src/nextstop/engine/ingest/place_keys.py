"""Remembers places' keys during an import, since a long log names each place again and again."""

import polars as pl

from nextstop.store.places import places
from nextstop.store.sql.database import Connection

_SCHEMA = pl.Schema({"place": pl.String(), "place_key": pl.Int64()})
_LOOKUP_COST = 100  # asking the database for one id takes as long as scanning so many here


class PlaceKeys:
    """For places that nobody owns, whose going the store records."""

    def __init__(self) -> None:
        self._known, self._last_removal = _SCHEMA.to_frame(), 0

    def of(self, connection: Connection, ids: pl.Series) -> pl.DataFrame:
        """`place` and `place_key`, for those of the distinct ids that are stored."""
        if (last_removal := places.last_removal(connection)) != self._last_removal:
            self._known, self._last_removal = _SCHEMA.to_frame(), last_removal
        if len(ids) * _LOOKUP_COST < self._known.height:
            return as_frame(places.keys(connection, ids.to_list()))
        known = self._known.filter(pl.col("place").is_in(ids.implode()))
        missing = ids.filter(~ids.is_in(known["place"].implode()))
        found = as_frame(places.keys(connection, missing.to_list()))
        self._known = pl.concat([self._known, found])
        return pl.concat([known, found])


def as_frame(keys: dict[str, int]) -> pl.DataFrame:
    return pl.DataFrame({"place": list(keys), "place_key": list(keys.values())}, _SCHEMA)
