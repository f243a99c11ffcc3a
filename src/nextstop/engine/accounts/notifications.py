"""Who wants pushes, at what times, and on which devices."""

import hashlib
import secrets
from datetime import UTC, datetime, time, timedelta
from typing import Any
from urllib.parse import urlsplit

from nextstop.core import checks
from nextstop.core.errors import NotFoundError
from nextstop.core.records.accounts import Subscribed, Token
from nextstop.engine.accounts.access import still_valid
from nextstop.store.accounts import notifications as stored, pushes, tokens, users
from nextstop.store.accounts.notifications import Preferences, Recipient, Subscription
from nextstop.store.sql.database import Database

__all__ = [
    "Notifications",
    "Preferences",
    "Recipient",
    "Subscribed",
    "Subscription",
    "id_of",
    "quiet_ends",
]

MAX_SUBSCRIPTIONS = 10  # for one user


class Notifications:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._keys: dict[str, bytes] = {}

    def opted_in(self) -> list[Recipient]:
        with self._database.single_read() as connection:
            return stored.recipients(connection)

    def recipient(self, user: str) -> Recipient | None:
        """None if there is no such user."""
        with self._database.single_read() as connection:
            return next(iter(stored.recipients(connection, user)), None)

    def change_preferences(self, user: str, **changes: Any) -> None:
        """The others stay as they are, whichever device set them last."""
        with self._database.write() as connection:
            key = users.ensure(connection, [checks.identifier("user", user)])[user]
            (found,) = stored.recipients(connection, user)
            stored.set_preferences(connection, key, found.preferences._replace(**changes))
            if changes.get("enabled") and not found.preferences.enabled:
                pushes.excuse_unopened(connection, key)

    def subscriptions(self, recipient: Recipient) -> list[Subscription]:
        with self._database.single_read() as connection:
            return stored.subscriptions_of(connection, recipient.key)

    def subscribed(self, user: str) -> list[Subscribed]:
        with self._database.single_read() as connection:
            return [
                Subscribed(id_of(endpoint), urlsplit(endpoint).hostname or "", token_id, problem)
                for endpoint, token_id, problem in stored.subscription_states(connection, user)
            ]

    def subscribe(self, user: str, subscription: Subscription, by: Token | None = None) -> None:
        """It ends with the token `by`.

        At the limit the oldest goes, since browsers drop subscriptions without saying so.
        """
        with self._database.write() as connection:
            expires_s = still_valid(connection, by).expires_s if by else None
            key = users.ensure(connection, [checks.identifier("user", user)])[user]
            token_id = by.id if by else None
            stored.subscribe(connection, key, subscription, MAX_SUBSCRIPTIONS, token_id, expires_s)
            if by and by.kind == "session":
                tokens.note_problem(connection, by.id, None, None)

    def end_subscription(self, user: str, subscription_id: str) -> None:
        with self._database.single_read() as connection:
            endpoints = [one.endpoint for one in stored.subscription_states(connection, user)]
        found = next((one for one in endpoints if id_of(one) == subscription_id), None)
        if found is None:
            raise NotFoundError(f"There is no subscription {subscription_id!r}.", "subscription_id")
        self.unsubscribe(user, found)

    def note_problem(self, recipient: Recipient, endpoint: str, problem: str | None) -> None:
        """Why the latest push did not go, or None if it did. Only a change costs a write."""
        with self._database.single_read() as connection:
            states = stored.subscription_states(connection, recipient.user)
        if any(one.endpoint == endpoint and one.problem != problem for one in states):
            with self._database.write() as connection:
                stored.note_problem(connection, recipient.key, endpoint, problem)

    def note_gone(self, user: str, endpoint: str, problem: str) -> None:
        """Drop a subscription that its service has ended. Its session keeps the reason."""
        with self._database.write() as connection:
            for one in stored.subscription_states(connection, user):
                if one.endpoint == endpoint:
                    stored.unsubscribe(connection, users.key_of(connection, user) or 0, endpoint)
                    token = tokens.with_id(connection, one.token_id or "")
                    if token and token.kind == "session":
                        now_s = int(datetime.now(UTC).timestamp())
                        tokens.note_problem(connection, token.id, problem, now_s)

    def change_topic(self, user: str) -> None:
        with self._database.write() as connection:
            if (key := users.key_of(connection, user)) is None:
                raise NotFoundError(f"There is no user {user!r}.", "user")
            stored.change_topic(connection, key)

    def unsubscribe(self, user: str, endpoint: str) -> None:
        with self._database.write() as connection:
            if (key := users.key_of(connection, user)) is not None:
                stored.unsubscribe(connection, key, endpoint)

    def server_key(self, name: str) -> bytes:
        """32 random bytes, made once and shared by every server on this database."""
        while name not in self._keys:
            with self._database.single_read() as connection:
                secret = stored.server_key(connection, name)
            if secret is not None:
                self._keys[name] = secret
            else:
                with self._database.write() as connection:
                    stored.offer_server_key(connection, name, secrets.token_bytes(32))
        return self._keys[name]


def id_of(endpoint: str) -> str:
    return hashlib.sha256(endpoint.encode()).hexdigest()[:16]


def quiet_ends(preferences: Preferences, now: datetime) -> datetime | None:
    """When the quiet hours end, by the clock of `now`. None outside them."""
    start, end = map(time.fromisoformat, (preferences.quiet_from, preferences.quiet_until))
    clock = now.time()
    quiet = start <= clock < end if start <= end else not end <= clock < start
    if not quiet:
        return None
    day = now.date() + timedelta(days=clock >= end)
    return datetime.combine(day, end.replace(fold=now.fold), now.tzinfo)
