"""Where a plan begins, and which places each of its stops may choose from."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.local_time import zone_at
from nextstop.core.records.trips import Mode
from nextstop.core.world import NOTHING_SAID, World
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide.discover import company_for
from nextstop.engine.guide.questions import filters_for, query_of, seconds
from nextstop.engine.guide.stops import Asked
from nextstop.mining.trips.journeys import Pace
from nextstop.models.base import Model
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.stop_fit import Guides, fame_of
from nextstop.models.serving.filters import Filters
from nextstop.operations.table import Request

WORTH_THE_WAY_M, MOST_FAMOUS, LEAST_FAME = 5000.0, 15, 2.0
UNFILTERED: dict[str, Any] = dict.fromkeys(["where", "categories", "among"]) | {"exclude": ()}
PACE_STEP_M = 50


class PlanSearch:
    def __init__(self, world: World, request: Request, views: FriendViews, pace: Pace) -> None:
        self.world, self.request = world, request
        query = query_of(world, request.user, request.now, None, request.near)
        if request.start is not None:
            seconds(world, request.user, query.near, "start", request.start)  # so that it is named
            query = query_of(world, request.user, request.now, request.start, request.near)
        self.query, self.company = query, company_for(views, world, query, request)
        self.origin = query.position(world)
        if self.company.group and query.near is None:
            self.origin = self.company.group.centre
        self.radius_m = filters_for(world, query, self.changed(kinds=None)).radius_m
        self.saved = world.personal.get(query.user, NOTHING_SAID).saved
        anywhere = map(world.places.position, world.places.public()[:1].tolist())
        self.zone = zone_at(*(self.origin or next(anywhere, (0, 0))))
        self.start_s = query.at_s or -(-query.now_s // 300) * 300  # the next five minutes
        self._over = cache((pace.around(self.origin) if self.origin else pace).journey)

    def own_way(self, away_m: float) -> tuple[Mode, float] | None:
        found = self._over(math.ceil(away_m / PACE_STEP_M) * PACE_STEP_M)
        return (found.mode, found.minutes) if found else None

    def is_open_only(self, stop: Asked) -> bool:
        return bool(self.request.open_only or stop.sets("open_only"))

    def changed(self, **changes: Any) -> Request:
        return Request(**vars(self.request) | changes)

    def filters(self, stop: Asked, **changes: Any) -> Filters:
        wishes = [*self.request.wishes, *stop.wishes]
        own = {"kinds": None, "wishes": wishes, "open_only": self.is_open_only(stop)}
        return filters_for(self.world, self.query, self.changed(**own | changes))

    def guide(self, filters: Filters, near: Position | None, model: Model) -> Guide:
        return Guide(self.world, self.query._replace(near=near), filters, model, self.company)

    def guides(self, stop: Asked, model: Model) -> Guides:
        filters, most_m = self.filters(stop), 1000 * (stop.sets("radius_km") or math.inf)
        worthy = self._worth_the_way(filters, stop.sets("near") or self.origin)
        special = worthy and self.filters(stop, among=worthy)

        @cache
        def guide(is_special: bool, near: Position | None, radius_m: float | None) -> Guide:
            own = special if special and is_special else filters
            return self.guide(
                replace(own, radius_m=radius_m and min(radius_m, most_m)), near, model
            )

        def guides(near: Position | None, radius_m: float | None) -> list[Guide]:
            wider_m = radius_m and max(radius_m, WORTH_THE_WAY_M)
            return [
                guide(False, near, radius_m),
                *([guide(True, near, wider_m)] if special else []),
            ]

        return guides

    def _worth_the_way(self, filters: Filters, origin: Position | None) -> list[str]:
        """The saved and the famous, which the nearest places would otherwise crowd out."""
        places, selection = self.world.places, filters.selection
        rows = np.array(self.saved, np.int32)
        if origin is None:
            return []
        if selection:
            near = selection.nearest(origin, 5000, WORTH_THE_WAY_M)
            fame = fame_of(places, near)
            best = np.argsort(-fame, kind="stable")[:MOST_FAMOUS]
            rows = np.append(rows[selection.passes(rows)], near[best[fame[best] >= LEAST_FAME]])
        return [places.ids[row] for row in rows.tolist()]
