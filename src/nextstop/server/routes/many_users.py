"""Many users' questions or check-ins in one request."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Field, create_model
from starlette.requests import ClientDisconnect

from nextstop.core.errors import InputError
from nextstop.core.records.history import CheckIn
from nextstop.server import settings
from nextstop.server.http import auth, errors
from nextstop.server.http.admission import count_batch
from nextstop.server.http.json_body import BatchRoute
from nextstop.server.http.schemas import Id
from nextstop.server.routes.history import BatchLimit, NewVisit
from nextstop.server.routes.recommendations import Recommendations, RecommendBody, recommend
from nextstop.server.routes.storing_fixes import Stored
from nextstop.server.service import TheService
from nextstop.server.tasks.recommend_queue import MAX_TOGETHER

router = APIRouter(prefix="/v1", tags=["Many users"], route_class=BatchRoute)
Question: Any = create_model("Question", __base__=RecommendBody, user=(Id, ...))
Questions = Annotated[list[Question], Field(max_length=settings.MAX_QUESTIONS, fail_fast=True)]


class UsersVisit(NewVisit):
    user: Id


@router.post("/recommendations", response_model=list[Recommendations | errors.Error])
async def recommend_many(
    token: auth.Reader, service: TheService, request: Request, questions: Questions
) -> Response:
    """For each question in turn, the reply that it would get alone, which may be an error.

    A user's token may ask only about that user. Each question counts towards the rate limit.
    """
    asked = [(auth.as_user(question.user, token), question) for question in questions]
    if sum(question.n for question in questions) > settings.MAX_BATCH_PLACES:
        message = f"A batch may ask for {settings.MAX_BATCH_PLACES:,} places in all."
        raise InputError(message, "body")
    count_batch(service, token, len(questions))

    async def encoded(user: auth.Subject, question: Any) -> bytes | Exception:
        try:
            reply = await recommend(user, request, question)
        except InputError as error:
            return bytes(errors.reply_to(error).body)
        except Exception as error:
            return error
        return reply.__pydantic_serializer__.to_json(reply)

    replies = []
    # Only a few join the queue at a time, so that nobody else waits behind more than those.
    for start in range(0, len(asked), MAX_TOGETHER):
        if request.scope.get(errors.GIVEN_UP):
            raise ClientDisconnect
        for reply in await asyncio.gather(
            *(encoded(*x) for x in asked[start : start + MAX_TOGETHER])
        ):
            if isinstance(reply, Exception):
                raise reply
            replies.append(reply)
    return Response(b"[%b]" % b",".join(replies), media_type="application/json")


@router.post("/visits")
def add_visits_of_many(
    token: auth.Operator, service: TheService, visits: Annotated[list[UsersVisit], BatchLimit]
) -> Stored:
    """Record many users' check-ins. If one is refused, none is stored.

    After a 503 or a lost reply, send the batch again. Each user counts towards the rate limit.
    """
    count_batch(service, token, len({visit.user for visit in visits}))
    check_ins = [(x.user, CheckIn(x.place_id, x.time, x.client_id)) for x in visits]
    counts = service.engine.history.add_visits_of_many(check_ins, token.id)
    stored = Stored(counts.added, counts.duplicate, counts.skipped.total())
    service.metrics.add_visits(**vars(stored))
    return stored
