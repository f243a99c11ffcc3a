"""Notification settings, push subscriptions, what has been announced, and the server's keys."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from nextstop.store.bulk import insert_new
from nextstop.store.schema import announcements, server_keys, users
from nextstop.store.schema import notification_settings as settings
from nextstop.store.schema import push_subscriptions as subscriptions


class Preferences(NamedTuple):
    enabled: bool = False
    quiet_from: str = "22:00"
    quiet_until: str = "07:00"
    daily_cap: int = 3


class Subscription(NamedTuple):
    endpoint: str
    p256dh: bytes
    auth: bytes


class Recipient(NamedTuple):
    key: int
    user: str
    revision: int  # of their data
    subscriptions: int
    preferences: Preferences


_COUNT = select(func.count()).where(subscriptions.c.user_key == users.c.key).scalar_subquery()
_RECIPIENTS = select(
    users.c.key, users.c.id, users.c.revision, _COUNT, *settings.c[Preferences._fields]
).select_from(users.outerjoin(settings))


def recipients(connection: Connection, user: str | None = None) -> list[Recipient]:
    """Everyone who has opted in, or that one user whether they have or not."""
    query = _RECIPIENTS.where(settings.c.enabled if user is None else users.c.id == user)
    return [
        Recipient._make([*row[:4], Preferences() if row.enabled is None else Preferences(*row[4:])])
        for row in connection.execute(query)
    ]


def set_preferences(connection: Connection, user_key: int, preferences: Preferences) -> None:
    connection.execute(delete(settings).where(settings.c.user_key == user_key))
    connection.execute(insert(settings).values(user_key=user_key, **preferences._asdict()))


def subscriptions_of(connection: Connection, user_key: int) -> list[Subscription]:
    query = select(*subscriptions.c[Subscription._fields]).order_by(subscriptions.c.key)
    rows = connection.execute(query.where(subscriptions.c.user_key == user_key))
    return list(map(Subscription._make, rows))


def subscribe(connection: Connection, user_key: int, subscription: Subscription, most: int) -> None:
    """Takes the endpoint from whoever had it, and keeps only the user's `most` newest."""
    same = subscriptions.c.endpoint == subscription.endpoint
    connection.execute(delete(subscriptions).where(same))
    connection.execute(insert(subscriptions).values(user_key=user_key, **subscription._asdict()))
    for old in subscriptions_of(connection, user_key)[:-most]:
        unsubscribe(connection, user_key, old.endpoint)


def unsubscribe(connection: Connection, user_key: int, endpoint: str) -> None:
    theirs = delete(subscriptions).where(subscriptions.c.user_key == user_key)
    connection.execute(theirs.where(subscriptions.c.endpoint == endpoint))


def announced(connection: Connection, user_key: int) -> list[tuple[str, int, int]]:
    """The area, the time of arrival and the time of the claim, for each recent one."""
    query = select(*announcements.c["area_id", "arrival_s", "claimed_s"])
    rows = connection.execute(query.where(announcements.c.user_key == user_key))
    return [(area_id, arrival_s, claimed_s) for area_id, arrival_s, claimed_s in rows]


def announce(
    connection: Connection, user_key: int, area_id: str, arrival_s: int, now_s: int
) -> None:
    connection.execute(insert(announcements).values((user_key, area_id, arrival_s, now_s)))


def forget_announcements(connection: Connection, before_s: int) -> None:
    connection.execute(delete(announcements).where(announcements.c.claimed_s < before_s))


def server_key(connection: Connection, name: str) -> bytes | None:
    query = select(server_keys.c.secret).where(server_keys.c.name == name)
    secret: bytes | None = connection.scalar(query)
    return secret


def offer_server_key(connection: Connection, name: str, secret: bytes) -> None:
    """The first to be offered stays."""
    insert_new(connection, server_keys, ["name", "secret"], [(name, secret)])
