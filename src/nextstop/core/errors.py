"""Errors that a user can act on. Their messages are shown as they are, without a traceback."""


class NextstopError(Exception):
    """The base of every error that nextstop raises on purpose."""


class InputError(NextstopError, ValueError):
    """A file or an argument cannot be used. `field` names the argument, where one is at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class NotFoundError(InputError):
    """An id names nothing, or nothing that the caller may see."""


class StoreError(NextstopError):
    """The database is locked, full, damaged or from a newer version."""


class NoRoomError(StoreError):
    """A write failed for lack of space, and left nothing behind."""


class WorkerError(NextstopError):
    """Worker processes or a cluster could not do their part of a job."""


class ModelError(NextstopError):
    """A model is unknown, damaged or cannot be trained on this data."""
