"""Notification settings, push subscriptions, and the server's keys."""

import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, or_, select, update

from nextstop.store.accounts import pushes
from nextstop.store.schema import (
    notification_settings as settings,
    push_subscriptions as subscriptions,
    server_keys,
    users,
)
from nextstop.store.sql.bulk import insert_new


class Preferences(NamedTuple):
    enabled: bool = False
    quiet_from: str = "22:00"
    quiet_until: str = "07:00"
    daily_cap: int = 3
    time_to_leave: bool = False
    every_arrival: bool = False


class Subscription(NamedTuple):
    endpoint: str
    p256dh: bytes
    auth: bytes


class SubscriptionState(NamedTuple):
    endpoint: str
    token_id: str | None
    problem: str | None


class Recipient(NamedTuple):
    key: int
    user: str
    revision: int  # of their data
    subscriptions: int
    preferences: Preferences
    topic_changes: int = 0


def recipients(connection: Connection, user: str | None = None) -> list[Recipient]:
    """Everyone who has opted in, or that one user whether they have or not."""
    count = select(func.count()).where(subscriptions.c.user_key == users.c.key, _unexpired())
    query = (
        select(users.c.key, users.c.id, users.c.revision, count.scalar_subquery())
        .add_columns(settings.c.topic_changes, *settings.c[Preferences._fields])
        .select_from(users.outerjoin(settings))
        .where(settings.c.enabled if user is None else users.c.id == user)
    )
    return [
        Recipient._make(
            [*row[:4], Preferences() if row.enabled is None else Preferences(*row[5:]), row[4] or 0]
        )
        for row in connection.execute(query)
    ]


def set_preferences(connection: Connection, user_key: int, preferences: Preferences) -> None:
    theirs = update(settings).where(settings.c.user_key == user_key)
    if not connection.execute(theirs.values(preferences._asdict())).rowcount:
        connection.execute(insert(settings).values(user_key=user_key, **preferences._asdict()))


def change_topic(connection: Connection, user_key: int) -> None:
    """Whoever knew the old one may have read the links, so those end too."""
    pushes.end_links(connection, user_key)
    theirs = update(settings).where(settings.c.user_key == user_key)
    if not connection.execute(theirs.values(topic_changes=settings.c.topic_changes + 1)).rowcount:
        first = {"user_key": user_key, "topic_changes": 1, **Preferences()._asdict()}
        connection.execute(insert(settings).values(first))


def subscriptions_of(connection: Connection, user_key: int) -> list[Subscription]:
    query = select(*subscriptions.c[Subscription._fields]).order_by(subscriptions.c.key)
    rows = connection.execute(query.where(subscriptions.c.user_key == user_key, _unexpired()))
    return list(map(Subscription._make, rows))


def subscription_states(connection: Connection, user: str) -> list[SubscriptionState]:
    query = select(*subscriptions.c[SubscriptionState._fields]).join_from(subscriptions, users)
    query = query.where(users.c.id == user, _unexpired()).order_by(subscriptions.c.key)
    return list(map(SubscriptionState._make, connection.execute(query)))


def subscribe(
    connection: Connection,
    user_key: int,
    subscription: Subscription,
    most: int,
    token_id: str | None,
    expires_s: int | None,
) -> None:
    """Takes the endpoint from whoever had it, and keeps only the user's `most` newest."""
    same = subscriptions.c.endpoint == subscription.endpoint
    connection.execute(delete(subscriptions).where(same | ~_unexpired()))
    owner = {"user_key": user_key, "token_id": token_id, "expires_s": expires_s}
    connection.execute(insert(subscriptions).values(**owner, **subscription._asdict()))
    for old in subscriptions_of(connection, user_key)[:-most]:
        unsubscribe(connection, user_key, old.endpoint)


def note_problem(connection: Connection, user_key: int, endpoint: str, problem: str | None) -> None:
    theirs = update(subscriptions).where(subscriptions.c.user_key == user_key)
    connection.execute(theirs.where(subscriptions.c.endpoint == endpoint).values(problem=problem))


def unsubscribe_unclaimed(connection: Connection, user_key: int) -> None:
    """Those whose token is not known."""
    theirs = delete(subscriptions).where(subscriptions.c.user_key == user_key)
    connection.execute(theirs.where(subscriptions.c.token_id.is_(None)))


def unsubscribe_all_but(connection: Connection, user_key: int, token_id: str | None) -> None:
    theirs = delete(subscriptions).where(subscriptions.c.user_key == user_key)
    others = subscriptions.c.token_id.is_distinct_from(token_id)
    connection.execute(theirs if token_id is None else theirs.where(others))


def unsubscribe(connection: Connection, user_key: int, endpoint: str) -> None:
    theirs = delete(subscriptions).where(subscriptions.c.user_key == user_key)
    connection.execute(theirs.where(subscriptions.c.endpoint == endpoint))


def server_key(connection: Connection, name: str) -> bytes | None:
    query = select(server_keys.c.secret).where(server_keys.c.name == name)
    secret: bytes | None = connection.scalar(query)
    return secret


def offer_server_key(connection: Connection, name: str, secret: bytes) -> None:
    """The first to be offered stays."""
    insert_new(connection, server_keys, ["name", "secret"], [(name, secret)])


def _unexpired() -> ColumnElement[bool]:
    return or_(subscriptions.c.expires_s.is_(None), subscriptions.c.expires_s > int(time.time()))
