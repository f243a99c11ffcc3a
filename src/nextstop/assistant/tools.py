"""The tools. Their docstrings and argument types are all that an assistant knows of them."""

from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated, Any

from pydantic import Field

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import Position, apart_m
from nextstop.core.history.timeline import SPOT_PREFIX, STAND_IN_PREFIX
from nextstop.core.limits import HIDDEN_M
from nextstop.core.places.kinds import Kind
from nextstop.core.records.guide import FeedbackKind, Recommendation
from nextstop.core.records.habits import Area
from nextstop.core.records.history import TimeSpent
from nextstop.core.records.places import LabelledDetails, Place
from nextstop.operations.doors import UserView

Rows = list[dict[str, Any]]
Count = Annotated[int, Field(ge=1, le=30, description="The most to give.")]
Time = Annotated[
    datetime | None,
    Field(description="ISO 8601, such as 2026-05-08T19:00. With no zone, the user's local time."),
]
Near = Annotated[
    str | None,
    Field(description='An area\'s name such as "Work", a place\'s name or id, or "LAT,LON".'),
]
Radius = Annotated[float | None, Field(gt=0, description="Only places this close to `near`.")]
Along = Annotated[
    list[str] | None,
    Field(min_length=2, max_length=2, description='Only places on the way, as ["Work", "Home"].'),
]
MAX_ROWS = 30


class Tools:
    """No reply has coordinates or a path, and none tells of a hidden area."""

    READING = (
        *("areas", "search_visits", "time_spent", "routines", "forecast"),
        *("trips", "journey", "summary"),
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
        then others, such as "cafe" or "food". Leave it empty for all visits. A date alone means the
        start of that day, so for one day give the next as `until`.
        """
        return [
            {"from": x.time, "to": x.end, "place_id": _id_of(x.place_id)} | _about(x)
            for x in self._me.search_visits(text, n, since=since, until=until)
        ]

    def time_spent(self, since: Time = None, until: Time = None, n: Count = 10) -> Rows:
        """Hours and visits at each spot in a period, most first. A check-in alone adds no hours."""
        hidden = self._hidden()
        spent = [x for x in self._me.time_spent(since, until) if not _is_named_for(x, hidden)]
        return [{"name": x.name, "hours": round(x.hours, 1), "visits": x.visits} for x in spent[:n]]

    def trips(self, since: Time = None, until: Time = None, n: Count = 10) -> Rows:
        """The user's trips between visits, latest first: "how did I get to work on Monday?"."""
        hidden = self._hidden()
        found = [x for x in self._me.trips(since, until) if not x.hidden]
        shown = [x for x in found if not any(_names(y, hidden) for y in (x.origin, x.destination))]
        return [
            {"start": x.start, "minutes": round(x.duration_s / 60), "km": _km(x.distance_m)}
            | {"from": x.origin, "to": x.destination, "by": [y.detail or y.mode for y in x.legs]}
            | {"straight_line_guess": x.inferred or None}
            for x in shown[::-1][:n]
        ]

    def journey(self, origin: Near, destination: Near, at: Time = None) -> Rows:
        """How the user usually goes between two spots, and how long it takes at about that time."""
        found = self._me.journey(*self._ends(origin, destination), at)
        return [
            {"by": found.mode, "minutes": found.minutes, "km": _km(found.distance_m)}
            | {"range_minutes": [found.shortest_minutes, found.longest_minutes]}
            | {"trips_on_this_route": found.trips}
        ]

    def summary(self, since: Time = None, until: Time = None) -> Rows:
        """A period in brief: "how far did I cycle in May?", "what was new last year?"."""
        found, hidden = self._me.summary(since, until), self._hidden()
        top, new = (
            [x.name for x in places if x.name and not _is_named_for(x, hidden)][:10]
            for places in (found.top_places, found.new_places)
        )
        shown = {x.id for x in self._shown_areas()}
        begun, ended = (
            [x.description for x in routines if x.area_id in shown]
            for routines in (found.routines_begun, found.routines_ended)
        )
        return [
            {"km": _km(found.distance_m), "trips": found.trips, "visits": found.visits}
            | {"km_by_mode": {x.mode: _km(x.distance_m) for x in found.modes}}
            | {"hours_by_mode": {x.mode: round(x.duration_s / 3600, 1) for x in found.modes}}
            | {"top_places": top, "new_places": new}
            | {"towns": [x.name or "unnamed" for x in found.towns[:MAX_ROWS]]}
            | {"routines_begun": begun, "routines_ended": ended}
        ]

    def routines(self, now: Time = None, n: Count = 10) -> Rows:
        """The user's habits, such as being at Work most weekdays, as of `now` or the clock."""
        shown = {x.id for x in self._shown_areas()}
        return [
            {"habit": x.description, "stay_minutes": x.stay_minutes}
            | {"next": x.next_arrival and _expected(x.next_arrival, x.time_known)}
            | {"ended_on": x.until if x.ended else None}
            for x in [x for x in self._me.routines(now=now) if x.area_id in shown][:n]
        ]

    def forecast(self, days: Annotated[int, Field(ge=1, le=14)] = 1, now: Time = None) -> Rows:
        """Where the user will probably be in the days after `now` or the clock, soonest first.

        It is empty if the user has no clear habits, or no data from the last 90 days.
        """
        shown = {x.id for x in self._shown_areas()}
        return [
            {"name": x.area_name, "arrives": _expected(x.time, x.time_known)}
            | {"stay_minutes": x.stay_minutes, "probability": round(x.probability, 2)}
            | {"leave_at": x.leave_at}
            for x in self._me.forecast(days, n=1, now=now)[:MAX_ROWS]
            if x.area_id in shown
        ]

    def recommend(
        self, near: Near = None, at: Time = None, radius_km: Radius = None, n: Count = 5
    ) -> Rows:
        """Where the user is likeliest to go next, or at a time. These are mostly known places."""
        found = self._me.recommend(n, at=at, near=self._start(near), radius_km=radius_km)
        return self._suggested(found, near)

    def discover(
        self,
        text: str = "",
        kinds: list[Kind] | None = None,
        near: Near = None,
        at: Time = None,
        radius_km: Radius = None,
        n: Count = 5,
        along: Along = None,
    ) -> Rows:
        """New places that the user would like, best first: "where should I eat near work tonight?".

        `text` takes a few plain words, such as "cheap vegan lunch" or "step-free museum". None is
        shut at the time `at` by its stated hours. One with no hours may be.
        """
        start = self._start(near) if near or (radius_km and not along) else None
        way = self._ends(*along) if along else None
        found = self._me.discover(
            n, text=text, kinds=kinds, near=start, at=at, radius_km=radius_km, along=way
        )
        for wish in found.understood:
            if wish.near:
                self._start(wish.near)  # which refuses a hidden Home or Work
        if last := found.emptied_by:
            message = f"No place is left with {last.words!r} ({last.meaning}). {last.note or ''}"
            raise NotFoundError(message.strip(), "text")
        return self._suggested(found, near)

    def plan(self, kinds: list[Kind], start: Time = None, near: Near = None) -> Rows:
        """An outing with one stop of each kind, in order, each near the last and not shut."""
        stops = self._me.plan(start, kinds, self._start(near))
        return [
            {"arrive": stop.time, "stay_minutes": stop.stay_minutes} | place
            for stop, place in zip(stops, self._suggested([x.place for x in stops]), strict=True)
        ]

    def search_places(self, text: str, near: Near = None, n: Count = 5) -> Rows:
        """Places by words of their name or category, nearest first, with their hours."""
        start, hidden = self._start(near), self._hidden()
        return [
            {
                "place_id": _id_of(x.id),
                "metres_away": start and _rounded(apart_m(start, (x.lat, x.lon))),
            }
            | _about(x)
            for x in self._me.search_places(text, n + MAX_ROWS, near=start)
            if not (x.private and _is_at(x, hidden))
        ][:n]

    def feedback(self, kind: FeedbackKind = "save", n: Count = 10) -> Rows:
        """The places that the user has saved for later, liked or turned down, latest first."""
        hidden = self._hidden()
        found = [x for x in self._me.feedback(kind) if not _is_at(x.place, hidden)]
        return [{"place_id": x.place.id, "on": x.time.date()} | _about(x.place) for x in found[:n]]

    def add_feedback(self, place_id: str, kind: FeedbackKind) -> Rows:
        """Save, like, dislike or dismiss a place, when the user asks. The last two hide it."""
        place = self._place(place_id)
        self._me.add_feedback(place.id, kind)
        return [{"noted": kind} | _about(place)]

    def add_visit(self, place_id: str, time: Time = None) -> Rows:
        """Check the user in at a place, now or at an earlier time, when they ask for that.

        If `is_new` is false, nothing was stored: it was there already, or the user has deleted it.
        """
        time = time or datetime.now(UTC).replace(second=0, microsecond=0)  # a retry adds nothing
        place = self._place(place_id)
        return [{"is_new": self._me.add_visit(place.id, time)} | _about(place)]

    def _shown_areas(self) -> list[Area]:
        hidden = self._hidden()
        return [x for x in self._me.areas() if not _is_named_for(x, hidden)]

    def _hidden(self) -> list[Area]:
        return [x for x in self._me.areas() if x.hidden]

    def _place(self, place_id: str) -> Place:
        """An assistant may remember the id of a place that has since been hidden."""
        with suppress(NotFoundError):
            place = self._me.place(place_id)
            if not (place.private and _is_at(place, self._hidden())):
                return place
        raise NotFoundError("There is no such place.", "place_id")

    def _start(self, near: str | None) -> Position | None:
        """By default the last visit that may be told of."""
        if not near:
            if (last := self._last_seen()) is None and self._hidden():
                raise InputError("Say where to look, with near.", "near")
            return last
        for area in self._shown_areas():
            if area.name.casefold() == near.strip().casefold():
                return area.lat, area.lon
        named = self._me.search_places(near, near=self._last_seen())
        for place_id in (
            near,
            *(x.id for x in named if (x.name or "").casefold() == near.casefold()),
        ):
            with suppress(NotFoundError):
                place = self._place(place_id)
                return place.lat, place.lon
        try:
            lat, lon = map(float, near.split(","))
        except ValueError:
            raise InputError(
                "near names no area or place, and is not LAT,LON. See areas and search_places.",
                "near",
            ) from None
        return lat, lon

    def _ends(self, origin: str | None, destination: str | None) -> tuple[Position, Position]:
        first, second = self._start(origin), self._start(destination)
        if first is None or second is None:
            raise InputError("Say where the way begins and ends.")
        return first, second

    def _last_seen(self) -> Position | None:
        return next(((x.lat, x.lon) for x in self._me.search_visits(n=1)), None)

    def _suggested(self, found: list[Recommendation], near: str | None = None) -> Rows:
        """A reason may name any past visit, and a distance may be from the last one."""
        reasons = 0 if self._hidden() else 2
        return [
            {
                "place_id": _id_of(x.place_id),
                "been_before": not x.is_new,
                "why": x.reasons[:reasons] or None,
            }
            | {"metres_away": _rounded(x.distance_m) if near and x.distance_m is not None else None}
            | {"detour_metres": None if x.detour_m is None else _rounded(x.detour_m)}
            | _about(x)
            for x in found
        ]


def _about(place: LabelledDetails) -> dict[str, Any]:
    told = {"name": place.name, "category": place.label}
    return told | {"address": place.address, "hours": place.opening_hours}


def _id_of(place_id: str) -> str | None:
    """A bare spot is asked about by its name."""
    return None if place_id.startswith((STAND_IN_PREFIX, SPOT_PREFIX)) else place_id


def _rounded(metres: float) -> int:
    return max(round(metres / 50), 1) * 50


def _is_at(place: Place, hidden: list[Area]) -> bool:
    return any(apart_m((place.lat, place.lon), (x.lat, x.lon)) <= HIDDEN_M for x in hidden)


def _is_named_for(spot: Area | TimeSpent, hidden: list[Area]) -> bool:
    """Also a second area at the same place, whose name is that of the first with a bearing."""
    return any(spot.id == x.id for x in hidden) or _names(spot.name, hidden)


def _names(name: str | None, hidden: list[Area]) -> bool:
    stem = (name or "").partition(", ")[0].removeprefix("near ")
    return any(stem == x.name.partition(", ")[0] for x in hidden)


def _km(metres: float) -> float:
    return round(metres / 1000, 1)


def _expected(time: datetime, is_known: bool) -> date:
    return time if is_known else time.date()
