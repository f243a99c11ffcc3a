"""Compiling each thing once in a run of the tests."""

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
