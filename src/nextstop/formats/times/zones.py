"""UTC offsets for whole columns, from the same zone data as the rest of nextstop."""

from collections.abc import Callable
from datetime import UTC, datetime

import polars as pl

from nextstop.core.local_time import DAY_S, offset_at, zone_at, zone_named


def zones_at(positions: pl.DataFrame) -> pl.Series:
    """The zone at each `lat` and `lon`, asking once for every 100 m or so."""
    cells = positions.select(pl.col("lat", "lon").round(3))
    distinct = cells.unique()
    zones = pl.Series("zone", [zone_at(*cell) for cell in distinct.iter_rows()], pl.String)
    return cells.join(distinct.with_columns(zones), on=["lat", "lon"], maintain_order="left")[
        "zone"
    ]


def offsets_at(zones: pl.Series, times_s: pl.Series) -> pl.Series:
    """Each zone's offset at each moment."""
    return _by_day(offset_at, zones, times_s)


def offsets_on_clock(zones: pl.Series, clocks_s: pl.Series) -> pl.Series:
    """Each zone's offset when its clocks show that reading.

    A reading that a clock change skips or repeats takes the offset from before the change.
    """
    return _by_day(offset_on_clock, zones, clocks_s)


def offset_on_clock(zone: str, clock_s: int) -> int:
    offset = datetime.fromtimestamp(clock_s, UTC).replace(tzinfo=zone_named(zone)).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def _by_day(offset: Callable[[str, int], int], zones: pl.Series, seconds: pl.Series) -> pl.Series:
    """Asks once for each zone and day, and row by row only on the days when clocks change."""

    def all_day(zone: str, day: int) -> int | None:
        first = offset(zone, day * DAY_S)
        return first if first == offset(zone, (day + 1) * DAY_S - 1) else None

    rows = pl.DataFrame({"zone": zones, "day": seconds // DAY_S})
    days = rows.unique()
    days = days.with_columns(offset=pl.Series([all_day(*x) for x in days.rows()], dtype=pl.Int64))
    offsets = rows.join(days, on=["zone", "day"], how="left", maintain_order="left")["offset"]
    changing = offsets.is_null().arg_true()
    exact = [offset(*row) for row in zip(zones[changing], seconds[changing], strict=True)]
    return offsets.scatter(changing, exact) if exact else offsets
