"""nextstop learns where people go and recommends where they will want to go next."""

from importlib import import_module

import lazy_loader

# Imported on first use, so that `nextstop --help` and the client do not wait for Numba.
_export, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    return _export(name)
