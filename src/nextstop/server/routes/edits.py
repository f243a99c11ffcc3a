"""Correcting and deleting the past, and taking such edits back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from nextstop.core.errors import InputError
from nextstop.core.records.history import Edit, Scope, Visit, VisitCorrection
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, Id, LocalMoment, Page, Paged, PathId
from nextstop.server.service import TheEngine

router = APIRouter(prefix="/v1/users/{user}", tags=["Edits"])
PREVIEWED_VISITS = 20


class Correction(Body):
    place_id: Id
    scope: Scope | None = Field(
        default=None,
        description="By default `visit` at Home, at Work and at a named area, and else `spot`.",
    )


class CheckInRemoval(Body):
    place_id: Id
    time: LocalMoment


@dataclass(frozen=True)
class SpanContents:
    """`visits` are the first few of the `visit_count` that would be deleted or cut."""

    since: datetime
    until: datetime
    fixes: int
    visit_count: int
    visits: list[Visit]


@router.post("/check-ins/removal", status_code=204)
def take_back_check_in(user: auth.User, engine: TheEngine, removal: CheckInRemoval) -> None:
    """Take back one check-in as it was sent, and leave any stay that it has joined."""
    engine.editing.take_back_check_in(user.id, removal.place_id, removal.time, user.viewer)


@router.patch("/visits/{visit_id}")
def correct_visit(
    user: auth.User, engine: TheEngine, visit_id: PathId, correction: Correction
) -> VisitCorrection:
    """Say where a visit really was. It keeps its id."""
    return engine.editing.correct_visit(
        user.id, visit_id, correction.place_id, user.viewer, correction.scope
    )


@router.delete("/visits/{visit_id}", status_code=204)
def delete_visit(
    user: auth.User,
    engine: TheEngine,
    visit_id: PathId,
    check_in_only: Annotated[
        bool, Query(description="Take back just its check-ins, and leave what other sources say.")
    ] = False,
) -> None:
    """Its evidence remains, but makes this visit again only if the edit is undone."""
    engine.editing.delete_visit(user.id, visit_id, check_in_only, user.viewer)


@router.get("/history")
def preview_span(
    user: auth.User, engine: TheEngine, since: LocalMoment, until: LocalMoment
) -> SpanContents:
    """What deleting the span would remove, with its ends as exact times."""
    since = engine.days.local_moment(user.id, "since", since)
    until = engine.days.local_moment(user.id, "until", until)
    if until <= since:
        raise InputError("until must be after since.", "until")
    span = int(since.timestamp()), int(until.timestamp())
    touching = engine.history.visits_during(user.id, *span)
    visits = [x for x in touching if x.time >= since or x.end != since]
    fixes = engine.days.count_fixes(user.id, *span)
    return SpanContents(since, until, fixes, len(visits), visits[:PREVIEWED_VISITS])


@router.delete("/history", status_code=204)
def delete_span(user: auth.User, engine: TheEngine, since: LocalMoment, until: LocalMoment) -> None:
    """Delete all evidence and edits from `since` and before `until`. Imports cannot refill it."""
    engine.editing.delete_span(user.id, *engine.days.span_s(user.id, since, until), user.viewer)


@router.get("/edits")
def list_edits(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Edit]:
    """Oldest first."""
    return paging.of(engine.edits(user.id))


@router.delete("/edits/{edit_id}", status_code=204)
def undo_edit(user: auth.User, engine: TheEngine, edit_id: PathId) -> None:
    """Take an edit back. A deleted span stays empty, but can be filled again."""
    engine.editing.undo(user.id, edit_id, user.viewer)
