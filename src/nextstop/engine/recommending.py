"""From a caller's question to a list of recommendations."""

import time
from datetime import datetime

from nextstop.core.errors import InputError
from nextstop.core.geo import Position, distance_m
from nextstop.core.local_time import zone_at
from nextstop.core.records import Recommendation
from nextstop.core.world import World
from nextstop.engine import checks
from nextstop.models.base import Model
from nextstop.models.query import Query, Scores, ask
from nextstop.models.ranking import Filters, Only, top
from nextstop.models.reasons import Reasons


def query_for(
    world: World, user: str, now: datetime | None, at: datetime | None, near: Position | None
) -> Query:
    row = world.users.find(checks.identifier("user", user))
    near = None if near is None else checks.position("near", near)

    now_s = seconds(world, user, near, "now", now)
    at_s = None if at is None else seconds(world, user, near, "at", at)
    # A question about a past moment is asked from that moment.
    return ask(world, row, now_s if at_s is None else min(now_s, at_s), at_s=at_s, near=near)


def filters_for(
    world: World, query: Query, radius_km: float | None, category: str | None, only: Only | None
) -> Filters:
    if only not in (None, "new", "known"):
        raise InputError('only must be "new" or "known".')
    if radius_km is not None and query.near is None and not len(query.history):
        raise InputError(
            "radius_km needs near, since this user has no visit to measure from.", "radius_km"
        )
    return Filters(
        radius_m=None if radius_km is None else checks.positive("radius_km", radius_km) * 1000,
        category=None if category is None else checks.text("category", category),
        only=only,
        dismissed=world.dismissed.get(query.user, ()),
    )


def explained(world: World, query: Query, best: Scores) -> list[Recommendation]:
    reasons = Reasons(world, query, best.places)
    spots, position = world.places.table[best.places], query.position(world)
    distances = [None] * len(spots)
    if position is not None:
        distances = distance_m(*position, spots["lat"], spots["lon"]).round(1).tolist()
    items = []
    for row, score, away_m in zip(
        best.places.tolist(), best.values.tolist(), distances, strict=True
    ):
        place = world.places[row]
        items.append(
            Recommendation(
                place_id=place.id,
                name=place.name,
                category=place.category,
                lat=place.lat,
                lon=place.lon,
                score=score,
                distance_m=away_m,
                is_new=reasons.is_new(row),
                reasons=reasons.of(row, away_m),
                probability=score if best.are_probabilities else None,
            )
        )
    return items


def seconds(
    world: World, user: str, near: Position | None, name: str, moment: datetime | None
) -> int:
    """A moment as UTC seconds. None is the clock, and one with no zone is the user's local time."""
    if moment is None:
        return int(time.time())
    if not isinstance(moment, datetime) or moment.utcoffset() is not None:
        return checks.moment_s(name, moment)
    zone, row = "UTC", world.users.find(user)
    if near is not None:
        zone = zone_at(*near)
    elif row >= 0 and len(rows := world.by_user[row]):
        zone = world.places[world.visits["place"][rows[-1]]].zone
    return checks.moment_s(name, moment, zone)


def prepare(model: Model, world: World, users: int) -> None:
    latest = world.visits["user"][world.in_time_order()[-users:]]
    queries = [ask(world, user, int(time.time())) for user in set(latest.tolist())]
    model.prepare(world, queries)
    for query in queries[:1]:  # loads or compiles all that an answer needs
        explained(world, query, top(model, world, query, Filters(), 1))
