"""Reading and writing each device's stays. A kept stay has outlived its fixes, and is evidence."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, select, update

from nextstop.core.history.timeline import LONGEST_VISIT_S
from nextstop.core.tracks import STAY
from nextstop.store import sources
from nextstop.store.history import pending
from nextstop.store.schema import stays
from nextstop.store.sql.bulk import insert_new

_FIELDS = list(STAY.names or ())
_COLUMNS = ["device_key", *_FIELDS, "kept", "sources"]
_STAYS = select(*stays.c[tuple(_FIELDS)])


def between(connection: Connection, device_key: int, first_ms: int, last_ms: int) -> np.ndarray:
    """The mined and kept stays that touch the span, in order."""
    query = _STAYS.where(*_touching(device_key, first_ms, last_ms))
    return _array(connection, query.order_by(*stays.c["start_ms", "end_ms", "lat", "lon"]))


def any_after(connection: Connection, device_key: int, time_ms: int) -> bool:
    later = _STAYS.where(stays.c.device_key == device_key, stays.c.start_ms > time_ms)
    return connection.execute(later.limit(1)).first() is not None


def mined_before(connection: Connection, device_key: int, time_ms: int) -> np.ndarray:
    """Those that start before it, in order."""
    query = _STAYS.where(*_mined(device_key), stays.c.start_ms < time_ms)
    return _array(connection, query.order_by(stays.c.start_ms))


def change_mined(
    connection: Connection, by_device: Mapping[int, tuple[Sequence[tuple], Sequence[tuple]]]
) -> None:
    """Delete each device's first stays, and add its second. The timeline is left to the caller."""
    if gone := [{"device": key, "start": x[0]} for key, own in by_device.items() for x in own[0]]:
        same = stays.c.device_key == bindparam("device"), stays.c.start_ms == bindparam("start")
        connection.execute(delete(stays).where(*same, ~stays.c.kept), gone)
    rows = [(key, *stay, False, None) for key, own in by_device.items() for stay in own[1]]
    insert_new(connection, stays, _COLUMNS, rows)


def kept(
    connection: Connection, device_key: int, first_ms: int = 0, last_ms: int = 2**50
) -> tuple[np.ndarray, list[str]]:
    """Those that touch the span, and the sources of each."""
    query = _STAYS.add_columns(stays.c.sources).where(*_touching(device_key, first_ms, last_ms))
    rows = connection.execute(
        query.where(stays.c.kept).order_by(*stays.c["start_ms", "end_ms"])
    ).all()
    return np.array([row[:-1] for row in rows], STAY), [row[-1] for row in rows]


def add_kept(
    connection: Connection, user_key: int, device_key: int, offered: Sequence[tuple[tuple, str]]
) -> None:
    """Each with its sources. Where the same stay is there already, it gains them."""
    found, texts = kept(connection, device_key)
    known: dict[tuple, tuple[tuple, str]] = {
        stay[:4]: (stay, text) for stay, text in zip(found.tolist(), texts, strict=True)
    }
    merged: dict[tuple, tuple[tuple, str]] = {}
    for stay, text in offered:
        old, old_text = merged.get(stay[:4]) or known.get(stay[:4], (stay, ""))
        merged[stay[:4]] = old, sources.text_of(sources.listed(text) + sources.listed(old_text))
    if same := [dict(zip("abcd", key, strict=True)) for key in merged if key in known]:
        match = [stays.c[x] == bindparam(y) for x, y in zip(_FIELDS, "abcd", strict=False)]
        own = stays.c.device_key == device_key, stays.c.kept
        connection.execute(delete(stays).where(*own, *match), same)
    rows = [(device_key, *stay, True, text) for stay, text in merged.values()]
    insert_new(connection, stays, _COLUMNS, rows)
    _changed(connection, user_key, [stay for key, (stay, _) in merged.items() if key not in known])


def remove_kept(
    connection: Connection, user_key: int, device_key: int, first_ms: int, last_ms: int
) -> None:
    """Those that touch the span."""
    _changed(connection, user_key, kept(connection, device_key, first_ms, last_ms)[0].tolist())
    connection.execute(delete(stays).where(*_touching(device_key, first_ms, last_ms), stays.c.kept))


def keep(connection: Connection, device_key: int, texts: dict[int, str]) -> None:
    """Make evidence of the mined stays with these starts, each with its sources."""
    if rows := [{"which": start_ms, "sources": text} for start_ms, text in texts.items()]:
        query = update(stays).where(*_mined(device_key), stays.c.start_ms == bindparam("which"))
        connection.execute(query.values(kept=True, ongoing=False), rows)


def remove_source(connection: Connection, user_key: int, device_key: int, source: str) -> None:
    own = stays.c.device_key == device_key
    only = _STAYS.where(own, stays.c.sources == sources.text_of([source]))
    _changed(connection, user_key, _array(connection, only).tolist())
    sources.remove(connection, stays, source, own)


def _changed(connection: Connection, user_key: int, changed: Sequence[tuple]) -> None:
    pending.add_evidence(connection, user_key, [(x[0] // 1000, x[1] // 1000) for x in changed])


def _array(connection: Connection, query: Select) -> np.ndarray:
    return np.array(list(map(tuple, connection.execute(query))), STAY)


def _mined(device_key: int) -> tuple[ColumnElement[bool], ...]:
    return stays.c.device_key == device_key, ~stays.c.kept


def _touching(device_key: int, first_ms: int, last_ms: int) -> tuple[ColumnElement[bool], ...]:
    starts = stays.c.start_ms.between(first_ms - LONGEST_VISIT_S * 1000, last_ms)
    return stays.c.device_key == device_key, starts, stays.c.end_ms >= first_ms
