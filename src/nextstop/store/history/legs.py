"""Reading and writing the legs that are evidence. See `core.history.legs`."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, bindparam, delete, select, update

from nextstop.core.history.legs import LegRow
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.schema import legs
from nextstop.store.sql.bulk import insert_new

_KEY = "start_s", "end_s", "way", "trip_s"
_LEGS = select(*legs.c[*LegRow._fields, "sources"]).order_by(*legs.c[_KEY])


def of_user(
    connection: Connection, user_key: int, start_s: int = 0, end_s: int = 2**50
) -> dict[LegRow, str]:
    """Those that overlap the span, in order, each with its sources."""
    rows = connection.execute(_LEGS.where(*_overlapping(user_key, start_s, end_s)))
    return {LegRow(*row[:-1]): row[-1] for row in rows}


def add(connection: Connection, user_key: int, offered: Iterable[tuple[LegRow, str]]) -> int:
    """Each with its sources, which one that is there already gains. Counts the new ones."""
    merged: dict[tuple, tuple[LegRow, list[str]]] = {}
    for leg, text in offered:
        merged.setdefault(_key(leg), (leg, []))[1].extend(sources.listed(text))
    rows = [(user_key, *leg, sources.text_of(own)) for leg, own in merged.values()]
    added = insert_new(connection, legs, ["user_key", *LegRow._fields, "sources"], rows)
    if added < len(rows):
        _add_sources(connection, user_key, merged)
    if added:
        users.changed(connection, [user_key])
    return added


def _add_sources(
    connection: Connection, user_key: int, offered: dict[tuple, tuple[LegRow, list[str]]]
) -> None:
    starts = legs.c.start_s.between(min(offered)[0], max(offered)[0])
    changed = []
    for *values, old in connection.execute(_LEGS.where(legs.c.user_key == user_key, starts)):
        if (key := _key(LegRow(*values))) in offered:
            text = sources.text_of([*sources.listed(old), *offered[key][1]])
            if text != old:
                changed.append(dict(zip("abcd", key, strict=True), sources=text))
    if changed:
        same = [legs.c[x] == bindparam(y) for x, y in zip(_KEY, "abcd", strict=True)]
        connection.execute(update(legs).where(legs.c.user_key == user_key, *same), changed)


def remove(connection: Connection, user_key: int, start_s: int, end_s: int) -> None:
    """Those that overlap the span."""
    connection.execute(delete(legs).where(*_overlapping(user_key, start_s, end_s)))


def remove_motions(connection: Connection, user_key: int, before_s: int) -> None:
    """What devices said of their motion, which means nothing without their fixes."""
    motions = legs.c.trip_s == 0, legs.c.distance_m.is_(None), legs.c.end_s <= before_s
    connection.execute(delete(legs).where(legs.c.user_key == user_key, *motions))


def remove_source(connection: Connection, user_key: int, source: str) -> None:
    sources.remove(connection, legs, source, legs.c.user_key == user_key)


def _key(leg: LegRow) -> tuple[int, int, str, int]:
    return leg.start_s, leg.end_s, leg.way, leg.trip_s


def _overlapping(user_key: int, start_s: int, end_s: int) -> tuple[ColumnElement[bool], ...]:
    return legs.c.user_key == user_key, legs.c.start_s < end_s, legs.c.end_s > start_s
