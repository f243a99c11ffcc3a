"""Where to go next, and "not interested"."""

from fastapi import APIRouter, Request

from nextstop.core.records.guide import Recommendation
from nextstop.core.records.places import Place
from nextstop.engine.guide.recommend import Answer, RecommendRequest
from nextstop.server.http import auth
from nextstop.server.http.schemas import (
    Body,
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
    body_of,
)
from nextstop.server.service import Service, TheEngine, service_of

router = APIRouter(prefix="/v1/users/{user}", tags=["Recommendations"])


RecommendBody = body_of(
    RecommendRequest,
    without=("user", "confined"),
    n=ListLength,
    now=LocalMoment,
    at=LocalMoment,
    near=Near,
    radius_km=RadiusKm,
    among=PlaceIds,
    exclude=PlaceIds,
    offset=Offset,
)
NO_OPTIONS = RecommendBody()
Recommendations = Suggestions[Recommendation]


class Dismissal(Body):
    place_id: Id


@router.post("/recommendations")
async def recommend(
    user: auth.User,
    request: Request,
    body: RecommendBody | None = None,  # type: ignore[valid-type]
) -> Recommendations:
    """The places where the user is likeliest to go next. A POST, to keep positions out of URLs."""
    # `PlainAnswers` calls this too, and encodes the reply as it is.
    asked = {"user": user.id, "confined": user.viewer is not None, **vars(body or NO_OPTIONS)}
    service = service_of(request)
    return reply_with(service, await service.recommend_queue.answer(asked))


def reply_with(service: Service, answer: Answer) -> Recommendations:
    """Every answer that is sent passes through here, and is counted."""
    service.metrics.answer("recommendations", answer.model, len(answer), answer.fallback)
    return Recommendations(items=answer, model=answer.model)


@router.post("/dismissals", status_code=204)
def dismiss(user: auth.User, engine: TheEngine, dismissal: Dismissal) -> None:
    """Not interested: leave this place out of every list from now on."""
    engine.opinions.add(user.id, dismissal.place_id, "dismiss", user.viewer)


@router.get("/dismissals")
def list_dismissals(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Place]:
    return paging.of([x.place for x in reversed(engine.feedback(user.id, "dismiss"))])


@router.delete("/dismissals/{place_id}", status_code=204)
def undo_dismissal(user: auth.User, engine: TheEngine, place_id: PathId) -> None:
    engine.remove_feedback(user.id, place_id, "dismiss")
