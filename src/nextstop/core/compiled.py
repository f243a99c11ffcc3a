"""Numba for the hot loops."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable)


def compiled(function: F) -> F:
    """Compile on first call, release the GIL, and keep the machine code for the next process.

    Numba notices edits only to the function's own file: after changing a compiled helper that
    other files call, run `make clean-cache`.
    """
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install with no home folder has nowhere to cache
        return cast(F, numba.njit(**options)(function))
