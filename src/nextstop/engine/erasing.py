"""Forgetting a user, in the database and in the stored model."""

from nextstop.core.errors import NotFoundError
from nextstop.engine.live import Live
from nextstop.store import users
from nextstop.store.erasure import erase_user


def forget(live: Live, user: str) -> None:
    with live.database.write() as connection:
        if (key := users.key_of(connection, user)) is not None:
            erase_user(connection, key)
    # Also for an unknown user, so that asking again finishes an erasure that was interrupted.
    scrub_model(live)
    live.database.wipe_free_space()
    if key is None:
        raise NotFoundError(f"There is no user {user!r}.", "user")


def scrub_model(live: Live) -> None:
    """Take out of the stored model every user and place that the database no longer has."""
    if live.shelf.version() is not None:
        with live.world() as world:
            live.shelf.amend(lambda model: model.keep_only(world))
