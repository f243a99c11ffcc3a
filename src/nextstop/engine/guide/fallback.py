"""Answering with a built-in model when the one in use has loaded, and then fails."""

import logging
import traceback
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from nextstop.core.errors import InputError, StoreError
from nextstop.models.base import Model
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.registry import GUIDE
from nextstop.models.simple.counting import Counting

T = TypeVar("T")
COUNTING = "counting"
_reported: WeakValueDictionary[int, Model] = WeakValueDictionary()


def or_counting(model: Model, use: Callable[[Model], T]) -> T:
    return _or_else(model, use, Counting, COUNTING)


def or_built_in_guide(model: Model | None, use: Callable[[Model], T]) -> T:
    return _or_else(model or BuiltInGuide(), use, BuiltInGuide, GUIDE)


def _or_else(model: Model, use: Callable[[Model], T], stand_in: type[Model], name: str) -> T:
    """The model is tried afresh each time, or one user's odd question could retire it for all."""
    try:
        return use(model)
    except (InputError, StoreError):
        raise
    except Exception as error:
        if type(model) is stand_in:
            raise
        result = use(stand_in())
        if id(model) not in _reported:
            _reported[id(model)] = model
            logging.getLogger("nextstop").error(  # not the message, which could quote a position
                "The model failed with %s, and may be damaged. `%s` answers when it does. "
                "Run `nextstop train` to replace it.\n%s",
                type(error).__name__,
                name,
                "".join(traceback.format_tb(error.__traceback__, -1)),
            )
        return result
