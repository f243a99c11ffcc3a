"""Forgetting a user: first their rows, and then every trace of them in the data folder.

An erasure is on record until its last step, so any process can finish one that was interrupted.
"""

import copy
import logging
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from filelock import Timeout

from nextstop.core.errors import NextstopError, NoPyTorchError, NotFoundError, StoreError
from nextstop.core.indexes.id_index import IdIndex
from nextstop.engine.context import EngineContext
from nextstop.engine.storage import backup_erasure, data_folder
from nextstop.store.accounts import erasure, users
from nextstop.store.accounts.erasure import Erasure, Stage
from nextstop.store.sql import preconditions, wiping

PATIENCE_S = 10.0  # with another program's read, for a caller who waits for the end
BACKGROUND_PATIENCE_S = 2.0
USUAL_S = 1.0  # in which the scrubbing of a small store ends
PAUSE_S = 0.02  # between transactions, for other processes' writers


class Erasures:
    def __init__(self, context: EngineContext, drop_copies: Callable[[], None]) -> None:
        """`drop_copies` clears what the engine holds of users who are gone: caches and uploads."""
        self._context, self._database, self._drop_copies = context, context.database, drop_copies
        self._background: ThreadPoolExecutor | None = None
        self._next: Future[None] | None = None

    def forget(self, user: str) -> None:
        """Returns only when no trace is left."""
        is_known = self._remove(user)
        # Also for an unknown user, so that asking again finishes an erasure that was interrupted.
        with data_folder.lock(self._context.home, "erasure"):
            if not self._finish(PATIENCE_S, may_hold_up=True):
                raise StoreError(
                    "The data is deleted, but another program's open read keeps traces in the "
                    "database's files. When that has ended, a running server or the next command "
                    "removes them."
                )
        if not is_known:
            raise _unknown(user)

    def accept(self, user: str) -> None:
        """Returns when the user's rows are gone. The scrubbing of files goes on by itself."""
        if not self._remove(user):
            raise _unknown(user)
        self.resume(USUAL_S)

    def resume(self, wait_s: float = USUAL_S) -> None:
        """Go on with any unfinished erasure in the background, and wait a little for it."""
        if not self.unfinished():
            return
        self._background = self._background or ThreadPoolExecutor(1, "erasure")
        if self._next is None or self._next.running() or self._next.done():
            self._next = self._background.submit(self._try_to_finish)
        wait([self._next], wait_s)

    def unfinished(self) -> list[Erasure]:
        with self._database.single_read() as connection:
            return erasure.unfinished(connection)

    def close(self) -> None:
        if self._background:
            self._background.shutdown()
        self._background = None

    def _remove(self, user: str) -> bool:
        with self._database.write() as connection:
            if (key := users.key_of(connection, user)) is None:
                return False
            erasure.begin(connection, key, user)
            is_gone = erasure.remove_some(connection, key)
        if not is_gone:
            self._remove_rows(key)
        self._drop_copies()
        return True

    def _remove_rows(self, user_key: int) -> None:
        with preconditions.required(None):  # the token that asked for this is gone by now
            while True:
                time.sleep(PAUSE_S)
                with self._database.write() as connection:
                    if erasure.remove_some(connection, user_key):
                        return

    def _try_to_finish(self) -> None:
        try:
            lock = data_folder.lock(self._context.home, "erasure")
            with suppress(Timeout), lock.acquire(blocking=False):
                if self.unfinished():
                    self._finish(BACKGROUND_PATIENCE_S, may_hold_up=False)
        except Exception as error:  # any other message could quote a position
            reason = error if isinstance(error, NextstopError) else type(error).__name__
            logging.getLogger("nextstop").error("An erasure will be tried again: %s", reason)

    def _finish(self, patience_s: float, may_hold_up: bool) -> bool:
        due = self.unfinished()
        for each in due:
            if each.stage == Stage.ROWS:
                self._remove_rows(each.account)
        copied = [each for each in due if each.stage < Stage.FREE_SPACE]
        try:
            if copied or not due:  # an older nextstop kept no record of what it left unfinished
                self._drop_copies()
                self._context.snapshot_file.erase()
                scrub_model(self._context, {each.checksum for each in copied})
            if copied:
                backup_erasure.erase(self._context.home, copied)
                self._advance(copied, Stage.FREE_SPACE)
        except NoPyTorchError as error:
            raise NoPyTorchError(
                f"The user is erased from the database, but not yet from the stored model. {error} "
                "Then erase the user again, or else replace the model with `nextstop train`."
            ) from error
        finally:  # a fault in one place is no reason to leave traces in another
            is_wiped = wiping.wipe(self._database, patience_s, may_hold_up)
        if is_wiped and due:
            self._advance(due, None)
        return is_wiped

    def _advance(self, which: list[Erasure], stage: Stage | None) -> None:
        with self._database.exclusive() as connection:
            erasure.advance(connection, [each.account for each in which], stage)


def scrub_model(context: EngineContext, erased: Collection[int] = ()) -> None:
    """Take out of the stored model every user and place that the database no longer has.

    Models know users by id, so one with a checksum in `erased` goes even if the id is in use again.
    """
    context.model_store.tidy()
    if context.model_store.version() is None:
        return
    with context.world() as world:
        left = copy.copy(world)  # only ids are looked up, so answers need not wait meanwhile
    with context.database.read() as connection:
        ids = users.listed(connection, None, 0)
    left.users = IdIndex(x for x in ids if erasure.checksum_of(x) not in erased)
    context.model_store.amend(lambda model: model.keep_only(left))
    context.model()  # loaded here, and not in the course of somebody's answer


def _unknown(user: str) -> NotFoundError:
    return NotFoundError(f"There is no user {user!r}.", "user")
