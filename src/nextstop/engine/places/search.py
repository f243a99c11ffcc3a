"""`search_places`: public places and the user's own, by words and filters."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_RECOMMENDATIONS
from nextstop.core.records.places import Place
from nextstop.engine.dispatch import performs
from nextstop.engine.guide.questions import seconds
from nextstop.engine.places.name_index import NameIndex, Names, nearest_first
from nextstop.engine.places.queries import known_as
from nextstop.engine.places.selecting import own_private, personal_of, rows_of, selection_for
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.places import PlaceOperations
from nextstop.operations.table import Request

MAX_FROM_TREE = 1000  # a search for more is quicker without it


@performs(PlaceOperations.search_places)
def search_places(context: Context, caller: Caller, request: Request) -> list[Place]:
    user, near, radius_km = request.user, request.near, request.radius_km
    offset, limit = request.window or (
        request.offset,
        checks.count("n", request.n, MAX_RECOMMENDATIONS),
    )
    text = checks.text("text", request.text).strip()
    if not isinstance(offset, int) or offset < 0:
        raise InputError("offset must be a whole number from 0.", "offset")
    if radius_km is not None and near is None:
        raise InputError("radius_km needs near.", "radius_km")
    near = None if near is None else checks.position("near", near)
    radius_m = math.inf if radius_km is None else checks.positive("radius_km", radius_km) * 1000
    count, rows = offset + limit, None
    with context.world() as world:
        catalogue, own = world.places, own_private(world, user)
        given, selection = personal_of(world, user).names, selection_for(world, request)
        unwanted = rows_of(world, user or "", "exclude", request.exclude or ())
        at_s = seconds(world, user or "", near, "at", request.at)
        if selection and not (text or request.include_closed):
            rows = selection.rows
        elif (
            near
            and not (text or selection or unwanted or request.open_only)
            and count <= MAX_FROM_TREE
        ):
            rows = catalogue.nearest(near, 2 * count, radius_m)
            if np.sum(catalogue.table["closed"][rows]) > count:
                rows = None

    def shown(rows: np.ndarray) -> np.ndarray:
        table = catalogue.table
        keep = ~table["private"][rows] | np.isin(rows, own)
        if not request.include_closed or user is not None:
            keep &= ~table["withdrawn" if request.include_closed else "closed"][rows]
        return np.asarray(rows[keep])

    def first_of(rows: np.ndarray, count: int, pulls: np.ndarray | None = None) -> np.ndarray:
        rows = rows[selection.passes(rows)] if selection else rows
        rows = rows[~np.isin(rows, unwanted)] if unwanted else rows
        if request.open_only:
            with context.world():
                rows = rows[catalogue.open_at(rows, at_s) > 0]
        if near:
            return nearest_first(catalogue, rows, near, count, radius_m, pulls)
        if pulls is not None:  # the user's own, the famous, and then the rest as they came
            is_own = np.isin(rows, [*own, *given])
            ahead = np.flatnonzero(is_own | (pulls[rows] > 0))
            order = np.lexsort((-pulls[rows[ahead]], ~is_own[ahead]))
            rows = np.append(rows[ahead[order]], np.delete(rows, ahead)[:count])
        return rows[:count]

    # Rows never move, so this scan need not hold up other requests.
    if text:
        names, rows = NameIndex.of(catalogue).seen_with(catalogue, own, given), own[:0]
        for tier, pulls in _tiers(names, text, shown):
            if len(rows := np.append(rows, first_of(tier, count - len(rows), pulls))) >= count:
                break
    else:
        rows = np.append(own, np.flatnonzero(~catalogue.table["private"]) if rows is None else rows)
        rows = first_of(shown(rows), count)
    with context.world():
        page = (row for row in shown(rows[offset:count]).tolist() if catalogue.ids[row])
        found = [known_as(catalogue[row], given.get(row)) for row in page]
        return catalogue.with_open_state(found, at_s)


def _tiers(
    names: Names, text: str, shown: Callable[[np.ndarray], np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows of each grade, the best first, with all pulls.

    A typo is forgiven if nothing that the caller may see matches, whatever the filters leave.
    """
    for with_typos in False, True:
        (grades, pulls), is_found = names.matching(text, with_typos), False
        for grade in range(grades.max(initial=0), 0, -1):
            if len(rows := shown(np.flatnonzero(grades == grade).astype(np.int32))):
                is_found = True
                yield rows, pulls
        if is_found:
            return
