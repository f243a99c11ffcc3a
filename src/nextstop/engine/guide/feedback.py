"""What a user says of places. It shapes nobody's lists but their own, and it outlasts any row."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Real
from typing import NamedTuple, get_args

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.limits import MAX_FEEDBACK
from nextstop.core.places.identity import describe_own, is_unnamed
from nextstop.core.records.guide import GOOD_RATING, Feedback, FeedbackKind, StoredKind
from nextstop.core.records.places import Place
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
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
from nextstop.store.guide import feedback
from nextstop.store.guide.feedback import OPINIONS, VERDICTS, StoredFeedback
from nextstop.store.history import pending
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection

KINDS: tuple[FeedbackKind, ...] = get_args(FeedbackKind)


class Said(NamedTuple):
    feedback: StoredFeedback
    place: StoredPlace  # today's


@performs(GuideOperations.add_feedback)
def add_feedback(context: Context, caller: Caller, request: Request) -> None:
    kind, value = _checked(request.kind), request.value
    if kind != "rating" and value is not None:
        raise InputError("Only a rating takes a value.", "value")
    if kind == "rating" and (
        isinstance(value, bool) or not isinstance(value, Real) or not 1 <= request.value <= 5
    ):
        raise InputError("A rating needs a value from 1 to 5.", "value")
    time_s = request.time and min(checks.moment_s("time", request.time), int(time.time()))
    _add(context, request.user, request.place_id, kind, value and float(value), time_s)


@performs(GuideOperations.remove_feedback)
def remove_feedback(context: Context, caller: Caller, request: Request) -> None:
    _remove(context, request.user, request.place_id, _kinds(request.kind))


@performs(GuideOperations.feedback)
def list_feedback(context: Context, caller: Caller, request: Request) -> list[Feedback]:
    return [
        Feedback(
            place,
            _checked(x.kind),
            datetime.fromtimestamp(x.made_s, UTC),
            len(x.times_s) if x.times_s else x.value,
        )
        for x, place in reversed(_listed(context, request.user, _kinds(request.kind)))
    ]


@performs(GuideOperations.dismissals)
def dismissals(context: Context, caller: Caller, request: Request) -> list[Place]:
    return [place for _, place in _listed(context, request.user, ["dismiss"])]


@performs(FriendOperations.hide_from_friends)
def hide_from_friends(context: Context, caller: Caller, request: Request) -> None:
    if request.hidden:
        _add(context, request.user, request.place_id, "hide")
    else:
        _remove(context, request.user, request.place_id, ["hide"])


@performs(FriendOperations.hidden_from_friends)
def hidden_from_friends(context: Context, caller: Caller, request: Request) -> list[Place]:
    return [place for _, place in reversed(_listed(context, request.user, ["hide"]))]


def _kinds(kind: str | None) -> Collection[str]:
    return OPINIONS if kind is None else [_checked(kind)]


def _add(
    context: Context,
    user: str,
    place_id: str,
    kind: StoredKind,
    value: float | None = None,
    time_s: int | None = None,
) -> None:
    with context.database.write() as connection:
        key = _waiting_key(connection, user, place_id)
        key = key or require(connection, [place_id], user, sees_private=False)[place_id].key
        _say(connection, users.ensure(connection, [user])[user], key, kind, value, time_s)


def _remove(context: Context, user: str, place_id: str, kinds: Collection[str]) -> None:
    with context.database.write() as connection:
        stored = places.usable(connection, [place_id], user, sees_private=True).get(place_id)
        place_key = _waiting_key(connection, user, place_id) or (stored and stored.key)
        if place_key and (user_key := users.key_of(connection, user)) is not None:
            said = _said_of(connection, user_key, place_key)[1]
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
        earlier = copies.anchor_ids(connection, user_key)
        taken = places.usable(connection, list(earlier.values()), user, sees_private=False)
    # A place that is gone is still known by its id, until another place has that.
    ids = {key: its_id for key, its_id in earlier.items() if its_id not in taken}
    with context.world() as world:
        names, find = personal_of(world, user).names, world.places.ids.find
        return [
            (
                said,
                known_as(
                    replace(x.place, id=ids.get(x.key, x.place.id)), names.get(find(x.place.id))
                ),
            )
            for said, x in found
        ]


def said_by(
    connection: Connection, user: str, user_key: int, everything: bool = False
) -> list[Said]:
    """Oldest first. A place that has since become private is left out.

    `everything` includes the likes and saves that a dislike stands in front of.
    """
    todays, said = copies.todays(connection, user_key), feedback.of_user(connection, user_key)
    said = said if everything else feedback.in_force(said, todays)
    keys = [x.place_key for x in said]
    stored = places.with_keys(connection, {*keys, *(todays.get(x, x) for x in keys)})
    ids = [x.place.id for x in stored.values() if x.user_key is None]
    visible = places.usable(connection, ids, user, sees_private=False)
    found = []
    for each in said:
        was, now = stored[each.place_key], stored[todays.get(each.place_key, each.place_key)]
        if now.user_key and is_unnamed(now.place) and not is_unnamed(was.place):
            now = was  # the name that it had says more than a bare spot
        if (now.user_key and not now.place.withdrawn) or now.place.id in visible:
            found.append(Said(each, now))
    return found


def restore(
    connection: Connection, user_key: int, offered: Sequence[ExportedFeedback], source: str
) -> None:
    """From an export. What the user has said of a place here already stands."""
    before, now_s = feedback.of_user(connection, user_key), int(time.time())
    room = MAX_FEEDBACK - feedback.count_opinions(connection, user_key)
    anchors = {}
    for place in {x.place for x in offered}:
        told = describe_own(place)
        told = told._replace(is_rough=told.is_rough and place.private)
        anchors[place] = copies.anchor(connection, user_key, place, told)
    found = copies.link(connection, list(anchors.values()))
    todays = copies.todays(connection, user_key)
    here = {(todays.get(x.place_key, x.place_key), x.kind): x for x in before}
    judged = {key for key, kind in here if kind in VERDICTS}
    brought = set()
    for _, place, kind, made_s, value in offered:
        key = found.get(anchors[place], anchors[place])
        same = todays.get(key, key), kind
        made_s = min(made_s or now_s, now_s)
        is_refused = (kind in VERDICTS and same[0] in judged) or (kind in OPINIONS and room <= 0)
        if same in here:
            if here[same].value == value:
                feedback.add_source(connection, here[same], source)
        elif same not in brought and not is_refused:
            feedback.add(connection, user_key, key, kind, made_s, source, value)
            brought.add(same)
            room -= kind in OPINIONS
        elif kind == "shown":
            for said in feedback.of_user(connection, user_key, [key], kind):
                feedback.show_again(connection, user_key, said, made_s)
    dropped = feedback.drop_old_showings(connection, user_key)
    places.remove_unused(connection, user_key, {*anchors.values(), *dropped})
    pending.add_regrouping(connection, users.derived(connection, [user_key]))


def _waiting_key(connection: Connection, user: str, place_id: str) -> int | None:
    """The anchor of a place that is gone, by the id that it had."""
    earlier = copies.anchor_ids(connection, users.key_of(connection, user) or 0)
    key = next((key for key, its_id in earlier.items() if its_id == place_id), None)
    return key if key and not places.usable(connection, [place_id], user, False) else None


def _said_of(
    connection: Connection, user_key: int, place_key: int
) -> tuple[int, list[StoredFeedback]]:
    """Today's place, and all that the user has said of it or of a copy."""
    todays = copies.todays(connection, user_key)
    today = todays.get(place_key, place_key)
    keys = [today, *(own for own, key in todays.items() if key == today)]
    return today, feedback.of_user(connection, user_key, keys)


def _say(
    connection: Connection,
    user_key: int,
    place_key: int,
    kind: StoredKind,
    value: float | None,
    time_s: int | None,
) -> None:
    """Said again, it keeps its first time. With `time_s`, it undoes nothing that came later."""
    today, said = _said_of(connection, user_key, place_key)
    holding = feedback.in_force(said, {x.place_key: today for x in said})
    ended = set()
    if (kind in VERDICTS and not any(x.kind == kind for x in holding)) or (
        value or 0
    ) >= GOOD_RATING:
        ended.add("dislike")
    if kind == "rating" and not any(x.value == value for x in holding):
        ended.add("rating")
    gone = [x for x in said if x.kind in ended and (time_s is None or x.made_s <= time_s)]
    feedback.remove(connection, user_key, gone)
    said = [x for x in said if x not in gone]
    if same := next((x for x in reversed(said) if x.kind == kind), None):
        feedback.add_source(connection, same, sources.DIRECT)
        if kind == "shown":
            feedback.show_again(connection, user_key, same, time_s or int(time.time()))
        return
    # Never before what it follows, which a faster clock may have dated.
    made_s = time_s or max([int(time.time()), *(x.made_s for x in said)])
    feedback.add(connection, user_key, today, kind, made_s, sources.DIRECT, value)
    copies.add(
        connection, [x for x in places.with_keys(connection, [today]).values() if x.user_key]
    )
    if kind == "shown" and (dropped := feedback.drop_old_showings(connection, user_key)):
        places.remove_unused(
            connection, user_key, dropped & copies.anchor_ids(connection, user_key).keys()
        )
    if kind in OPINIONS and feedback.count_opinions(connection, user_key) > MAX_FEEDBACK:
        raise InputError(
            f"A user can keep {MAX_FEEDBACK:,} items of feedback. Take some back first."
        )


def _checked(kind: object) -> FeedbackKind:
    for known in KINDS:
        if kind == known:
            return known
    raise InputError(f"Feedback must be one of {', '.join(KINDS)}.", "kind")
