"""What the operator has said of places. It waits, with a description, while its place is gone."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from nextstop.core.places.identity import Description, NameIndex, match
from nextstop.core.places.listings import Values
from nextstop.store.schema import place_corrections
from nextstop.store.sql.bulk import where_in

_ROW = place_corrections.c


class Waiting(NamedTuple):
    key: str
    values: Values  # with `private: True` if the place was private
    told: Description


def of_places(connection: Connection, ids: Sequence[str] | None = None) -> dict[str, Values]:
    query = select(_ROW.place_id, _ROW.stated).where(_ROW.description.is_(None))
    if ids is None:
        return dict(connection.execute(query.order_by(_ROW.place_id)).all())
    return {row[0]: row[1] for row in where_in(connection, query, _ROW.place_id, ids)}


def put(connection: Connection, key: str, values: Values, told: Description | None = None) -> None:
    """`key` is the place's id, unless the correction waits. No values remove it."""
    connection.execute(delete(place_corrections).where(_ROW.place_id == key))
    if values:
        row = {"place_id": key, "stated": values, "description": told and told._asdict()}
        connection.execute(insert(place_corrections).values(row))


def put_waiting(connection: Connection, values: Values, told: Description) -> None:
    """Under a key of its own, since another place may come to have the id."""
    put(connection, told.ids[0], {})
    put(connection, f"waiting:{secrets.token_hex(8)}", values, told)


def waiting(connection: Connection) -> list[Waiting]:
    query = select(*_ROW["place_id", "stated", "description"]).where(_ROW.description.is_not(None))
    found = (Waiting(x[0], x[1], Description.from_json(x[2])) for x in connection.execute(query))
    return sorted(found, key=lambda each: each.told.ids)


def waiting_for(said: Sequence[Waiting], new: Iterable[Description]) -> Mapping[str, Waiting]:
    """By the id of each of the new places that a correction is about."""
    if not said:
        return {}
    new, by_id = list(new), {x: i for i, each in enumerate(said) for x in each.told.ids}
    pairs = {(by_id[x.ids[0]], j) for j, x in enumerate(new) if x.ids[0] in by_id}
    pairs.update(NameIndex(each.told for each in said).pairs(NameIndex(new)))
    found = sorted((x, i, j) for i, j in pairs if (x := match(said[i].told, new[j])))
    taken: dict[int, int] = {}
    for _, i, j in found:  # privacy goes to every copy, and anything else to the surest
        if said[i].values.get("private") or i not in taken.values():
            taken.setdefault(j, i)
    return {new[j].ids[0]: said[i] for j, i in taken.items()}
