"""The named places that a user could be offered around some positions, and where the user goes."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection, select, union

from nextstop.core.geo import Position
from nextstop.store import schema
from nextstop.store.places.nearby import keys_near
from nextstop.store.sql.bulk import where_in

_PLACE = schema.places.c


def near(
    connection: Connection, user_key: int, spots: Sequence[Position], radius_m: float
) -> dict[int, tuple[str, ...]]:
    """By key, the names of the catalogue's public places, and of those in the user's own lists."""
    is_offered = (_PLACE.user_key.is_(None) & ~_PLACE.private) | (_PLACE.user_key == user_key)
    where = is_offered, _PLACE.sources.is_not(None), _PLACE.name.is_not(None), ~_PLACE.withdrawn
    lat, lon = [x[0] for x in spots], [x[1] for x in spots]
    keys = keys_near(connection, schema.places, lat, lon, radius_m, *where)
    rows = where_in(connection, select(*_PLACE["key", "name", "names"]), _PLACE.key, keys)
    return {key: (name, *json.loads(names or "{}").values()) for key, name, names in rows}


def where_user_goes(connection: Connection, user_key: int) -> list[Position]:
    """The positions of the places that they have visited or rated, or failing those, saved."""
    visits, feedback = schema.visits.c, schema.feedback.c
    visited = select(visits.place_key).where(visits.user_key == user_key)
    said = select(feedback.place_key).where(feedback.user_key == user_key)
    been = union(visited, said.where(feedback.kind == "rating"))
    positions = select(*_PLACE["lat", "lon"])
    rows = connection.execute(positions.where(_PLACE.key.in_(been))).all()
    saved = _PLACE.key.in_(said.where(feedback.kind == "save"))
    return [(lat, lon) for lat, lon in rows or connection.execute(positions.where(saved))]
