"""Finding the rows of a table near many positions, through its index of latitudes."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, Table, select

from nextstop.core.geo import EARTH_RADIUS_M, METRES_PER_DEGREE, unit_vectors
from nextstop.store.sql.bulk import as_array

MAX_QUERIES = 100
FEW_PAIRS = 1_000_000  # are quicker to compare one by one than through a tree


def keys_near(
    connection: Connection,
    table: Table,
    lat: Sequence[float],
    lon: Sequence[float],
    radius_m: float,
    *where: ColumnElement[bool],
) -> list[int]:
    """The primary keys, in order, of the rows within the radius of any of the positions."""
    if not len(lat):
        return []
    (key,), spots = table.primary_key, np.column_stack([lat, lon])
    query = select(key, table.c.lat, table.c.lon).where(*where)
    rows = np.concatenate(
        [
            as_array(connection, query.where(*_around(table, band, radius_m)), np.float64)
            for band in _bands(spots, radius_m)
        ]
    )
    found, sought = unit_vectors(rows[:, 1], rows[:, 2]), unit_vectors(*spots.T)
    chord = radius_m / EARTH_RADIUS_M
    if len(found) * len(sought) <= FEW_PAIRS:
        is_near = (np.linalg.norm(found[:, None] - sought, axis=2) <= chord).any(axis=1)
    else:
        from scipy.spatial import KDTree  # slow to import

        is_near = np.isfinite(KDTree(sought).query(found, distance_upper_bound=chord)[0])
    return list(np.unique(rows[is_near, 0]).astype(np.int64).tolist())


def _bands(spots: np.ndarray, radius_m: float) -> list[np.ndarray]:
    """The positions, parted at the widest gaps in latitude."""
    spots = spots[np.argsort(spots[:, 0])]
    gaps_m = np.diff(spots[:, 0]) * METRES_PER_DEGREE
    widest = np.argsort(-gaps_m)[: MAX_QUERIES - 1]
    return np.split(spots, np.sort(widest[gaps_m[widest] > 2 * radius_m]) + 1)


def _around(table: Table, band: np.ndarray, radius_m: float) -> list[ColumnElement[bool]]:
    (south, west), (north, east) = band.min(axis=0).tolist(), band.max(axis=0).tolist()
    margin = radius_m / METRES_PER_DEGREE
    wide = margin / float(np.cos(np.radians(min(max(north, -south) + margin, 90))))
    within: list[ColumnElement[bool]] = [table.c.lat.between(south - margin, north + margin)]
    if west - wide > -180 and east + wide < 180:
        within.append(table.c.lon.between(west - wide, east + wide))
    return within
