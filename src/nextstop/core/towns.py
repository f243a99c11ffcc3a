"""Where a town is, by its name, with no network."""

from functools import cache
from typing import TYPE_CHECKING

from nextstop.core.geo import Position
from nextstop.core.places.folding import fold, folded
from nextstop.core.regions import geonames

if TYPE_CHECKING:
    import polars as pl


def towns_called(name: str) -> list[Position]:
    """The largest first."""
    found = (towns := _town_names()).filter(towns["city"].is_in([fold(name), f"{fold(name)} city"]))
    return list(found.select("latitude", "longitude").iter_rows())


@cache
def _town_names() -> "pl.DataFrame":
    import polars as pl  # slow to load

    numbers = dict.fromkeys(("latitude", "longitude", "population"), pl.Float64)
    towns = pl.read_json(geonames(), schema={"city": pl.String, **numbers})
    towns = towns.with_columns(city=folded(towns["city"]))
    return towns.sort("population", descending=True, nulls_last=True)
