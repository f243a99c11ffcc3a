"""What a user says of places. It shapes nobody's lists but their own, and it outlasts any row."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple, get_args

from nextstop.core.errors import InputError
from nextstop.core.events import EVENT_KINDS
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.limits import MAX_FEEDBACK
from nextstop.core.places.identity import describe_own, is_unnamed
from nextstop.core.records.guide import GOOD_RATING, Feedback, FeedbackKind
from nextstop.core.records.places import Place
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
from nextstop.engine.history.evidence import Counts
from nextstop.engine.places.queries import known_as, require
from nextstop.engine.places.selecting import personal_of
from nextstop.engine.services import Context
from nextstop.formats.batch import ExportedFeedback
from nextstop.operations.caller import Caller
from nextstop.operations.friends import FriendOperations
from nextstop.operations.guide import GuideOperations
from nextstop.operations.table import Request
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.guide import events, feedback
from nextstop.store.guide.feedback import OPINIONS, VERDICTS, NewFeedback, StoredFeedback
from nextstop.store.history import pending
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection

KINDS: tuple[FeedbackKind, ...] = get_args(FeedbackKind)
TOO_MANY = f"the user has {MAX_FEEDBACK:,} items of feedback already"


class Said(NamedTuple):
    feedback: StoredFeedback
    place: StoredPlace  # today's


@performs(GuideOperations.remove_feedback)
def remove_feedback(context: Context, caller: Caller, request: Request) -> None:
    _remove(context, request.user, request.place_id, _kinds(request.kind))


@performs(GuideOperations.feedback)
def list_feedback(context: Context, caller: Caller, request: Request) -> list[Feedback]:
    if request.kind in EVENT_KINDS:
        return _events_by_place(context, request.user, request.kind)
    return [
        Feedback(place, checked_kind(x.kind), datetime.fromtimestamp(x.made_s, UTC), x.value)
        for x, place in reversed(_listed(context, request.user, _kinds(request.kind)))
    ]


@performs(GuideOperations.dismissals)
def dismissals(context: Context, caller: Caller, request: Request) -> list[Place]:
    return [place for _, place in _listed(context, request.user, ["dismiss"])]


@performs(FriendOperations.hide_from_friends)
def hide_from_friends(context: Context, caller: Caller, request: Request) -> None:
    if not request.hidden:
        _remove(context, request.user, request.place_id, ["hide"])
        return
    with context.database.write() as connection:
        place_key = key_for(connection, request.user, request.place_id)
        user_key = users.ensure(connection, [request.user])[request.user]
        say_all(connection, [NewFeedback(user_key, place_key, "hide", 0)], sources.DIRECT)


@performs(FriendOperations.hidden_from_friends)
def hidden_from_friends(context: Context, caller: Caller, request: Request) -> list[Place]:
    return [place for _, place in reversed(_listed(context, request.user, ["hide"]))]


def _kinds(kind: str | None) -> Collection[str]:
    return OPINIONS if kind is None else [checked_kind(kind)]


def _remove(context: Context, user: str, place_id: str, kinds: Collection[str]) -> None:
    with context.database.write() as connection:
        stored = places.usable(connection, [place_id], user, sees_private=True).get(place_id)
        place_key = waiting_key(connection, user, place_id) or (stored and stored.key)
        if place_key and (user_key := users.key_of(connection, user)) is not None:
            keys, said = _said_of(connection, user_key, place_key)
            for kind in set(kinds).intersection(EVENT_KINDS):
                events.remove(connection, user_key, keys, EVENT_KINDS.index(kind))
            feedback.remove(connection, user_key, [x for x in said if x.kind in kinds])
            places.remove_unused(connection, user_key, {x.place_key for x in said} - {place_key})
            if place_key in copies.anchor_ids(connection, user_key):
                places.remove_unused(connection, user_key, [place_key])


def _listed(
    context: Context, user: str, kinds: Collection[str]
) -> list[tuple[StoredFeedback, Place]]:
    mining.mine_due(context, user)
    with context.database.read() as connection:
        user_key = users.key_of(connection, user) or 0
        found = [x for x in said_by(connection, user, user_key) if x.feedback.kind in kinds]
    return list(
        zip(
            (x.feedback for x in found),
            _as_known(context, user, [x.place for x in found]),
            strict=True,
        )
    )


def _events_by_place(context: Context, user: str, kind: FeedbackKind) -> list[Feedback]:
    with context.database.read() as connection:
        user_key = users.key_of(connection, user) or 0
        own = events.of_user(connection, user_key, EVENT_KINDS.index(kind))
        visible = todays_visible(connection, user, user_key, {x.place_key for x in own})
    times_s, stored = defaultdict(list), {x.key: x for x in visible.values()}
    for each in (x for x in reversed(own) if x.place_key in visible):
        times_s[visible[each.place_key].key].append(each.time_s)
    known = _as_known(context, user, [stored[key] for key in times_s])
    return [
        Feedback(place, kind, datetime.fromtimestamp(x[0], UTC), len(x))
        for place, x in zip(known, times_s.values(), strict=True)
    ]


def _as_known(context: Context, user: str, stored: Sequence[StoredPlace]) -> list[Place]:
    with context.database.read() as connection:
        user_key = users.key_of(connection, user) or 0
        earlier = copies.anchor_ids(connection, user_key)
        taken = places.usable(connection, list(earlier.values()), user, sees_private=False)
    # A place that is gone is still known by its id, until another place has that.
    ids = {key: its_id for key, its_id in earlier.items() if its_id not in taken}
    with context.world() as world:
        names, find = personal_of(world, user).names, world.places.ids.find
        return [
            known_as(replace(x.place, id=ids.get(x.key, x.place.id)), names.get(find(x.place.id)))
            for x in stored
        ]


def said_by(
    connection: Connection, user: str, user_key: int, everything: bool = False
) -> list[Said]:
    """Oldest first. A place that has since become private is left out.

    `everything` includes the likes and saves that a dislike stands in front of.
    """
    todays, said = copies.todays(connection, user_key), feedback.of_user(connection, user_key)
    said = said if everything else feedback.in_force(said, todays)
    visible = todays_visible(connection, user, user_key, {x.place_key for x in said})
    return [Said(x, visible[x.place_key]) for x in said if x.place_key in visible]


def todays_visible(
    connection: Connection, user: str, user_key: int, keys: Collection[int]
) -> dict[int, StoredPlace]:
    """Today's place for each, unless the user may no longer see it."""
    todays = copies.todays(connection, user_key)
    stored = places.with_keys(connection, {*keys, *(todays.get(x, x) for x in keys)})
    ids = [x.place.id for x in stored.values() if x.user_key is None]
    visible, found = places.usable(connection, ids, user, sees_private=False), {}
    for key in keys:
        was, now = stored[key], stored[todays.get(key, key)]
        if now.user_key and is_unnamed(now.place) and not is_unnamed(was.place):
            now = was  # the name that it had says more than a bare spot
        if (now.user_key and not now.place.withdrawn) or now.place.id in visible:
            found[key] = now
    return found


def restore(
    connection: Connection, user_key: int, offered: Sequence[ExportedFeedback], source: str
) -> None:
    """From an export. What the user has said of a place here already stands."""
    before, now_s = feedback.of_user(connection, user_key), int(time.time())
    room = MAX_FEEDBACK - feedback.count_opinions(connection, user_key)
    keys = anchored(connection, user_key, {x.place for x in offered})
    todays = copies.todays(connection, user_key)
    here = {(todays.get(x.place_key, x.place_key), x.kind): x for x in before}
    judged = {key for key, kind in here if kind in VERDICTS}
    brought = {}
    for _, place, kind, made_s, value in offered:
        same = todays.get(keys[place], keys[place]), kind
        is_refused = (kind in VERDICTS and same[0] in judged) or (kind in OPINIONS and room <= 0)
        if same in here:
            if here[same].value == value:
                feedback.add_source(connection, here[same], source)
        elif same not in brought and not is_refused:
            brought[same] = NewFeedback(
                user_key, keys[place], kind, min(made_s or now_s, now_s), value
            )
            room -= kind in OPINIONS
    feedback.add(connection, list(brought.values()), source)
    settle_anchors(connection, user_key, keys.values())


def anchored(connection: Connection, user_key: int, told_of: Collection[Place]) -> dict[Place, int]:
    """The key of the place that each is, or of an anchor. Call `settle_anchors` afterwards."""
    anchors = {}
    for place in told_of:
        told = describe_own(place)
        told = told._replace(is_rough=told.is_rough and place.private)
        anchors[place] = copies.anchor(connection, user_key, place, told)
    found = copies.link(connection, list(anchors.values()))
    return {place: found.get(key, key) for place, key in anchors.items()}


def settle_anchors(connection: Connection, user_key: int, keys: Collection[int]) -> None:
    if keys:
        places.remove_unused(
            connection, user_key, copies.anchor_ids(connection, user_key).keys() & keys
        )
        pending.add_regrouping(connection, users.derived(connection, [user_key]))


def key_for(connection: Connection, user: str, place_id: str) -> int:
    key = waiting_key(connection, user, place_id)
    return key or require(connection, [place_id], user, sees_private=False)[place_id].key


def waiting_key(connection: Connection, user: str, place_id: str) -> int | None:
    """The anchor of a place that is gone, by the id that it had."""
    earlier = copies.anchor_ids(connection, users.key_of(connection, user) or 0)
    key = next((key for key, its_id in earlier.items() if its_id == place_id), None)
    return key if key and not places.usable(connection, [place_id], user, False) else None


def _said_of(
    connection: Connection, user_key: int, place_key: int
) -> tuple[list[int], list[StoredFeedback]]:
    """Today's place and then its copies, and all that the user has said of them."""
    todays = copies.todays(connection, user_key)
    today = todays.get(place_key, place_key)
    keys = [today, *(own for own, key in todays.items() if key == today)]
    return keys, feedback.of_user(connection, user_key, keys)


def say_all(connection: Connection, offered: Sequence[NewFeedback], source: str) -> Counts:
    """In order. A `made_s` of 0 is the clock.

    A first word on a public place, or the same one again, needs none of the care of `_say`. So a
    large table of ratings goes in whole columns.
    """
    user_keys, before = list({x.user_key for x in offered}), defaultdict(list)
    for user_key, place_key, *rest in feedback.of_users(connection, user_keys):
        before[user_key, place_key].append(rest)
    sizes, pairs = Counter[int](), Counter(x[:2] for x in offered)
    for (user_key, _), said in before.items():
        sizes[user_key] += len(said)
    sizes.update(x.user_key for x in offered)
    unusual = copies.users_with_links(connection, user_keys)
    unusual.update(key for key, size in sizes.items() if size > MAX_FEEDBACK)
    shared = set(places.shared_among(connection, list({x.place_key for x in offered})))
    new, same, counts, now_s = [], [], Counts(), int(time.time())
    for each in offered:
        said = before.get(each[:2], [])
        is_plain = (
            each.place_key in shared and each.user_key not in unusual and pairs[each[:2]] == 1
        )
        if is_plain and not said:
            new.append(each._replace(made_s=each.made_s or now_s))
        elif is_plain and [x[1:] for x in said] == [[each.kind, each.value]]:
            same.append(said[0][0])
        else:
            counts.include(_say(connection, each, source))
    feedback.add(connection, new, source)
    feedback.add_source_to_all(connection, same, source)
    counts.include(Counts(len(new), len(same)))
    return counts


def _say(connection: Connection, new: NewFeedback, source: str) -> Counts:
    """Said again, it keeps its first time. With a time, it undoes nothing that came later."""
    user_key, place_key, kind, time_s, value = new
    (today, *_), said = _said_of(connection, user_key, place_key)
    holding = feedback.in_force(said, {x.place_key: today for x in said})
    ended = set()
    is_new_verdict = kind in VERDICTS and not any(x.kind == kind for x in holding)
    if is_new_verdict or (value or 0) >= GOOD_RATING:
        ended.add("dislike")
    if kind == "rating" and not any(x.value == value for x in holding):
        ended.add("rating")
    gone = [x for x in said if x.kind in ended and (not time_s or x.made_s <= time_s)]
    same = next((x for x in reversed(said) if x.kind == kind and x not in gone), None)
    replaces = same or gone or (kind == "dislike" and any(x.kind in VERDICTS for x in holding))
    takes_room = kind in OPINIONS and not replaces
    if takes_room and feedback.count_opinions(connection, user_key) >= MAX_FEEDBACK:
        return Counts(skipped=Counter({TOO_MANY: 1}))
    feedback.remove(connection, user_key, gone)
    if same:
        if same.value == value:
            feedback.add_source(connection, same, source)
        return Counts(duplicate=1)
    # Never before what it follows, which a faster clock may have dated.
    made_s = time_s or max([int(time.time()), *(x.made_s for x in said)])
    feedback.add(connection, [new._replace(place_key=today, made_s=made_s)], source)
    copies.add(
        connection, [x for x in places.with_keys(connection, [today]).values() if x.user_key]
    )
    return Counts(added=1)


def checked_kind(kind: object) -> FeedbackKind:
    for known in KINDS:
        if kind == known:
            return known
    raise InputError(f"Feedback must be one of {', '.join(KINDS)}.", "kind")
