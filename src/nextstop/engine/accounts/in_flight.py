"""Stopping the writes of work under way, once the token or job behind it is gone."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from nextstop.store.accounts import tokens
from nextstop.store.ingest import jobs
from nextstop.store.sql import preconditions
from nextstop.store.sql.database import Connection

Refusal = Callable[[], Exception]


def while_token_exists(
    token_id: Callable[[], str | None], refusal: Refusal
) -> AbstractContextManager[None]:
    """`token_id` is asked at each write, and gives None if there is no token to check."""

    def check(connection: Connection) -> None:
        if (asking := token_id()) and not tokens.with_id(connection, asking):
            raise refusal()

    return preconditions.required(check)


def while_job_exists(job_id: str, refusal: Refusal) -> AbstractContextManager[None]:
    def check(connection: Connection) -> None:
        if not jobs.listed(connection, job_id):
            raise refusal()

    return preconditions.required(check)
