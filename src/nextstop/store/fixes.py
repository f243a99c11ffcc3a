"""Reading and writing fixes, which are stored packed by user and hour."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, select, update

from nextstop.core.local_time import HOUR_S, offset_at, zone_at
from nextstop.core.tracks import FIX
from nextstop.store import users
from nextstop.store.bulk import as_array, insert_new, where_in
from nextstop.store.schema import devices, fix_blocks

HOUR_MS = HOUR_S * 1000
UNITS_PER_DEGREE = 10**7  # about a centimetre
FIXES_PER_CHUNK = 200_000
# The stored layout of one fix. Changing it needs a migration.
PACKED = np.dtype(
    [("ms", "<u4"), ("lat", "<i4"), ("lon", "<i4"), ("accuracy_m", "<f4"), ("device", "<u4")]
)


def add(connection: Connection, user: str, device: str, fixes: np.ndarray) -> int:
    """Store FIX records, dropping those whose time and position are there. Counts the rest."""
    if not len(fixes):
        return 0
    user_key = users.ensure(connection, [user])[user]
    fixes = fixes[np.argsort(fixes["time_ms"], kind="stable")]
    hours, starts = np.unique(fixes["time_ms"] // HOUR_MS, return_index=True)
    packed = _pack(fixes, device_key(connection, user_key, device))
    mine = fix_blocks.c.user_key == user_key
    query = select(fix_blocks.c.hour, fix_blocks.c.packed).where(mine)
    stored = {
        row[0]: row[1] for row in where_in(connection, query, fix_blocks.c.hour, hours.tolist())
    }
    new, grown, added, first_hour = [], [], 0, None
    for hour, start, part in zip(hours.tolist(), starts, np.split(packed, starts[1:]), strict=True):
        old = np.frombuffer(stored.get(hour, b""), PACKED)
        block = _without_repeats(np.concatenate([old, part]) if len(old) else part)
        if len(block) == len(old):
            continue
        added, first_hour = added + len(block) - len(old), first_hour or hour
        if hour in stored:
            grown.append({"which": hour, "fixes": len(block), "packed": block.tobytes()})
        else:
            offset_s = offset_at(zone_at(fixes["lat"][start], fixes["lon"][start]), hour * HOUR_S)
            new.append((user_key, hour, offset_s, len(block), block.tobytes()))
    insert_new(connection, fix_blocks, fix_blocks.c.keys(), new)
    if grown:
        same = update(fix_blocks).where(mine, fix_blocks.c.hour == bindparam("which"))
        connection.execute(same, grown)
    if first_hour is not None:
        users.changed(connection, [user_key], max(first_hour * HOUR_MS, int(fixes["time_ms"][0])))
    return added


def remove(connection: Connection, user_key: int, start_ms: int, end_ms: int) -> None:
    mine, hours = fix_blocks.c.user_key == user_key, (start_ms // HOUR_MS, end_ms // HOUR_MS)
    edges = connection.execute(select(fix_blocks).where(mine, fix_blocks.c.hour.in_(hours))).all()
    connection.execute(delete(fix_blocks).where(mine, fix_blocks.c.hour.between(*hours)))
    for edge in edges:
        block = np.frombuffer(edge.packed, PACKED)
        times_ms = block["ms"].astype(np.int64) + edge.hour * HOUR_MS
        if len(kept := block[(times_ms < start_ms) | (times_ms >= end_ms)]):
            row = (user_key, edge.hour, edge.offset_s, len(kept), kept.tobytes())
            insert_new(connection, fix_blocks, fix_blocks.c.keys(), [row])
    users.changed(connection, [user_key], start_ms)


def users_with_fixes_before(connection: Connection, hour: int) -> Sequence[int]:
    return connection.scalars(select(fix_blocks.c.user_key).where(*_before(hour)).distinct()).all()


def expire(connection: Connection, user_key: int, hour: int) -> int:
    """Delete the fixes before that hour, and count them. Unlike `remove`, it leaves stays be."""
    old = fix_blocks.c.user_key == user_key, *_before(hour)
    deleted = connection.scalar(select(func.sum(fix_blocks.c.fixes)).where(*old))
    connection.execute(update(fix_blocks).where(*old).values(fixes=0, packed=b""))
    return int(deleted or 0)


def _before(hour: int) -> tuple[ColumnElement[bool], ...]:
    return fix_blocks.c.hour < hour, fix_blocks.c.fixes > 0


def count(connection: Connection, user_key: int) -> int:
    query = select(func.sum(fix_blocks.c.fixes)).where(fix_blocks.c.user_key == user_key)
    return int(connection.scalar(query) or 0)


def chunks(
    connection: Connection, user_key: int, start_ms: int = 0, end_ms: int = 2**50
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The fixes from `start_ms` and before `end_ms` in time order, with their device keys."""
    query = (
        select(fix_blocks.c.hour, fix_blocks.c.packed)
        .where(fix_blocks.c.user_key == user_key, fix_blocks.c.fixes > 0)
        .where(fix_blocks.c.hour.between(start_ms // HOUR_MS, end_ms // HOUR_MS))
        .order_by(fix_blocks.c.hour)
    )
    rows: list[Row] = []
    size = 0
    with connection.execute(query, execution_options={"yield_per": 200}) as result:
        for row in result:
            rows.append(row)
            size += len(row[1])
            if size >= FIXES_PER_CHUNK * PACKED.itemsize:
                yield _unpack(rows, start_ms, end_ms)
                rows, size = [], 0
    if rows:
        yield _unpack(rows, start_ms, end_ms)


def devices_of(connection: Connection, user_key: int) -> dict[int, str]:
    query = select(devices.c.key, devices.c.name).where(devices.c.user_key == user_key)
    return {row[0]: row[1] for row in connection.execute(query.order_by(devices.c.key))}


def tracked_hours(connection: Connection, user_key: int, ends: int | None = None) -> np.ndarray:
    """A row of (time_s, offset_s) for each hour in which the user has any fix.

    With `ends`, only so many of the first and of the last, which may overlap.
    """
    hour = fix_blocks.c.hour
    query = select(hour, fix_blocks.c.offset_s).where(fix_blocks.c.user_key == user_key)
    parts = [query.order_by(by).limit(ends) for by in (hour, hour.desc())] if ends else [query]
    hours = np.vstack([as_array(connection, part) for part in parts])
    hours[:, 0] *= HOUR_S
    return hours


def device_key(connection: Connection, user_key: int, name: str) -> int:
    query = select(devices.c.key).where(devices.c.user_key == user_key, devices.c.name == name)
    if (key := connection.scalar(query)) is None:
        insert_new(connection, devices, ["user_key", "name"], [(user_key, name)])
        key = connection.execute(query).scalar_one()
    return int(key)


def _pack(fixes: np.ndarray, device: int) -> np.ndarray:
    packed = np.empty(len(fixes), PACKED)
    packed["ms"], packed["accuracy_m"] = fixes["time_ms"] % HOUR_MS, fixes["accuracy_m"]
    packed["lat"] = np.round(fixes["lat"] * UNITS_PER_DEGREE)
    packed["lon"] = np.round(fixes["lon"] * UNITS_PER_DEGREE)
    packed["device"] = device
    return packed


def _unpack(rows: Sequence[Row], start_ms: int, end_ms: int) -> tuple[np.ndarray, np.ndarray]:
    packed = np.frombuffer(b"".join(row[1] for row in rows), PACKED)
    sizes = [len(row[1]) // PACKED.itemsize for row in rows]
    fixes = np.zeros(len(packed), FIX)
    fixes["time_ms"] = np.repeat([row[0] for row in rows], sizes) * HOUR_MS + packed["ms"]
    fixes["lat"], fixes["lon"] = packed["lat"] / UNITS_PER_DEGREE, packed["lon"] / UNITS_PER_DEGREE
    fixes["accuracy_m"] = packed["accuracy_m"]
    within = slice(*np.searchsorted(fixes["time_ms"], [start_ms, end_ms]))
    return fixes[within], packed["device"][within]


def _without_repeats(block: np.ndarray) -> np.ndarray:
    """In time order, ties in source order. Devices are not compared, as exports rename them."""
    if (block["ms"][1:] > block["ms"][:-1]).all():
        return block
    order = np.lexsort((block["lon"], block["lat"], block["ms"]))
    readings = block[["ms", "lat", "lon"]][order]
    block = block[np.sort(order[np.append(True, readings[1:] != readings[:-1])])]
    return np.asarray(block[np.argsort(block["ms"], kind="stable")])
