"""Opening and answering a push. Its code stands in for a token, and is good for nothing else."""

from dataclasses import dataclass

from fastapi import APIRouter, Request
from pydantic import Field

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.accounts import PushAnswer
from nextstop.core.records.guide import FeedbackKind
from nextstop.engine.accounts.push_log import Link, PushLog
from nextstop.engine.engine import Engine
from nextstop.operations.arguments import Text
from nextstop.server.http.schemas import Body
from nextstop.server.push.messages import ANSWER_ROUTE
from nextstop.server.service import TheService

router = APIRouter(tags=["Accounts"])
FEEDBACK: dict[PushAnswer, FeedbackKind] = {
    "save": "save",
    "not_interested": "dismiss",
    "fewer_like_this": "dislike",
}
SAME_OPENING_S = 60  # so that asking again and again costs no writes


class PushReply(Body):
    code: Text = Field(description="From the push's link, after the `#` and before any `/`.")
    answer: PushAnswer | None = Field(None, description="With none, the push counts as opened.")


@dataclass(frozen=True)
class OpenedPush:
    """What the push itself said, the answers that it offers, and the one that it was given."""

    title: str
    body: str
    url: str
    answers: list[PushAnswer]
    answer: PushAnswer | None


@router.post(ANSWER_ROUTE)
def answer_push(service: TheService, request: Request, reply: PushReply) -> OpenedPush:
    """Open or answer one push. Needs no token. The same answer again changes nothing."""
    log, now_s = PushLog(service.context.database), request.app.state.pusher.clock()
    link = log.link(reply.code, now_s)
    content = link.push.content or {}
    if reply.answer and reply.answer not in content["answers"]:
        raise InputError("This push does not take that answer.", "answer")
    answer = reply.answer if reply.answer != link.push.answer else None
    with log.while_link_works(reply.code, now_s):
        if answer:
            _give_feedback(service.engine, link, answer)
        if answer or now_s - (link.push.opened_s or 0) >= SAME_OPENING_S:
            log.note_opened(link.push, now_s, answer)
    return OpenedPush(**content, answer=reply.answer or link.push.answer)


def _give_feedback(engine: Engine, link: Link, answer: PushAnswer) -> None:
    """It replaces the push's earlier answer, which may have been a slip of the thumb."""
    gone = NotFoundError("That place is no longer listed.", "code")
    if link.place_id is None:
        raise gone
    try:
        engine.add_feedback(link.user, link.place_id, FEEDBACK[answer])
    except NotFoundError:
        raise gone from None  # its own message has the place's id
    if link.push.answer:
        engine.remove_feedback(link.user, link.place_id, FEEDBACK[link.push.answer])
