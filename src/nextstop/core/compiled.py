"""Numba for the hot loops."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable

from nextstop.core import progress

F = TypeVar("F", bound=Callable)
_uncached: list[Any] = []


def compiled(function: F) -> F:
    """Compile on first call, release the GIL, and keep the machine code for the next process.

    Numba notices edits only to the function's own file: after changing a `subroutine` that other
    files call, run `make clean-cache`.
    """
    return _cached(function, nogil=True)


def compiled_with_gil(function: F) -> F:
    """For calls of microseconds, which are shorter than the wait to get the GIL back."""
    return _cached(function, nogil=False)


def _cached(function: F, nogil: bool) -> F:
    dispatcher = numba.njit(nogil=nogil, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # a read-only install with no home folder has nowhere to cache
        _uncached.append(dispatcher)
    return cast(F, dispatcher)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own would first import all that it can compile, SciPy too: a third of a command."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if (found := self._load_overload(sig, target_context)) is not None:
                return found
        progress.before_compiling()
        return None


def keep_in(folder: Path) -> None:
    """Keep the machine code there, if Numba has found nowhere else."""
    if _uncached:
        with suppress(OSError, RuntimeError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            numba.config.CACHE_DIR = str(folder)  # for functions that are defined later, too
            while _uncached:
                _uncached[-1]._cache = _Cache(_uncached[-1].py_func)
                _uncached.pop()


def allocating_subroutine(function: F) -> F:
    """For functions that only compiled code calls, and that allocate arrays."""
    return cast(F, register_jitable(error_model="numpy")(function))


def subroutine(function: F) -> F:
    """For functions that only compiled code calls. They compile and run faster, but cannot
    allocate arrays: they go without reference counting."""
    return cast(
        F,
        register_jitable(error_model="numpy", fastmath={"arcp", "contract"}, _nrt=False)(function),
    )


def vectorised_subroutine(function: F) -> F:
    """A `subroutine` whose sums may be taken in any order, so that its loop runs on vectors."""
    return cast(F, register_jitable(error_model="numpy", fastmath=True, _nrt=False)(function))


@subroutine
def first_from(keys: np.ndarray, key: int) -> int:
    """In sorted keys, the position of the first that is at least this one."""
    low, size = 0, len(keys)
    while size:
        half = size >> 1
        is_below = keys[np.uint64(low + half)] < key
        low, size = (low + half + 1, size - half - 1) if is_below else (low, half)
    return low


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts loading an item that compiled code will soon read.

    Visits lie scattered in memory, and waiting for them one at a time takes most of a scan.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", fnty=kind), [address, *flags]
        )

    return numba.void(array, index), emit
