"""The one way by which events and feedback enter the store: singly, in batches and in tables."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from numbers import Real
from typing import Any, NamedTuple

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.events import EVENT_KINDS, KINDS
from nextstop.core.limits import MAX_FEEDBACK
from nextstop.core.records.guide import FeedbackKind
from nextstop.core.records.history import Stored
from nextstop.engine.context import EngineContext
from nextstop.engine.dispatch import performs
from nextstop.engine.guide import feedback, request_ids
from nextstop.engine.history.evidence import IN_A_DELETED_SPAN, Counts
from nextstop.engine.services import Context
from nextstop.formats.batch import Event, ExportedEvent
from nextstop.operations.arguments import MAX_BATCH
from nextstop.operations.caller import Caller
from nextstop.operations.events import EventOperations
from nextstop.operations.guide import GuideOperations
from nextstop.operations.table import Request
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.guide import events
from nextstop.store.guide.events import StoredEvent
from nextstop.store.guide.feedback import NewFeedback
from nextstop.store.history import edits
from nextstop.store.places import places
from nextstop.store.sql.database import Connection

EVENTS_PER_TRANSACTION = 2500
UNKNOWN_PLACE = "the place of an event is unknown, or not one that its user may see"
_FIELDS = frozenset(("user", "place_id", "kind", "value", "time", "client_id", "request_id"))
_CODES = {kind: code for code, kind in enumerate(KINDS)}


class Placed(NamedTuple):
    user_key: int
    place_key: int
    event: Event


@performs(GuideOperations.add_feedback)
def add_feedback(context: Context, caller: Caller, request: Request) -> None:
    event = _checked(context, request.user, vars(request))
    with context.database.write() as connection:
        place_key = feedback.key_for(connection, event.user, event.place_id)
        user_key = users.ensure(connection, [event.user])[event.user]
        counts = store(connection, [Placed(user_key, place_key, event)], sources.DIRECT)
        if counts.skipped[feedback.TOO_MANY]:
            raise InputError(
                f"A user can keep {MAX_FEEDBACK:,} items of feedback. Take some back first."
            )


@performs(EventOperations.add_events)
@performs(EventOperations.add_events_of_many)
def add_events(context: Context, caller: Caller, request: Request) -> Stored:
    """A `StoreError` may leave some stored. An error's field starts with the item's index."""
    checked, counts = _all_checked(context, vars(request).get("user"), request.events), Counts()
    for start in range(0, len(checked), EVENTS_PER_TRANSACTION):
        if start:
            context.database.let_others_write()
        with context.database.write() as connection:
            some = checked[start : start + EVENTS_PER_TRANSACTION]
            found = [x for x in zip(some, place_keys(connection, some), strict=True) if x[1]]
            keys = users.ensure(connection, list(dict.fromkeys(x.user for x, _ in found)))
            placed = [Placed(keys[x.user], key, x) for x, key in found]
            counts.include(store(connection, placed, sources.DIRECT))
    return Stored(counts.added, counts.duplicate, len(checked) - counts.added - counts.duplicate)


def with_origins(context: EngineContext, offered: Sequence[Event]) -> list[Event]:
    """A log's `request_id` may be another system's, so one that is not ours is only dropped."""

    def checked(event: Event) -> Event:
        try:
            return event._replace(
                cited=request_ids.cited(context.list_key, event.user, event.cited)
            )
        except InputError:
            return event._replace(cited=None)

    return [x if x.cited is None else checked(x) for x in offered]


def place_keys(connection: Connection, offered: Sequence[Event]) -> list[int]:
    """It is 0 where the user may not see the place, as where there is none."""
    public = places.public_keys(connection, list({x.place_id for x in offered}))
    others, keys = defaultdict(set), dict[tuple[str, str], int]()
    for each in (x for x in offered if x.place_id not in public):
        others[each.user].add(each.place_id)
    for user, ids in others.items():
        found = places.usable(connection, list(ids), user, sees_private=False)
        keys |= {(user, place_id): stored.key for place_id, stored in found.items()}
    return [public.get(x.place_id) or keys.get((x.user, x.place_id), 0) for x in offered]


def store(connection: Connection, placed: Sequence[Placed], source: str) -> Counts:
    """A like, or the like of it, leaves an event too if it has an id or cites a list."""
    now_s, counts, plain, receipts, opinions = int(time.time()), Counts(), [], [], []
    deleted = edits.deleted_spans_of(connection, list({x.user_key for x in placed}))
    for user_key, place_key, (_, place_id, kind, given_s, value, client_id, cited) in placed:
        time_s = min(given_s or now_s, now_s)
        its_id = client_id or f"{kind} {given_s or now_s} {place_id}"
        row = StoredEvent(user_key, place_key, _CODES[kind], time_s, its_id, cited)
        if kind not in EVENT_KINDS:
            said = NewFeedback(user_key, place_key, kind, given_s and time_s, value)
            opinions.append((said, client_id and row))
            receipts += [row] if client_id or cited else []
        elif kind != "booking" and any(a <= time_s < b for a, b in deleted.get(user_key, ())):
            counts.skipped[IN_A_DELETED_SPAN] += 1
        else:
            plain.append(row)
    added = events.add(connection, plain, source)
    counts.include(Counts(added, len(plain) - added))
    if opinions:
        # A retry must not undo what the user has said since. A second file is one more source.
        is_direct, fresh = source == sources.DIRECT, []
        known = events.known_ids(connection, receipts if is_direct else [])
        for said, receipt in opinions:
            if not receipt or (said.user_key, receipt.id) not in known:
                fresh.append(said)
                known.update([(said.user_key, receipt.id)] if receipt else [])
        counts.include(feedback.say_all(connection, fresh, source))
        counts.duplicate += len(opinions) - len(fresh)
        events.add(connection, receipts, source)
    return counts


def restore(
    connection: Connection, user_key: int, offered: Sequence[ExportedEvent], source: str
) -> Counts:
    """At places that are described, and that the store may lack."""
    keys = feedback.anchored(connection, user_key, {x.place for x in offered})
    counts = store(connection, [Placed(user_key, keys[x.place], x.event) for x in offered], source)
    feedback.settle_anchors(connection, user_key, keys.values())
    return counts


def expire(context: Context) -> None:
    while True:
        with context.database.read() as connection:
            if not events.any_expired(connection):
                return
        with context.database.write() as connection:
            events.expire(connection)
        context.database.let_others_write()


def _all_checked(context: Context, user: str | None, given: Any) -> list[Event]:
    if isinstance(given, str | Mapping) or len(given := list(given)) > MAX_BATCH:
        raise InputError(f"events must be a list of at most {MAX_BATCH:,} mappings.", "events")
    found, fields = [], _FIELDS - ({"user"} if user else set())
    for index, each in enumerate(given):
        try:
            if not isinstance(each, Mapping) or not each.keys() <= fields:
                raise InputError(f"An event's fields are {', '.join(sorted(fields))}.", "events")
            found.append(
                _checked(context, user or checks.identifier("user", each.get("user")), each)
            )
        except InputError as error:
            field = f"{index}.{error.field}"
            raise type(error)(f"{field}: {error}", field) from None
    return found


def _checked(context: Context, user: str, given: Mapping[str, Any]) -> Event:
    kind: FeedbackKind = feedback.checked_kind(given.get("kind"))
    value, when, client_id, request_id = map(
        given.get, ("value", "time", "client_id", "request_id")
    )
    if kind != "rating" and value is not None:
        raise InputError("Only a rating takes a value.", "value")
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if kind == "rating" and not (is_number and 1 <= given["value"] <= 5):
        raise InputError("A rating needs a value from 1 to 5.", "value")
    if isinstance(when, datetime) and when.utcoffset() is None:
        when = context.days.local_moment(user, "time", when, None)
    return Event(
        user,
        checks.identifier("place_id", given.get("place_id")),
        kind,
        0 if when is None else checks.moment_s("time", when),
        value and float(value),
        None if client_id is None else checks.identifier("client_id", client_id),
        None if request_id is None else request_ids.cited(context.list_key, user, request_id),
    )
