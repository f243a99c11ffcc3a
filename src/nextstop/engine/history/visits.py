"""Reading one user's timeline, and what it rests on."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from operator import attrgetter
from typing import cast

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.limits import MAX_RECOMMENDATIONS
from nextstop.core.places.folding import fold
from nextstop.core.records.history import (
    Day,
    EvidenceKind,
    Fix,
    Overview,
    Source,
    SpanContents,
    Stay,
    TimeSpent,
    Visit,
    VisitArea,
)
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
from nextstop.engine.history.claims import claims_of, find_visit
from nextstop.engine.history.days import span_s
from nextstop.engine.services import Context
from nextstop.mining.areas.naming import is_a_bearing
from nextstop.operations.caller import Caller
from nextstop.operations.history import HistoryOperations
from nextstop.operations.table import Request
from nextstop.store import sources
from nextstop.store.accounts import tokens, users
from nextstop.store.history import visits
from nextstop.store.ingest import imports

PREVIEWED_VISITS = 20


@performs(HistoryOperations.overview)
def overview(context: Context, caller: Caller, request: Request) -> Overview:
    return context.days.overview(request.user)


@performs(HistoryOperations.visits)
def list_visits(context: Context, caller: Caller, request: Request) -> list[Visit]:
    mining.mine_due(context, request.user)
    user, text = request.user, checks.text("text", request.text)
    is_filtered = text or request.place_id is not None or request.area is not None
    offset, limit = request.window or (0, None)
    with context.database.read() as connection:
        key, page = (
            users.key_of(connection, user) or 0,
            (None, 0) if is_filtered else (limit, offset),
        )
        found = [x.as_record() for x in visits.of_user(connection, key, *span_s(request), *page)]
    if not is_filtered:
        return found
    if request.place_id is not None:
        ids = {request.place_id}
        with suppress(NotFoundError):  # it may have been merged into another
            ids.add(context.places.get(request.place_id, user).id)
        found = [x for x in found if x.place_id in ids]
    areas = context.habits.areas_of(user, found)
    if request.area is not None:
        wanted = _area_name(context, user, request.area)
        found = [x for x in found if x.id in areas and areas[x.id].name == wanted]
    return _with_words(found, areas, text)[offset:][:limit]


@performs(HistoryOperations.search_visits)
def search_visits(context: Context, caller: Caller, request: Request) -> list[Visit]:
    text = checks.text("text", request.text)
    n = checks.count("n", request.n, MAX_RECOMMENDATIONS)
    during = _during(context, request.user, *span_s(request))
    areas = context.habits.areas_of(request.user, during)
    hidden = context.habits.hidden_places(request.user)
    shown = [
        x
        for x in reversed(during)
        if not ((x.id in areas and areas[x.id].hidden) or x.place_id in hidden)
    ]
    return _with_words(shown, areas, text)[:n]


def _area_name(context: Context, user: str, asked: str) -> str:
    """Home and Work answer to those words under any name."""
    if timeline := context.habits.timeline(user):
        if asked in timeline.area_ids:
            return timeline.areas[timeline.area_ids.index(asked)].name
        for called in attrgetter("name"), attrgetter("role"):
            for area in timeline.areas:
                if called(area) and fold(called(area)) == fold(asked):
                    return area.name
    raise NotFoundError("area is neither the id nor the name of one of the user's areas.", "area")


def _with_words(found: list[Visit], areas: dict[str, VisitArea], text: str) -> list[Visit]:
    texts = [text]
    for visit in found:
        area = areas.get(visit.id)
        told = visit.name, visit.category, visit.label, visit.kind, area.name if area else None
        texts.append(" ".join(x for x in told if x and not is_a_bearing(x)))
    asked, *texts = map(fold, texts)
    words = asked.split()
    return [x for x, its in zip(found, texts, strict=True) if all(w in its for w in words)]


@performs(HistoryOperations.visit_sources)
def visit_sources(context: Context, caller: Caller, request: Request) -> list[Source]:
    user, visit_id = request.user, request.visit_id
    mining.mine_due(context, user)
    with context.database.read() as connection:
        key, visit = find_visit(connection, user, visit_id)
        claims = sorted(set(claims_of(connection, key, visit)))
        numbers = [int(source) for _, source, _ in claims if source.isdecimal()]
        files = imports.with_keys(connection, numbers)
        labels = {sources.of_token(x.id): x for x in tokens.listed(connection, user)}
    found = []
    for kind, source, device in claims:
        told = Source(cast(EvidenceKind, str(kind.name).lower()), device or None)
        if file := files.get(int(source) if source.isdecimal() else 0):
            # The name of a log of many users is the operator's to know.
            name = None if caller.user and file.is_shared else file.name
            told = replace(told, import_id=file.id, name=name)
        elif token := labels.get(source):
            told = replace(told, token_id=token.id, name=token.label or None)
        found.append(told)
    return list(dict.fromkeys(found))


@performs(HistoryOperations.stays)
def list_stays(context: Context, caller: Caller, request: Request) -> list[Stay]:
    return context.habits.stays(request.user, *span_s(request))


@performs(HistoryOperations.fixes)
def list_fixes(context: Context, caller: Caller, request: Request) -> list[Fix]:
    offset, limit = request.window or (0, 2**31)
    return context.days.fixes(request.user, *span_s(request), limit, offset)


@performs(HistoryOperations.time_spent)
def time_spent(context: Context, caller: Caller, request: Request) -> list[TimeSpent]:
    if request.by not in ("area", "place"):
        raise InputError('by must be "area" or "place".', "by")
    return context.habits.time_spent(request.user, *span_s(request), request.by)


@performs(HistoryOperations.day)
def day(context: Context, caller: Caller, request: Request) -> Day:
    if type(request.day) is not date:
        raise InputError("day must be a date, with no time.", "day")
    user, bounds = request.user, context.days.local_day(request.user, request.day)
    span = bounds.start_s, bounds.end_s
    found = _during(context, user, *span)
    drawn = context.days.track(user, *span), context.habits.stays(user, *span)
    areas = context.habits.areas_of(user, found)
    return Day(request.day, *drawn, found, areas, bounds.previous_day, bounds.next_day)


@performs(HistoryOperations.preview_deletion)
def preview_deletion(context: Context, caller: Caller, request: Request) -> SpanContents:
    since, until, span = request.since, request.until, span_s(request)
    if until <= since:
        raise InputError("until must be after since.", "until")
    found = _during(context, request.user, *span)
    count = context.days.count_fixes(request.user, *span)
    return SpanContents(since, until, count, len(found), found[:PREVIEWED_VISITS])


def _during(context: Context, user: str, start_s: int, end_s: int) -> list[Visit]:
    """Oldest first. One that ends just as the span starts is not in it."""
    mining.mine_due(context, user)
    with context.database.read() as connection:
        key = users.key_of(connection, user) or 0
        found = visits.of_user(
            connection, key, visits.start_of_last_before(connection, key, start_s), end_s
        )
    return [x.as_record() for x in found if x.time_s >= start_s or (x.end_s or 0) > start_s]
