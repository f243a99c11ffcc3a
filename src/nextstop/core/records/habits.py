"""Records of areas, routines and the forecast."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from nextstop.core.records.guide import Recommendation

DayOutcome = Literal["hit", "miss", "unobserved"]


@dataclass(frozen=True)
class Area:
    """A spot that one user keeps returning to, made of their stays and check-ins.

    Attributes:
        id: Its id, which lasts through later imports and mining.
        name: The name that the user gave it, or else one such as "Home" or "near Corner Cafe".
        lat: Latitude of its centre, in degrees.
        lon: Longitude of its centre, in degrees.
        visits: How many times the user came.
        days: On how many different local days they came.
        first_visit: The first arrival, in local time with its offset.
        last_visit: The latest arrival, in local time with its offset.
        hidden: Whether the user has left it out of routines, forecasts and recommendations.
    """

    id: str
    name: str
    lat: float
    lon: float
    visits: int
    days: int
    first_visit: datetime
    last_visit: datetime
    hidden: bool


@dataclass(frozen=True)
class Routine:
    """A habit of coming to an area, or of going to a kind of place.

    Attributes:
        area_id: The area's id.
        area_name: The area's name.
        lat: The area's latitude, in degrees.
        lon: The area's longitude, in degrees.
        kind: Its schedule: `most_days`, `weekdays`, `weekends`, `weekly`, `fortnightly`,
            `monthly_date`, `monthly_weekday` or `every_n_days`.
        description: The routine as a sentence, addressed to the user.
        arrival: The usual local time of arrival, such as `18:30`.
        stay_minutes: The usual length of the stay. None if that is unknown, as with check-ins.
        probability: The chance that the forecast gives its next arrival, from 0 to 1. It fades
            once the user's data has stopped.
        since: The local day on which it was first kept.
        until: The local day on which it was last kept.
        ended: Whether the user has given it up.
        next_arrival: The `time` of the first arrival in the forecast that keeps it. None if it
            has ended, or if the forecast lists no such arrival within 70 days.
        calendar: Up to 21 of the latest days on which it was due, oldest first. Each ISO date maps
            to `hit`, `miss` or `unobserved`. A hit is an arrival at about the time that the
            description gives, or being there already.
        place_kind: None for an area. For a routine by kind, the kind of place, such as `food`.
            Then `area_name` is a phrase such as "Lunch out near Work", `area_id` is that of the
            area nearby, and the position is the middle of the places that the user goes to.
        time_known: As for its next `Arrival`. If it is false, show only the day of `next_arrival`.
    """

    area_id: str
    area_name: str
    lat: float
    lon: float
    kind: str
    description: str
    arrival: str
    stay_minutes: int | None
    probability: float
    since: date
    until: date
    ended: bool
    next_arrival: datetime | None
    calendar: dict[str, DayOutcome]
    place_kind: str | None = None
    time_known: bool = True


@dataclass(frozen=True)
class Arrival:
    """One item of a forecast, with places to try near it.

    Attributes:
        time: When the user is expected, in local time with its offset.
        area_id: The area's id.
        area_name: The area's name.
        lat: The area's latitude, in degrees.
        lon: The area's longitude, in degrees.
        probability: From 0 to 1. An area's likeliest arrival on a day has the chance that they
            come that day. Any other has the chance that they come at about its time.
        stay_minutes: The usual length of the stay, cut short at the next likely arrival. None if
            the length is unknown, as with check-ins.
        description: The routine that it keeps, or else a count of recent visits, as a sentence.
        places: Destinations within 3 km of the area that are not shut then, best first.
        earliest: The start of the range in which they usually come on such a day.
        latest: The end of that range.
        reasons: Short sentences on why it is expected, and on what makes it less likely.
        place_kind: As for a `Routine`. If it is set, `places` are of that kind.
        leave_at: When to set out to be there at `time`, by the user's usual journey. None if their
            trips do not tell.
        leave_from: The name of the area from which that journey starts.
        time_known: False if only the day is forecast. Then `time` just orders the day's arrivals,
            and neither it nor the range should be shown.
    """

    time: datetime
    area_id: str
    area_name: str
    lat: float
    lon: float
    probability: float
    stay_minutes: int | None
    description: str
    places: list[Recommendation]
    earliest: datetime
    latest: datetime
    reasons: list[str]
    place_kind: str | None = None
    leave_at: datetime | None = None
    leave_from: str | None = None
    time_known: bool = True


@dataclass(frozen=True)
class CalibrationBand:
    """The (area, day) pairs that a backtest gave a chance in one fifth of the scale.

    Attributes:
        low: The band holds chances above this.
        high: It holds chances up to this.
        forecasts: How many pairs it holds.
        probability: Their mean chance.
        came_true: How many of them had a visit.
    """

    low: float
    high: float
    forecasts: int
    probability: float
    came_true: int


@dataclass(frozen=True)
class ForecastScore:
    """How often the forecast would have been right. A share is None where nothing was counted.

    Attributes:
        users: How many users had a week to score, which takes over four weeks of data.
        weeks: How many weeks were forecast, over all users.
        visits: The (area, day) pairs that had an arrival in those weeks, new areas included.
        forecasts: The pairs that were given a chance of 0.2 or more.
        precision: The share of those forecasts that came true.
        recall: The share of the visits that were forecast.
        last_week_precision: The precision of the rule "same as last week".
        last_week_recall: That rule's recall.
        precision_at_last_week_recall: The precision of the likeliest pairs, taking just enough of
            them to reach that rule's recall.
        calibration: Chances against outcomes, for each fifth of the scale that has any.
    """

    users: int
    weeks: int
    visits: int
    forecasts: int
    precision: float | None
    recall: float | None
    last_week_precision: float | None
    last_week_recall: float | None
    precision_at_last_week_recall: float | None
    calibration: list[CalibrationBand]
