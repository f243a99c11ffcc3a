"""Many questions for recommendations in one request."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

from nextstop.core.errors import InputError
from nextstop.core.records.guide import Recommendation
from nextstop.operations.arguments import list_of
from nextstop.operations.table import OPERATIONS, Route
from nextstop.server import settings
from nextstop.server.http import auth, errors, json_body
from nextstop.server.http.admission import CONTENT, count_batch
from nextstop.server.http.schemas import Suggestions, refusal
from nextstop.server.routes.table import fields_of, model_of, suggestions
from nextstop.server.service import TheService
from nextstop.server.tasks.recommend_queue import MAX_TOGETHER

router = APIRouter(prefix="/v1", tags=["Recommendations"])
Question = model_of(
    "Question", fields_of(OPERATIONS["recommend"], Route("POST /", envelope="items"))
)
Questions = Annotated[list, list_of(Question, settings.MAX_QUESTIONS)]
Recommendations = Suggestions[Recommendation]
_QUESTIONS, _REPLY = TypeAdapter[list](Questions), TypeAdapter(Recommendations)
# Given by hand, since FastAPI would parse a body that it knows of on the event loop.
_QUESTION = Question.model_json_schema(ref_template="#/components/schemas/{model}")
_QUESTION.pop("$defs", None)  # the route for one question has put them among the components
_BODY = {"type": "array", "items": _QUESTION, "maxItems": settings.MAX_QUESTIONS}


@router.post(
    "/recommendations",
    response_model=list[Recommendations | errors.Error],
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": _BODY}}}
    },
)
async def recommend_many(caller: auth.User, service: TheService, request: Request) -> Response:
    """For each question in turn, the reply that it would get alone, which may be an error.

    A user's token may ask only about that user. Each question counts towards the rate limit.
    """
    questions = await run_in_threadpool(_checked, request.scope[CONTENT])
    for question in questions:
        caller.require("user", question.user)
    if sum(question.n for question in questions) > settings.MAX_BATCH_PLACES:
        message = f"A batch may ask for {settings.MAX_BATCH_PLACES:,} places in all."
        raise InputError(message, "body")
    count_batch(service, auth.known_token(request), len(questions))

    async def encoded(question: Any) -> bytes | Exception:
        try:
            answer = await service.recommend_queue.answer(caller, vars(question))
        except InputError as error:
            return bytes(errors.reply_to(error).body)
        except Exception as error:
            return error
        return _REPLY.dump_json(suggestions(service, "recommendations", answer, Recommendations))

    replies = []
    # Only a few join the queue at a time, so that nobody else waits behind more than those.
    for start in range(0, len(questions), MAX_TOGETHER):
        if request.scope.get(errors.GIVEN_UP):
            raise ClientDisconnect
        for reply in await asyncio.gather(*map(encoded, questions[start : start + MAX_TOGETHER])):
            if isinstance(reply, Exception):
                raise reply
            replies.append(reply)
    return Response(b"[%b]" % b",".join(replies), media_type="application/json")


def _checked(content: bytes) -> list:
    try:
        return _QUESTIONS.validate_python(json_body.parsed(content))
    except ValidationError as error:
        raise refusal(error.errors()[0]) from None
