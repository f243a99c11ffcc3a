"""The one way from any door to an operation's function. Rights, ids and times are settled here."""

from collections.abc import Callable
from datetime import datetime
from importlib import import_module
from typing import Any, TypeVar

from nextstop.core import checks
from nextstop.core.limits import MAX_PLACE_IDS
from nextstop.engine.guide.wishes import wishes_in
from nextstop.engine.places.whereabouts import position_of
from nextstop.engine.services import Context
from nextstop.operations.arguments import Meaning
from nextstop.operations.caller import VISITOR, Caller
from nextstop.operations.table import Operation, Request, operation_of

T = TypeVar("T")
Function = Callable[[Context, Caller, Request], T]
FUNCTIONS: dict[str, Function] = {}
# With no user, these answer as for a visitor, and all others from the operator's view.
_FOR_VISITORS = "discover", "trending", "rows"
_MODULES = """accounts.settings friends.friendships friends.routines guide.events guide.experiments
guide.feedback guide.lists guide.plans guide.rows guide.saved_plans guide.scenarios habits.lists
history.editing history.recording history.summary history.trips history.visits ingest.imports
ingest.place_fetches monitoring.status places.curation places.lookup
places.search""".split()  # noqa: SIM905


def performs(method: Callable[..., T]) -> Callable[[Function[T]], Function[T]]:
    """Make a function the one of the operation that this method declares."""

    def enter(function: Function[T]) -> Function[T]:
        FUNCTIONS[operation_of(method).name] = function
        return function

    return enter


def perform(
    context: Context,
    caller: Caller,
    operation: Operation,
    arguments: dict[str, Any],
    window: tuple[int, int] | None = None,
) -> Any:
    """With a `window`, only so many items of a list are given, from that offset."""
    request = request_of(context, caller, operation, arguments)
    request.window = window
    result = FUNCTIONS[operation.name](context, caller, request)
    return result[window[0] : sum(window)] if window and not operation.is_windowed else result


def request_of(
    context: Context, caller: Caller, operation: Operation, arguments: dict[str, Any]
) -> Request:
    """`arguments` has a value for each of the operation's."""
    caller.require(operation.role, arguments.get("user"))
    operation.check_ids(arguments)
    request = Request(**arguments)
    for name in "among", "exclude":  # each may be read more than once
        if hasattr(ids := arguments.get(name), "__next__"):
            setattr(request, name, checks.texts(name, ids, MAX_PLACE_IDS))
    if caller.user is not None:
        request.user, request.confined = caller.user, True
    elif operation.name in _FOR_VISITORS and request.user is None:
        request.user = VISITOR
    if isinstance(near := arguments.get("near"), str) and "near" in operation.meanings:
        near = request.near = position_of(context, request.user, near)
    for name, meaning in operation.meanings.items():
        value = arguments[name]
        if meaning is Meaning.USERS_TIME and (value is not None or name not in operation.defaults):
            if near is not None and isinstance(value, datetime) and value.utcoffset() is None:
                near = checks.position("near", near)
            setattr(request, name, context.days.local_moment(request.user, name, value, near))
    if operation.meanings.get("text") is Meaning.WISHES and request.text not in ("", None):
        request.wishes = wishes_in(context, request, request.text)
    return request


def load_functions() -> None:
    for module in _MODULES:
        import_module(f"nextstop.engine.{module}")
