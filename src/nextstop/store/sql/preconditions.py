"""A check that every write of one request or job must pass, under the write lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sqlalchemy import Connection

Check = Callable[[Connection], None]  # raises to stop the write
_CHECK = ContextVar[Check | None]("precondition", default=None)


@contextmanager
def required(check: Check | None) -> Iterator[None]:
    """It holds in this context, and so in threads that are given a copy of it."""
    before = _CHECK.set(check)
    try:
        yield
    finally:
        _CHECK.reset(before)


def enforce(connection: Connection) -> None:
    if check := _CHECK.get():
        check(connection)
