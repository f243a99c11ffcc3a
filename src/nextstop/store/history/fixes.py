"""Reading and writing fixes, which are stored packed by user and hour."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, select, update

from nextstop.core.errors import TooManyDevicesError
from nextstop.core.history.histories import Chunk
from nextstop.core.limits import MAX_DEVICES
from nextstop.core.local_time import HOUR_S, offset_at, zone_at
from nextstop.core.tracks import HOUR_MS, PACKED, UNITS_PER_DEGREE, PackedFixes, unpacked
from nextstop.store.accounts import users
from nextstop.store.history import edits, pending
from nextstop.store.history.origins import Origins
from nextstop.store.schema import devices, fix_blocks, pending_changes, stays
from nextstop.store.sql.bulk import as_array, insert_new, where_in
from nextstop.store.sql.prepared import Prepared, PreparedIn

TWIN_UNITS = 10
FIXES_PER_CHUNK = 200_000
FIXES_IN_FIRST_CHUNK = 4000  # few, since mining after a small change stops early
_HOURS = (
    select(*fix_blocks.c["hour", "fixes", "packed"])
    .where(fix_blocks.c.user_key == bindparam("user"), fix_blocks.c.fixes > 0)
    .where(fix_blocks.c.hour.between(bindparam("first"), bindparam("last")))
    .order_by(fix_blocks.c.hour)
)
_IS_OWN = fix_blocks.c.user_key == bindparam("user")
_BLOCKS = PreparedIn(select(*fix_blocks.c["hour", "packed"]).where(_IS_OWN), fix_blocks.c.hour)
_SAME_HOUR = _IS_OWN, fix_blocks.c.hour == bindparam("which")
_REWRITE = Prepared(
    update(fix_blocks)
    .where(*_SAME_HOUR)
    .values(fixes=bindparam("count"), packed=bindparam("block"))
)
_DEVICE = PreparedIn(
    select(devices.c.key).where(devices.c.user_key == bindparam("user")), devices.c.name
)


def add(connection: Connection, user_key: int, device: str, fixes: np.ndarray, source: str) -> int:
    """Store FIX records, and count the new ones. Those that are there gain this source."""
    if not len(fixes):
        return 0
    users.derive(connection, [user_key])
    fixes, origins = (
        fixes[np.argsort(fixes["time_ms"], kind="stable")],
        Origins(connection, user_key),
    )
    hours, starts = np.unique(fixes["time_ms"] // HOUR_MS, return_index=True)
    own_device = device_key(connection, user_key, device)
    packed = _pack(fixes, origins.number_of([(source, own_device)]))
    stored = dict(_BLOCKS.rows(connection, hours.tolist(), user=user_key))
    new, rewritten, added, changed = [], {}, 0, defaultdict(list)
    for hour, start, part in zip(hours.tolist(), starts, np.split(packed, starts[1:]), strict=True):
        old = np.frombuffer(stored.get(hour, b""), PACKED)
        block = _merged(old, part, origins)
        added += len(block) - len(old)
        first_ms, last_ms = (hour * HOUR_MS + int(ms) // 1000 * 1000 for ms in part["ms"][[0, -1]])
        for key in _changed_tracks(old, block, origins) if len(old) else [own_device]:
            changed[key].append((first_ms, last_ms + 999))
        if hour not in stored:
            offset_s = offset_at(zone_at(fixes["lat"][start], fixes["lon"][start]), hour * HOUR_S)
            new.append((user_key, hour, offset_s, len(block), block.tobytes()))
        elif block.tobytes() != stored[hour]:
            rewritten[hour] = block
    insert_new(connection, fix_blocks, fix_blocks.c.keys(), new)
    _rewrite(connection, user_key, rewritten)
    for key, spans_ms in changed.items():
        pending.add_fixes(connection, user_key, key, spans_ms)
    return added


def remove(connection: Connection, user_key: int, start_ms: int, end_ms: int) -> None:
    mine, hours = fix_blocks.c.user_key == user_key, (start_ms // HOUR_MS, (end_ms - 1) // HOUR_MS)
    edges = connection.execute(select(fix_blocks).where(mine, fix_blocks.c.hour.in_(hours))).all()
    connection.execute(delete(fix_blocks).where(mine, fix_blocks.c.hour.between(*hours)))
    for edge in edges:
        block = np.frombuffer(edge.packed, PACKED)
        times_ms = block["ms"].astype(np.int64) + edge.hour * HOUR_MS
        if len(kept := block[(times_ms < start_ms) | (times_ms >= end_ms)]):
            row = (user_key, edge.hour, edge.offset_s, len(kept), kept.tobytes())
            insert_new(connection, fix_blocks, fix_blocks.c.keys(), [row])
    for key in devices_of(connection, user_key):
        pending.add_fixes(connection, user_key, key, [(start_ms, end_ms)])


def remove_source(connection: Connection, user_key: int, source: str) -> None:
    """Delete the fixes that only this source brought."""
    origins = Origins(connection, user_key)
    if not (lost := origins.remove_source(source)):
        return
    query = select(fix_blocks.c.hour, fix_blocks.c.packed).where(fix_blocks.c.user_key == user_key)
    gone = [number for number in lost if not origins.claims[number]]
    rewritten, changed = {}, defaultdict(list)
    with connection.execute(query.order_by("hour"), execution_options={"yield_per": 200}) as rows:
        for hour, packed in rows:
            block = np.frombuffer(packed, PACKED)
            numbers = lost.keys() & np.unique(block["origin"]).tolist()
            for key in {key for number in numbers for key in lost[number]}:
                changed[key].append((hour * HOUR_MS, (hour + 1) * HOUR_MS))
            if numbers.intersection(gone):
                rewritten[hour] = block[~np.isin(block["origin"], gone)]
    _rewrite(connection, user_key, rewritten)
    for key, spans_ms in changed.items():
        pending.add_fixes(connection, user_key, key, spans_ms)


def _rewrite(connection: Connection, user_key: int, blocks: dict[int, np.ndarray]) -> None:
    rows = [
        {"user": user_key, "which": hour, "count": len(block), "block": block.tobytes()}
        for hour, block in blocks.items()
    ]
    if len(full := [row for row in rows if row["count"]]) > 1:
        connection.execute(_REWRITE.statement, full)
    elif full:
        _REWRITE.run(connection, **full[0])
    if empty := [row for row in rows if not row["count"]]:
        connection.execute(delete(fix_blocks).where(*_SAME_HOUR), empty)


def users_with_fixes_before(connection: Connection, hour: int) -> Sequence[int]:
    return connection.scalars(select(fix_blocks.c.user_key).where(*_before(hour)).distinct()).all()


def expire(connection: Connection, user_key: int, hour: int) -> int:
    """Delete the fixes before that hour, and count them. Unlike `remove`, it leaves stays be."""
    old = fix_blocks.c.user_key == user_key, *_before(hour)
    deleted = connection.scalar(select(func.sum(fix_blocks.c.fixes)).where(*old))
    connection.execute(update(fix_blocks).where(*old).values(fixes=0, packed=b""))
    return int(deleted or 0)


def first_hour(connection: Connection, user_key: int) -> int:
    """Of the fixes that have not expired, or 0."""
    left = fix_blocks.c.user_key == user_key, fix_blocks.c.fixes > 0
    return connection.scalar(select(func.min(fix_blocks.c.hour)).where(*left)) or 0


def _before(hour: int) -> tuple[ColumnElement[bool], ...]:
    return fix_blocks.c.hour < hour, fix_blocks.c.fixes > 0


def count(connection: Connection, user_key: int) -> int:
    return counts(connection, [user_key]).get(user_key, 0)


def counts(connection: Connection, user_keys: Sequence[int]) -> dict[int, int]:
    """For those who have any."""
    query = select(fix_blocks.c.user_key, func.sum(fix_blocks.c.fixes)).group_by("user_key")
    return {x[0]: int(x[1]) for x in where_in(connection, query, fix_blocks.c.user_key, user_keys)}


def chunks(
    connection: Connection, user_key: int, start_ms: int = 0, end_ms: int = 2**50
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The fixes from `start_ms` and before `end_ms` in time order, with their origins.

    Those in a span that an imported edit deletes are left out. They stay stored, so that undoing a
    wrong import loses nothing.
    """
    deleted_ms = [(a * 1000, b * 1000) for a, b in edits.deleted_spans(connection, user_key)]
    for chunk in packed(connection, user_key, start_ms, end_ms):
        yield unpacked(chunk, [(0, start_ms), *deleted_ms, (end_ms, 2**62)])


def packed(
    connection: Connection, user_key: int, start_ms: int = 0, end_ms: int = 2**50
) -> Iterator[PackedFixes]:
    """All fixes of the hours that touch the span, in chunks."""

    def joined(rows: Sequence[Row]) -> PackedFixes:
        hours, counts, parts = zip(*rows, strict=True)
        return PackedFixes(hours, counts, b"".join(parts))

    which = {"user": user_key, "first": start_ms // HOUR_MS, "last": end_ms // HOUR_MS}
    rows: list[Row] = []
    size, wanted = 0, FIXES_IN_FIRST_CHUNK
    with connection.execute(_HOURS, which, execution_options={"yield_per": 200}) as result:
        for row in chain.from_iterable(result.partitions()):
            rows.append(row)
            size += row[1]
            if size >= wanted:
                yield joined(rows)
                rows, size, wanted = [], 0, min(4 * wanted, FIXES_PER_CHUNK)
    if rows:
        yield joined(rows)


def around(
    connection: Connection, user_key: int, spans_ms: Sequence[tuple[int, int]]
) -> tuple[np.ndarray, np.ndarray]:
    """All fixes of the hours that touch these spans, in time order, with their origins."""
    hour, mine = fix_blocks.c.hour, fix_blocks.c.user_key == user_key
    ends = (select(end(hour)).where(mine).scalar_subquery() for end in (func.min, func.max))
    first, last = connection.execute(select(*ends)).one()
    hours = {
        each
        for start_ms, end_ms in (spans_ms if first is not None else ())
        for each in range(max(start_ms // HOUR_MS, first), min(end_ms // HOUR_MS, last) + 1)
    }
    query = select(*fix_blocks.c["hour", "fixes", "packed"]).where(mine).order_by(hour)
    rows = where_in(connection, query, hour, sorted(hours))
    found, counts, parts = zip(*rows, strict=True) if rows else ((0,), (0,), (b"",))
    return unpacked(PackedFixes(found, counts, b"".join(parts)), [])


def by_device(connection: Connection, user_key: int, start_ms: int) -> Iterator[Chunk]:
    """As `packed`, with what tells each device's fixes from the others'."""
    origins = Origins(connection, user_key).by_device()
    return ((chunk, origins) for chunk in packed(connection, user_key, start_ms))


def devices_of(connection: Connection, user_key: int) -> dict[int, str]:
    query = select(devices.c.key, devices.c.name).where(devices.c.user_key == user_key)
    return {row[0]: row[1] for row in connection.execute(query.order_by(devices.c.key))}


def tracked_hours(
    connection: Connection,
    user_key: int,
    span_s: tuple[int, int] = pending.ALL_TIME_S,
    ends: int | None = None,
) -> np.ndarray:
    """A row of (time_s, offset_s) for each hour of the span in which the user has any fix.

    With `ends`, only so many of the first and of the last, which may overlap.
    """
    hour = fix_blocks.c.hour
    query = select(hour, fix_blocks.c.offset_s).where(fix_blocks.c.user_key == user_key)
    query = query.where(hour.between(span_s[0] // HOUR_S, span_s[1] // HOUR_S))
    parts = [query.order_by(by).limit(ends) for by in (hour, hour.desc())] if ends else [query]
    hours = np.vstack([as_array(connection, part) for part in parts])
    hours[:, 0] *= HOUR_S
    return hours


def device_key(connection: Connection, user_key: int, name: str) -> int:
    while not (found := _DEVICE.rows(connection, [name], user=user_key)):
        make_room_for_devices(connection, user_key, [name])
        insert_new(connection, devices, ["user_key", "name"], [(user_key, name)])
    return int(found[0][0])


def make_room_for_devices(connection: Connection, user_key: int, names: Collection[str]) -> None:
    """Raises unless the user can have these too. Fixes with no device's name always fit."""

    def fit() -> bool:
        known = set(devices_of(connection, user_key).values()) - {""}
        return len(known.union(names) - {""}) <= max(MAX_DEVICES, len(known))

    if not any(names) or fit():
        return
    # An import that was undone leaves its devices behind, with nothing in them.
    claims = Origins(connection, user_key).claims.values()
    unused = delete(devices).where(
        devices.c.user_key == user_key,
        devices.c.key.not_in({key for claim in claims for _, key in claim}),
        *(
            ~select(x).where(x.c.device_key == devices.c.key).exists()
            for x in (stays, pending_changes)
        ),
    )
    connection.execute(unused)
    if not fit():
        raise TooManyDevicesError(
            f"A user can have {MAX_DEVICES} devices, and these fixes name more. "
            "A device is a phone or a logger, not a session or a trip.",
            "device",
        )


def _pack(fixes: np.ndarray, origin: int) -> np.ndarray:
    packed = np.empty(len(fixes), PACKED)
    packed["ms"], packed["accuracy_m"] = fixes["time_ms"] % HOUR_MS, fixes["accuracy_m"]
    packed["lat"] = np.round(fixes["lat"] * UNITS_PER_DEGREE)
    packed["lon"] = np.round(fixes["lon"] * UNITS_PER_DEGREE)
    packed["origin"] = origin
    return packed


def _merged(old: np.ndarray, new: np.ndarray, origins: Origins) -> np.ndarray:
    """In order of time and position, each reading once, whatever device each source names."""
    if len(old) and new["ms"][0] // 1000 <= old["ms"][-1] // 1000:
        old, new = old.copy(), new.copy()
        _align_twins(old, new)
    block: np.ndarray = np.concatenate([old, new])
    if (block["ms"][1:] > block["ms"][:-1]).all():
        return block
    block = block[np.lexsort((block["lon"], block["lat"], block["ms"]))]
    readings = block[["ms", "lat", "lon"]]
    is_first = np.append(True, readings[1:] != readings[:-1])
    firsts, merged = np.flatnonzero(is_first), block[is_first]
    merged["accuracy_m"] = np.fmin.reduceat(block["accuracy_m"], firsts)
    # A reading is in the old block at most once, and all new ones have one origin.
    ends = (ufunc.reduceat(block["origin"], firsts) for ufunc in (np.minimum, np.maximum))
    pairs, which = np.unique(np.column_stack(list(ends)), axis=0, return_inverse=True)
    merged["origin"] = np.array([origins.union(*pair) for pair in pairs.tolist()])[which]
    return np.asarray(merged)


def _align_twins(old: np.ndarray, new: np.ndarray) -> None:
    """A tracker sends whole seconds and rounded degrees where its own file has more digits."""
    for ms in new["ms"], new["ms"] // 1000 * 1000:
        rows = np.minimum(np.searchsorted(old["ms"], ms), len(old) - 1)
        twins = old[rows]
        is_twin = (twins["ms"] // 1000 == new["ms"] // 1000) & (
            (twins["ms"] == new["ms"]) | (twins["ms"] % 1000 == 0) | (new["ms"] % 1000 == 0)
        )
        for axis in "lat", "lon":
            is_twin &= np.abs(twins[axis].astype(np.int64) - new[axis]) <= TWIN_UNITS
        # A reading that the other side holds exactly has no other twin.
        for side, other in (twins, new), (new, old):
            is_twin &= ~np.isin(_readings(side), _readings(other))
        for field in "ms", "lat", "lon":
            agreed = np.maximum(twins[field], new[field])[is_twin]
            old[field][rows[is_twin]] = new[field][is_twin] = agreed


def _readings(block: np.ndarray) -> np.ndarray:
    return np.asarray(
        block["ms"].astype(np.int64) << 32 | block["lat"].view("<u4") ^ block["lon"].view("<u4")
    )


def _changed_tracks(old: np.ndarray, block: np.ndarray, origins: Origins) -> Iterator[int]:
    for key in {key for n in np.unique(block["origin"]).tolist() for _, key in origins.claims[n]}:
        before, after = (x[np.isin(x["origin"], origins.of_device(key))] for x in (old, block))
        before["origin"] = after["origin"] = 0
        if before.tobytes() != after.tobytes():
            yield key
