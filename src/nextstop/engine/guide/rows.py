"""Several lists in one request. Each is asked for as the caller would ask for it alone."""

from collections.abc import Mapping
from typing import Any, get_args

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_PLACE_IDS, MAX_ROWS, MAX_SEEN
from nextstop.core.records.guide import Row, RowName
from nextstop.engine.dispatch import perform, performs
from nextstop.engine.services import Context
from nextstop.operations.arguments import WantedRow
from nextstop.operations.caller import Caller
from nextstop.operations.rows import RowOperations
from nextstop.operations.table import OPERATIONS, Request

_NAMES, _FIELDS = get_args(RowName), frozenset(WantedRow.__annotations__)


@performs(RowOperations.rows)
def rows(context: Context, caller: Caller, request: Request) -> list[Row]:
    """An error's field starts with `rows` and the row's index."""
    if not isinstance(request.rows, list | tuple) or not 1 <= len(request.rows) <= MAX_ROWS:
        raise InputError(f"rows must be a list of 1 to {MAX_ROWS} mappings.", "rows")
    found, taken = [], checks.texts("seen", request.seen, MAX_SEEN)
    for index, wanted in enumerate(request.rows):
        try:
            found.append(_row(context, caller, request, wanted, taken))
        except InputError as error:
            field = f"rows.{index}.{error.field}"
            raise type(error)(f"{field}: {error}", field) from None
        taken += [item.place_id for item in found[-1].items]
    return found


def _row(context: Context, caller: Caller, request: Request, wanted: Any, taken: list[str]) -> Row:
    if not isinstance(wanted, Mapping) or wanted.get("row") not in _NAMES:
        raise InputError(f"Each needs a row, which is one of {', '.join(_NAMES)}.", "row")
    for name in wanted.keys() - _FIELDS:
        raise InputError(f"A row has no argument {name!r}.", str(name))
    operation, user = OPERATIONS[wanted["row"]], request.user or None
    if operation.name == "recommend" and user is None:
        raise InputError("A visitor has no next place. Ask for discover instead.", "row")
    common = {x: getattr(request, x) for x in ("near", "now", "seen", "scenario")} | {"user": user}
    if operation.name == "similar":  # which looks around its place
        common = {"user": user, "scenario": request.scenario, "at": request.now}
    given = {x: value for x, value in common.items() if x in operation.parameters}
    given |= {x: value for x, value in wanted.items() if x != "row" and value is not None}
    given["exclude"] = [*checks.texts("exclude", given.get("exclude", ()), MAX_PLACE_IDS), *taken]
    answer = perform(context, caller, operation, operation.bound(given))
    return Row(wanted["row"], list(answer), answer.model, answer.request_id)
