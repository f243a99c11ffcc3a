"""Reading places, and what those around a position are."""

from datetime import UTC, datetime

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import are_within, unit_vector
from nextstop.core.limits import MAX_COUNTED_KM, MAX_RECOMMENDATIONS
from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.places.opening_days import week_of
from nextstop.core.places.tag_counts import count_tags
from nextstop.core.records.places import LabelledCategory, OpeningDay, Place, TagCount
from nextstop.engine.dispatch import performs
from nextstop.engine.places.selecting import own_private, selection_for
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.places import PlaceOperations
from nextstop.operations.table import Request


@performs(PlaceOperations.place)
def place(context: Context, caller: Caller, request: Request) -> Place:
    return context.places.get(request.place_id, caller.user)


@performs(PlaceOperations.opening_days)
def opening_days(context: Context, caller: Caller, request: Request) -> list[OpeningDay]:
    found = context.places.get(request.place_id, caller.user)
    time_s = checks.moment_s("at", request.at or datetime.now(UTC), found.zone)
    return week_of(found, time_s)


@performs(PlaceOperations.tag_counts)
def tag_counts(context: Context, caller: Caller, request: Request) -> list[TagCount]:
    near = checks.position("near", request.near)
    if (radius_m := checks.positive("radius_km", request.radius_km) * 1000) > MAX_COUNTED_KM * 1000:
        raise InputError(f"radius_km must be at most {MAX_COUNTED_KM}.", "radius_km")
    with context.world() as world:
        catalogue, selection = world.places, selection_for(world, request)
        rows = np.append(catalogue.around(near, radius_m), own_private(world, request.user))
        spots = catalogue.table.take(rows)
        rows = rows[are_within(spots, unit_vector(*near), radius_m) & ~spots["closed"]]
        return count_tags(catalogue, rows[selection.passes(rows)] if selection else rows)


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
