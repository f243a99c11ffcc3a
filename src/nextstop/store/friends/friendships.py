"""Who has added whom. Two users are friends while each has a row that names the other.

A row names the other user by id and not by key, so storing one tells nothing of who exists.
"""

import hmac
import json
import secrets
from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    delete,
    func,
    select,
    update,
)

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_FRIENDS
from nextstop.store import sources
from nextstop.store.accounts import notifications
from nextstop.store.schema import ended_pairs, friendships, invitations, users
from nextstop.store.sql.bulk import as_array, insert_new, where_in
from nextstop.store.sql.database import revision

Side = tuple[int, str]  # a user's key, and the id of someone whom they have added

_friend, _back = users.alias("friend"), friendships.alias("back")
_MUTUAL = (
    select(users.c.key, _friend.c.key)
    .join_from(users, friendships)
    .join(_friend, _friend.c.id == friendships.c.friend_id)
    .join(_back, (_back.c.user_key == _friend.c.key) & (_back.c.friend_id == users.c.id))
    .where(~friendships.c.is_ended, ~_back.c.is_ended)
)
_IS_SIDE = friendships.c.user_key == bindparam("key"), friendships.c.friend_id == bindparam("id")


def added_by(connection: Connection, user_key: int) -> list[str]:
    """Friends, and those who have yet to add the user in turn."""
    own = friendships.c.user_key == user_key, ~friendships.c.is_ended
    return sorted(friend for _, friend in _sides(connection, *own))


def friends_of(connection: Connection, user_key: int) -> set[str]:
    query = _MUTUAL.with_only_columns(_friend.c.id).where(users.c.key == user_key)
    return set(connection.scalars(query))


def changed_since(connection: Connection, after: int) -> dict[int, list[int]]:
    """The keys of all friends, for each user whose friends may have changed after that revision."""
    is_changed = users.c.friends_changed > after
    found: dict[int, list[int]] = {
        key: [] for key in connection.scalars(select(users.c.key).where(is_changed))
    }
    for user_key, friend_key in as_array(connection, _MUTUAL.where(is_changed)).tolist():
        found[user_key].append(friend_key)
    return found


def ended_by(connection: Connection, user_key: int) -> list[str]:
    own = friendships.c.user_key == user_key, friendships.c.is_ended
    return sorted(friend for _, friend in _sides(connection, *own))


def ended(connection: Connection, sides: Collection[Side]) -> set[Side]:
    """Those of the sides that their user has ended."""
    keys = list({key for key, _ in sides})
    query = select(friendships.c.user_key, friendships.c.friend_id).where(friendships.c.is_ended)
    found = {(x[0], x[1]) for x in where_in(connection, query, friendships.c.user_key, keys)}
    rows = where_in(connection, select(ended_pairs), ended_pairs.c.user_key, keys)
    if hashed := {digest: key for key, digest in rows}:
        secret, theirs = _secret(connection), set(hashed.values())
        found |= {x for x in sides if x[0] in theirs and _digest(secret, x) in hashed}
    return found.intersection(sides)


def within_limit(connection: Connection, pairs: Sequence[frozenset[Side]]) -> list[frozenset[Side]]:
    """Those that are stored already, or for which both users have room, first come first."""
    keys = list({key for sides in pairs for key, _ in sides})
    query = select(friendships.c.user_key, friendships.c.friend_id)
    stored = {(x[0], x[1]) for x in where_in(connection, query, friendships.c.user_key, keys)}
    counts, fitting = Counter(key for key, _ in stored), []
    for sides in pairs:
        if all(counts[key] < MAX_FRIENDS for key, _ in sides - stored):
            counts.update(key for key, _ in sides - stored)
            stored |= sides
            fitting.append(sides)
    return fitting


def add(connection: Connection, sides: Sequence[Side], source: str) -> set[Side]:
    """Returns the new ones. An ended one stays so, or an old file could bring back a friend."""
    keys, wanted = list({key for key, _ in sides}), set(sides) - ended(connection, sides)
    query = select(*friendships.c["user_key", "friend_id", "is_ended"])
    rows = where_in(connection, query, friendships.c.user_key, keys)
    stored = {(key, friend): is_ended for key, friend, is_ended in rows}
    new, kept = wanted - stored.keys(), [side for side in wanted if stored.get(side) is False]
    if again := [{"key": key, "id": friend} for key, friend in kept]:
        lacking = update(friendships).where(*_IS_SIDE, sources.lacks(friendships, source))
        connection.execute(lacking.values(sources=sources.with_source(friendships, source)), again)
    values = [(*side, False, sources.text_of([source])) for side in sorted(new)]
    insert_new(connection, friendships, friendships.c.keys(), values)
    too_many = select(friendships.c.user_key).group_by(friendships.c.user_key)
    too_many = too_many.having(func.count() > MAX_FRIENDS)
    if where_in(connection, too_many, friendships.c.user_key, keys):
        raise InputError(f"A user can have {MAX_FRIENDS:,} friends, former ones included.")
    _changed(connection, new)
    return new


def add_by_hand(connection: Connection, side: Side) -> None:
    """The user's own word, which alone takes back their ending of a friendship."""
    connection.execute(delete(friendships).where(_is(side), friendships.c.is_ended))
    if ended(connection, [side]):
        digest = _digest(_secret(connection), side)
        connection.execute(delete(ended_pairs).where(ended_pairs.c.digest == digest))
    add(connection, [side], sources.DIRECT)


def end(connection: Connection, side: Side) -> None:
    ending = {"is_ended": True, "sources": sources.text_of([sources.DIRECT])}
    connection.execute(update(friendships).where(_is(side)).values(ending))
    _changed(connection, [side])


def end_as_exported(connection: Connection, side: Side, source: str) -> None:
    """An ending from another store. It gives way only to the user's own word here."""
    text = connection.scalar(select(friendships.c.sources).where(_is(side)))
    if text is None:
        row = *side, True, sources.text_of([source])
        insert_new(connection, friendships, friendships.c.keys(), [row])
    elif ended(connection, [side]):
        both = sources.text_of([*sources.listed(text), source])
        connection.execute(update(friendships).where(_is(side)).values(sources=both))
    elif sources.DIRECT not in sources.listed(text):
        end(connection, side)


def remove(connection: Connection, side: Side) -> None:
    connection.execute(delete(friendships).where(_is(side), ~friendships.c.is_ended))
    _changed(connection, [side])


def remove_source(connection: Connection, user_key: int, source: str) -> int:
    own = friendships.c.user_key == user_key
    _changed(connection, brought := _sides(connection, own, sources.has(friendships, source)))
    return sources.remove(connection, friendships, source, own) if brought else 0


def erase(connection: Connection, user_key: int, user: str) -> None:
    """Both the user's rows and those that name them. Someone else's ending lasts, as a hash."""
    if endings := _sides(connection, friendships.c.friend_id == user, friendships.c.is_ended):
        rows = [(side[0], _digest(_secret(connection), side)) for side in endings]
        insert_new(connection, ended_pairs, ended_pairs.c.keys(), rows)
    _changed(connection, _sides(connection, friendships.c.user_key == user_key))
    for table in friendships, invitations:
        connection.execute(
            delete(table).where((table.c.user_key == user_key) | (table.c.friend_id == user))
        )


def _is(side: Side) -> ColumnElement[bool]:
    return (friendships.c.user_key == side[0]) & (friendships.c.friend_id == side[1])


def _secret(connection: Connection) -> bytes:
    notifications.offer_server_key(connection, "friendships", secrets.token_bytes(32))
    return notifications.server_key(connection, "friendships") or b""


def _digest(secret: bytes, side: Side) -> str:
    return hmac.digest(secret, json.dumps(side).encode(), "sha256").hex()[:32]


def _sides(connection: Connection, *where: ColumnElement[bool]) -> list[Side]:
    query: Select = select(friendships.c.user_key, friendships.c.friend_id).where(*where)
    return [(key, friend) for key, friend in connection.execute(query)]


def _changed(connection: Connection, sides: Collection[Side]) -> None:
    """Tell readers to look at both users' friends again."""
    keys, ids = {key for key, _ in sides}, list({friend for _, friend in sides})
    keys.update(row[0] for row in where_in(connection, select(users.c.key), users.c.id, ids))
    if keys:
        change = update(users).where(users.c.key == bindparam("user"))
        change = change.values(friends_changed=revision(connection))
        connection.execute(change, [{"user": key} for key in keys])
