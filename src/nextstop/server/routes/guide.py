"""Places worth going to: discoveries, similar places, plans, and a user's feedback on them."""

from typing import Annotated, TypeVar

from fastapi import APIRouter, Query
from pydantic import Field

from nextstop.core.errors import NotFoundError
from nextstop.core.places.kinds import KINDS, Kind
from nextstop.core.records.guide import Feedback, FeedbackKind, PlannedStop, Recommendation
from nextstop.engine.guide.discover import MAX_CATEGORIES, MAX_STOPS, DiscoverRequest, PlanRequest
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.schemas import (
    Body,
    FriendIds,
    Id,
    ListLength,
    LocalMoment,
    Near,
    Offset,
    Page,
    Paged,
    PathId,
    PlaceIds,
    RadiusKm,
    Suggestions,
    Text,
    body_of,
)
from nextstop.server.service import Service, TheEngine, TheService

router = APIRouter(prefix="/v1", tags=["Guide"])
T = TypeVar("T")
MODEL = "guide"  # which needs no training, and so has no stand-in

DiscoverBody = body_of(
    DiscoverRequest,
    without=("user", "confined"),
    with_users=FriendIds,
    n=ListLength,
    now=LocalMoment,
    at=LocalMoment,
    near=Near,
    radius_km=RadiusKm,
    kinds=Annotated[list[Kind], Field(max_length=len(KINDS))],
    categories=Annotated[list[Text], Field(max_length=MAX_CATEGORIES)],
    exclude=PlaceIds,
    offset=Offset,
)
PlanBody = body_of(
    PlanRequest,
    without=("user", "confined"),
    with_users=FriendIds,
    kinds=Annotated[list[Kind], Field(min_length=1, max_length=MAX_STOPS)],
    start=LocalMoment,
    near=Near,
    now=LocalMoment,
    exclude=PlaceIds,
)


class NewFeedback(Body):
    place_id: Id
    kind: FeedbackKind


@router.post("/users/{user}/discoveries")
def discover(
    user: auth.User,
    service: TheService,
    body: DiscoverBody | None = None,  # type: ignore[valid-type]
) -> Suggestions[Recommendation]:
    """Destinations that the user has never visited. A POST, to keep positions out of URLs."""
    asked = vars(body or DiscoverBody())
    found = service.engine.discover(user.id, **asked, confined=user.viewer is not None)
    return _reply(service, "discoveries", found)


@router.post("/users/{user}/plans")
def plan(user: auth.User, service: TheService, body: PlanBody) -> Suggestions[PlannedStop]:  # type: ignore[valid-type]
    """An outing with a stop for each kind. It is not stored. 404 means that there is none."""
    try:
        stops = service.engine.plan(user.id, **vars(body), confined=user.viewer is not None)
    except NotFoundError as error:
        if error.field != "with_users":
            service.metrics.answer("plans", MODEL, 0)
        raise
    return _reply(service, "plans", stops)


@router.get("/places/{place_id}/similar")
def similar(
    place_id: PathId,
    token: auth.Reader,
    service: TheService,
    n: Annotated[int, Query(ge=1, le=settings.MAX_RECOMMENDATIONS)] = 10,
    at: LocalMoment | None = None,
) -> Suggestions[Recommendation]:
    """Places like this one. With a user's token, it leaves out what they do not want shown."""
    return _reply(service, "similar", service.engine.similar(place_id, n, user=token.user, at=at))


def _reply(service: Service, name: str, items: list[T]) -> Suggestions[T]:
    service.metrics.answer(name, MODEL, len(items))
    return Suggestions(items=items, model=MODEL)


@router.post("/users/{user}/feedback", status_code=204)
def add_feedback(user: auth.User, engine: TheEngine, said: NewFeedback) -> None:
    """It counts in the very next answer. A dislike stands in front of a like or a save."""
    engine.opinions.add(user.id, said.place_id, said.kind, user.viewer)


@router.get("/users/{user}/feedback")
def list_feedback(
    user: auth.User, engine: TheEngine, paging: Paged, kind: FeedbackKind | None = None
) -> Page[Feedback]:
    """The latest first."""
    return paging.of(engine.feedback(user.id, kind))


@router.delete("/users/{user}/feedback/{place_id}", status_code=204)
def remove_feedback(
    user: auth.User, engine: TheEngine, place_id: PathId, kind: FeedbackKind | None = None
) -> None:
    """Take back one kind of feedback on a place, or all of it."""
    engine.remove_feedback(user.id, place_id, kind)
