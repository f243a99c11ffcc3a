"""Saved plans. A stop describes its place and refers to no row, so no change can drop it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from nextstop.core.fields import values_of
from nextstop.core.places.identity import Description
from nextstop.core.records.places import Place
from nextstop.store import sources
from nextstop.store.schema import plans

_ROW = plans.c


class StoredStop(NamedTuple):
    place: Place  # as it was when the plan was saved
    told: Description
    was_public: bool  # in this store
    time_s: int
    stay_minutes: int
    travel_minutes: int


class StoredPlan(NamedTuple):
    id: str
    name: str
    made_s: int
    stops: Sequence[StoredStop]
    sources: str


def add(connection: Connection, user_key: int, plan: StoredPlan) -> None:
    row = plan._asdict() | {"user_key": user_key, "stops": list(map(_as_json, plan.stops))}
    connection.execute(insert(plans).values(row))


def save_again(
    connection: Connection, user_key: int, plan: StoredPlan, name: str, source: str
) -> None:
    values = {"name": name, "sources": sources.text_of([*sources.listed(plan.sources), source])}
    own = _ROW.user_key == user_key, _ROW.id == plan.id
    connection.execute(update(plans).where(*own).values(values))


def of_user(connection: Connection, user_key: int) -> list[StoredPlan]:
    """In the order in which they start."""
    query = select(*_ROW[StoredPlan._fields]).where(_ROW.user_key == user_key)
    rows = map(StoredPlan._make, connection.execute(query))
    found = [x._replace(stops=list(map(_from_json, x.stops))) for x in rows]
    return sorted(found, key=lambda x: (x.stops[0].time_s, x.id))


def remove(connection: Connection, user_key: int, plan_id: str) -> None:
    connection.execute(delete(plans).where(_ROW.user_key == user_key, _ROW.id == plan_id))


def remove_source(connection: Connection, user_key: int, source: str) -> int:
    """Delete what only this source brought, and count it."""
    return sources.remove(connection, plans, source, _ROW.user_key == user_key)


def _as_json(stop: StoredStop) -> dict[str, Any]:
    place = values_of(stop.place) | {"outline": None}
    return stop._asdict() | {"place": place, "told": stop.told._asdict()}


def _from_json(fields: Any) -> StoredStop:
    parts = {"place": Place(**fields["place"]), "told": Description.from_json(fields["told"])}
    return StoredStop(**fields | parts)
