"""Compiling each thing once in a run of the tests."""

from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from sqlalchemy import Engine, event
from sqlalchemy.util import LRUCache


class _ByDialectName:
    """SQLAlchemy's keys start with the dialect, of which each store has an instance of its own."""

    def __init__(self):
        self._compiled = LRUCache(5000)

    def get(self, key):
        return self._compiled.get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[(key[0].name, *key[1:])] = compiled


def share_statements():
    """A test's store uses most statements just once, and compiling one costs more than that."""
    cache = _ByDialectName()
    event.listen(Engine, "engine_connect", lambda x: x.execution_options(compiled_cache=cache))


def share_machine_code(folder):
    """A process waits for a function that another is compiling, and then finds it in the cache."""
    compile_alone = Dispatcher.compile

    def compile_in_turn(dispatcher, signature):
        name = f"{dispatcher.py_func.__module__}.{dispatcher.py_func.__name__}"
        if not name.startswith("nextstop."):
            return compile_alone(dispatcher, signature)
        with global_compiler_lock, FileLock(folder / f"{name}.lock", is_singleton=True):
            return compile_alone(dispatcher, signature)

    Dispatcher.compile = compile_in_turn
