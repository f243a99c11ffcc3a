"""Answering with `counting` when the model in use has loaded, and then fails."""

import logging
import traceback
from collections.abc import Callable
from typing import Literal, TypeVar
from weakref import WeakValueDictionary

from nextstop.core.errors import InputError, StoreError
from nextstop.models.base import Model
from nextstop.models.simple.counting import Counting

T = TypeVar("T")
COUNTING = "counting"
Fallback = Literal["new_user", "model_failed"]  # why `counting` stood in
_reported: WeakValueDictionary[int, Model] = WeakValueDictionary()


def or_counting(model: Model, use: Callable[[Model], T]) -> T:
    """The model is tried afresh each time, or one user's odd question could retire it for all."""
    try:
        return use(model)
    except (InputError, StoreError):
        raise
    except Exception as error:
        if type(model) is Counting:
            raise
        result = use(Counting())
        if id(model) not in _reported:
            _reported[id(model)] = model
            logging.getLogger("nextstop").error(  # not the message, which could quote a position
                "The model failed with %s, and may be damaged. `counting` answers when it does. "
                "Run `nextstop train` to replace it.\n%s",
                type(error).__name__,
                "".join(traceback.format_tb(error.__traceback__, -1)),
            )
        return result
