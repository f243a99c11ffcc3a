"""Forgetting a user, in the database, the stored model and the automatic backups."""

from nextstop.core.errors import NotFoundError
from nextstop.engine.live import Live
from nextstop.engine.upgrading import delete_automatic_backups
from nextstop.store import users
from nextstop.store.erasure import erase_user


def forget(live: Live, user: str) -> None:
    with live.database.write() as connection:
        if (key := users.key_of(connection, user)) is not None:
            delete_automatic_backups(live.home)  # first, so that no interruption can spare them
            erase_user(connection, key)
    # Also for an unknown user, so that asking again finishes an erasure that was interrupted.
    scrub_model(live)
    live.database.wipe_free_space()
    if key is None:
        raise NotFoundError(f"There is no user {user!r}.", "user")


def scrub_model(live: Live) -> None:
    """Take out of the stored model every user and place that the database no longer has."""
    live.shelf.tidy()
    if live.shelf.version() is not None:
        with live.world() as world:
            live.shelf.amend(lambda model: model.keep_only(world))
