"""A standard output that is full or closed ends any command with a plain error."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from nextstop.core.errors import InputError


class _Checked(io.RawIOBase):
    """Its error is no `OSError`, which a command could take for a fault in one of its files."""

    def __init__(self, raw: Any) -> None:
        self._raw, self._has_failed = raw, False  # None if the command began with it closed

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._raw is not None and bool(self._raw.isatty())

    def fileno(self) -> int:
        return super().fileno() if self._raw is None else int(self._raw.fileno())

    def write(self, data: Any) -> Any:
        if self._has_failed:  # what is still buffered must not fail again on the way out
            return len(data)
        try:
            if self._raw is None:
                raise OSError(errno.EBADF, "it is closed")
            return self._raw.write(data)
        except OSError as error:
            self._has_failed = True
            if isinstance(error, BrokenPipeError):  # the reader has seen enough, as `head` does
                raise SystemExit(1) from None
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


@contextmanager
def checked_stdout() -> Iterator[None]:
    """Whatever prints, and also if its text is still in the buffer when the command ends."""
    old: Any = sys.stdout
    if old is not sys.__stdout__:  # the program that called has taken it over
        yield
        return
    new = io.TextIOWrapper(
        io.BufferedWriter(_Checked(old and getattr(old.buffer, "raw", old.buffer))),
        old.encoding if old else "utf-8",
        "backslashreplace",
        line_buffering=old is None or old.line_buffering or old.write_through,
    )
    with redirect_stdout(new):
        try:
            yield
        finally:
            new.flush()
