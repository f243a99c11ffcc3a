"""Errors that a user can act on. Their messages are shown as they are, without a traceback."""


class NextstopError(Exception):
    """The base of every error that nextstop raises on purpose."""


class InputError(NextstopError, ValueError):
    """A file or an argument cannot be used. It is also a `ValueError`.

    Args:
        message: What is wrong, with the file and line where there are any.
        field: The name of the argument at fault, or None. It is kept as the attribute `field`.

    Example:
        >>> try:
        ...     engine.recommend("ann", n=0)
        ... except nextstop.InputError as error:
        ...     print(error.field, "|", error)
        n | n must be a whole number from 1 to 1000.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class NotFoundError(InputError):
    """An id names nothing, or nothing that the caller may see."""


class ForbiddenError(NextstopError):
    """The caller's role does not allow this, or their token is unknown."""


class TooManyDevicesError(InputError):
    """Fixes name more devices than a user can have."""


class StoreError(NextstopError):
    """The database is damaged, full, out of reach, from a newer version, or locked for 10 s."""


class NoRoomError(StoreError):
    """A write failed for lack of space, and left nothing behind."""


class LockedError(StoreError):
    """Another program, or a long line of writers, kept the write lock for too long."""


class WorkerError(NextstopError):
    """Worker processes or a cluster could not do their part of a job."""


class ModelError(NextstopError):
    """A model is unknown, damaged or cannot be trained on this data."""


class NoPyTorchError(ModelError):
    """The work needs PyTorch, which only the `train` extra installs."""
