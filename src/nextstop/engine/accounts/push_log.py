"""The record of pushes: the claim that lets each go only once, and the link that answers it."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime, time
from typing import NamedTuple

from nextstop.core.errors import NotFoundError
from nextstop.core.local_time import DAY_S
from nextstop.core.records.accounts import PushAnswer
from nextstop.store.accounts import notifications, pushes
from nextstop.store.accounts.notifications import Recipient
from nextstop.store.accounts.pushes import StoredPush
from nextstop.store.places import places
from nextstop.store.sql import preconditions
from nextstop.store.sql.database import Connection, Database

__all__ = ["Link", "PushLog", "StoredPush", "is_at_cap", "new_code"]

LINK_LASTS_S = 7 * DAY_S
REMEMBERED_S = 120 * DAY_S


class Link(NamedTuple):
    user: str
    push: StoredPush
    place_id: str | None  # today's, or None if the place is gone


def new_code() -> str:
    """It is random, and so says nothing of the user or the place."""
    return secrets.token_urlsafe(24)


class PushLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sent_to(self, recipient: Recipient, now_s: float) -> list[StoredPush]:
        """Oldest first."""
        with self._database.single_read() as connection:
            found = pushes.of_user(connection, recipient.key)
        return [x for x in found if x.claimed_s >= now_s - REMEMBERED_S]

    def claim(
        self,
        recipient: Recipient,
        push: StoredPush,
        code: str | None,
        known: Sequence[StoredPush],
        now: datetime,
    ) -> StoredPush | None:
        """The push with its key, for just one caller in any process, and within the daily cap.

        It was chosen in view of the `known` pushes, and so is refused if there is another.
        `now` is by the user's own clock, which says when their day began.
        """
        user, now_s = recipient.user, int(now.timestamp())
        with self._database.write() as connection:
            found = notifications.recipients(connection, user)
            if not found or found[0].key != recipient.key or not found[0].preferences.enabled:
                return None
            pushes.expire(connection, now_s - LINK_LASTS_S, now_s - REMEMBERED_S)
            sent = pushes.of_user(connection, recipient.key)
            if {x.key for x in sent} - {x.key for x in known} or is_at_cap(found[0], sent, now):
                return None
            if push.place_id:
                stored = places.usable(connection, [push.place_id], user, False).get(push.place_id)
                push = push._replace(place_key=stored.key if stored else None)
            link_hash = _hashed(code) if code else None
            return push._replace(key=pushes.add(connection, recipient.key, push, link_hash))

    def note_delivery(self, push: StoredPush) -> None:
        """On a channel that shows opens. Only then can it be said to have gone unopened."""
        with self._database.write() as connection:
            pushes.change(connection, push.key, shows_opens=True)

    def link(self, code: str, now_s: float) -> Link:
        with self._database.read() as connection:
            user, push = _linked(connection, code, now_s)
            return Link(user, push, _place_today(connection, user, push))

    def while_link_works(self, code: str, now_s: float) -> AbstractContextManager[None]:
        """So an answer that is in flight when its user is erased does not bring them back."""

        def check(connection: Connection) -> None:
            _linked(connection, code, now_s)

        return preconditions.required(check)

    def note_opened(self, push: StoredPush, now_s: float, answer: PushAnswer | None) -> None:
        with self._database.write() as connection:
            answered = {"answer": answer} if answer else {}
            pushes.change(connection, push.key, opened_s=int(now_s), **answered)


def is_at_cap(recipient: Recipient, sent: Sequence[StoredPush], now: datetime) -> bool:
    midnight_s = datetime.combine(now.date(), time(), now.tzinfo).timestamp()
    return sum(x.claimed_s >= midnight_s for x in sent) >= recipient.preferences.daily_cap


def _linked(connection: Connection, code: str, now_s: float) -> tuple[str, StoredPush]:
    found = pushes.with_link(connection, _hashed(code))
    if found is None or now_s >= found[1].claimed_s + LINK_LASTS_S:
        raise NotFoundError("This link is unknown or has expired.", "code")
    return found


def _place_today(connection: Connection, user: str, push: StoredPush) -> str | None:
    """An id may have passed to another place, and a place to another row, as in a merge."""
    if stored := places.with_keys(connection, [push.place_key or 0]).get(push.place_key or 0):
        return stored.place.id
    stored = places.usable(connection, [push.place_id or ""], user, False).get(push.place_id or "")
    return stored.place.id if stored and stored.place.name == push.place_name else None


def _hashed(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
