"""The tools. Their docstrings and argument types are all that an assistant knows of them."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import Position, apart_m
from nextstop.core.places.kinds import Kind
from nextstop.core.records.guide import FeedbackKind, Recommendation
from nextstop.core.records.habits import Area
from nextstop.core.records.places import LabelledDetails
from nextstop.operations.doors import UserView

Rows = list[dict[str, Any]]
Count = Annotated[int, Field(ge=1, le=30, description="The most to give.")]
Time = Annotated[
    datetime | None,
    Field(description="ISO 8601, such as 2026-05-08T19:00. With no zone, the user's local time."),
]
Near = Annotated[
    str | None,
    Field(description='The name of one of `areas` such as "Work", a place_id, or "LAT,LON".'),
]
Radius = Annotated[float | None, Field(gt=0, description="Only places this close to `near`.")]
MAX_ROWS = 30
AREA_REACH_M = 200


class Tools:
    """No reply has a position, and none tells of a hidden area."""

    READING = (
        *("areas", "search_visits", "time_spent", "routines", "forecast"),
        *("recommend", "discover", "plan", "search_places", "feedback"),
    )
    WRITING = "add_feedback", "add_visit"

    def __init__(self, me: UserView) -> None:
        self._me = me

    def areas(self, n: Count = 10) -> Rows:
        """The spots that the user goes to most, such as Home and Work. Use a name as `near`."""
        return [
            {"name": x.name, "visits": x.visits, "days": x.days, "last_visit": x.last_visit}
            for x in self._shown_areas()[:n]
        ]

    def search_visits(
        self, text: str = "", n: Count = 5, since: Time = None, until: Time = None
    ) -> Rows:
        """The user's past visits, latest first: "when was I last at the dentist?", "where was I?".

        Every word of `text` must occur in the place's name or category, so try one short word, and
        then others. Leave it empty for all visits. No match means that none was recorded.
        """
        return [
            {"from": x.time, "to": x.end, "place_id": None if x.mined else x.place_id} | _about(x)
            for x in self._me.search_visits(text, n, since=since, until=until)
        ]

    def time_spent(self, since: Time = None, until: Time = None, n: Count = 10) -> Rows:
        """Hours and visits at each spot in a period, most first. A check-in alone adds no hours."""
        hidden = {x.id for x in self._me.areas() if x.hidden}
        spent = [x for x in self._me.time_spent(since, until) if x.id not in hidden]
        return [{"name": x.name, "hours": round(x.hours, 1), "visits": x.visits} for x in spent[:n]]

    def routines(self, now: Time = None, n: Count = 10) -> Rows:
        """The user's habits, such as being at Work most weekdays, as of `now` or the clock."""
        return [
            {"habit": x.description, "stay_minutes": x.stay_minutes, "next": x.next_arrival}
            | {"ended_on": x.until if x.ended else None}
            for x in self._me.routines(now=now)[:n]
        ]

    def forecast(self, days: Annotated[int, Field(ge=1, le=14)] = 1, now: Time = None) -> Rows:
        """Where the user will probably be in the days after `now` or the clock, soonest first."""
        return [
            {"name": x.area_name, "arrives": x.time, "stay_minutes": x.stay_minutes}
            | {"probability": round(x.probability, 2)}
            for x in self._me.forecast(days, n=1, now=now)[:MAX_ROWS]
        ]

    def recommend(
        self, near: Near = None, at: Time = None, radius_km: Radius = None, n: Count = 5
    ) -> Rows:
        """Where the user is likeliest to go next, or at a time. These are mostly known places."""
        found = self._me.recommend(n, at=at, near=self._start(near), radius_km=radius_km)
        return self._suggested(found, near)

    def discover(
        self,
        kinds: list[Kind] | None = None,
        near: Near = None,
        at: Time = None,
        radius_km: Radius = None,
        n: Count = 5,
    ) -> Rows:
        """New places that the user would like, best first: "where should I eat near work tonight?".

        None is shut at the time `at` by its stated hours. One with no hours may be.
        """
        start = self._start(near) if near or radius_km else None
        found = self._me.discover(n, kinds=kinds, near=start, at=at, radius_km=radius_km)
        return self._suggested(found, near)

    def plan(self, kinds: list[Kind], start: Time = None, near: Near = None) -> Rows:
        """An outing with one stop of each kind, in order, each near the last and not shut."""
        stops = self._me.plan(start, kinds, self._start(near))
        return [
            {"arrive": stop.time, "stay_minutes": stop.stay_minutes} | place
            for stop, place in zip(stops, self._suggested([x.place for x in stops]), strict=True)
        ]

    def search_places(self, text: str, near: Near = None, n: Count = 5) -> Rows:
        """Public places by words of their name or category, nearest first, with their hours."""
        found = self._me.search_places(text, n + MAX_ROWS, near=self._start(near))
        return [{"place_id": x.id} | _about(x) for x in found if not x.private][:n]

    def feedback(self, kind: FeedbackKind = "save", n: Count = 10) -> Rows:
        """The places that the user has saved for later, liked or turned down, latest first."""
        hidden = [(x.lat, x.lon) for x in self._me.areas() if x.hidden]
        found = [
            x
            for x in self._me.feedback(kind)
            if all(apart_m((x.place.lat, x.place.lon), at) > AREA_REACH_M for at in hidden)
        ]
        return [{"place_id": x.place.id, "on": x.time.date()} | _about(x.place) for x in found[:n]]

    def add_feedback(self, place_id: str, kind: FeedbackKind) -> Rows:
        """Save, like, dislike or dismiss a place, when the user asks. The last two hide it."""
        self._me.add_feedback(place_id, kind)
        return [{"noted": kind} | _about(self._me.place(place_id))]

    def add_visit(self, place_id: str, time: Time = None) -> Rows:
        """Check the user in at a place, now or at an earlier time, when they ask for that."""
        time = time or datetime.now(UTC).replace(second=0, microsecond=0)  # a retry adds nothing
        return [{"is_new": self._me.add_visit(place_id, time)} | _about(self._me.place(place_id))]

    def _shown_areas(self) -> list[Area]:
        return [x for x in self._me.areas() if not x.hidden]

    def _hides_any(self) -> bool:
        return any(x.hidden for x in self._me.areas())

    def _start(self, near: str | None) -> Position | None:
        """By default the last visit that may be told of."""
        if not near:
            last = self._me.search_visits(n=1)
            if not last and self._hides_any():
                raise InputError("Say where to look, with near.", "near")
            return (last[0].lat, last[0].lon) if last else None
        for area in self._shown_areas():
            if area.name.casefold() == near.strip().casefold():
                return area.lat, area.lon
        try:
            place = self._me.place(near)
            return place.lat, place.lon
        except NotFoundError:
            pass
        try:
            lat, lon = map(float, near.split(","))
        except ValueError:
            raise InputError(
                "near is no area's name, place_id or LAT,LON. See areas and search_places.", "near"
            ) from None
        return lat, lon

    def _suggested(self, found: list[Recommendation], near: str | None = None) -> Rows:
        """A reason may name any past visit, and a distance may be from the last one."""
        reasons = 0 if self._hides_any() else 2
        return [
            {
                "place_id": x.place_id,
                "been_before": not x.is_new,
                "why": x.reasons[:reasons] or None,
            }
            | {"metres_away": round(x.distance_m) if near and x.distance_m is not None else None}
            | _about(x)
            for x in found
        ]


def _about(place: LabelledDetails) -> dict[str, Any]:
    told = {"name": place.name, "category": place.label}
    return told | {"address": place.address, "hours": place.opening_hours}
