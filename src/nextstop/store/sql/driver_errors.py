"""Drivers' errors, in words that say what to do."""

from sqlalchemy.exc import DBAPIError

from nextstop.core.errors import LockedError, NoRoomError, StoreError

# By SQLite's names and PostgreSQL's SQLSTATEs.
FULL = {"SQLITE_FULL", "53100"}
# SQLite reports a quota, and a full disk under its shared memory, as it does a broken disk.
UNWRITABLE = {"SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN"}
LOCK_TIMEOUT = "55P03"


def explained(error: Exception, database: str | None) -> StoreError:
    own = error.orig if isinstance(error, DBAPIError) else error
    code = getattr(own, "sqlite_errorname", None) or getattr(own, "sqlstate", None)
    cause = str(own).partition("\n")[0].rstrip(".")  # later lines may quote a row
    subject = f"The database {database}" if database else "The database"
    if code in FULL or code in UNWRITABLE:
        state = "full" if code in FULL else "full or failing"
        return NoRoomError(
            f"{subject} cannot be written: its disk is {state}. "
            "What was stored before is safe. Make room, and try again."
        )
    if code == LOCK_TIMEOUT or "is locked" in cause:
        return LockedError(f"{subject} is locked by another program. Try again when it is done.")
    return StoreError(f"{subject} cannot be used: {cause}.")
