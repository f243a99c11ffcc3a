"""Reading and searching places."""

from nextstop.core import checks
from nextstop.core.limits import MAX_RECOMMENDATIONS
from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.records.places import LabelledCategory, Place
from nextstop.engine.dispatch import performs
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.places import PlaceOperations
from nextstop.operations.table import Request


@performs(PlaceOperations.place)
def place(context: Context, caller: Caller, request: Request) -> Place:
    return context.places.get(request.place_id, caller.user)


@performs(PlaceOperations.search_places)
def search_places(context: Context, caller: Caller, request: Request) -> list[Place]:
    offset, limit = request.window or (
        request.offset,
        checks.count("n", request.n, MAX_RECOMMENDATIONS),
    )
    which = {
        x: getattr(request, x) for x in ("text", "near", "radius_km", "category", "include_closed")
    }
    return context.places.search(request.user, **which, limit=limit, offset=offset)


@performs(PlaceOperations.sample_places)
def sample_places(context: Context, caller: Caller, request: Request) -> list[Place]:
    limit = checks.count("limit", request.limit, MAX_RECOMMENDATIONS)
    return context.places.sample(request.near, request.radius_km, limit, caller.user)


@performs(PlaceOperations.categories)
def categories(context: Context, caller: Caller, request: Request) -> list[str]:
    return context.places.categories(context.days.overview(request.user).position, request.user)


@performs(PlaceOperations.category_labels)
def category_labels(context: Context, caller: Caller, request: Request) -> list[LabelledCategory]:
    return [
        LabelledCategory(x, kind_of(x), label_of(x)) for x in categories(context, caller, request)
    ]
