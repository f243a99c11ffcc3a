"""A place's hours as a table that people can read."""

from collections.abc import Sequence

from nextstop.core.local_time import DAY_S, date_of, offset_at
from nextstop.core.places.hours_syntax import DAY_MINUTES, rules_of
from nextstop.core.places.timetable import DOUBTFUL, Period, Site, periods_on
from nextstop.core.public_holidays import holiday_at
from nextstop.core.records.places import OpeningDay, Place


def week_of(place: Place, time_s: int) -> list[OpeningDay]:
    if not place.opening_hours or not (rules := rules_of(place.opening_hours)):
        return []
    site = Site(place.zone, (round(place.lat, 2), round(place.lon, 2)))
    first = (time_s + offset_at(place.zone, time_s)) // DAY_S
    return [_told(periods_on(rules, site, day), site, day) for day in range(first, first + 7)]


def _told(periods: Sequence[Period], site: Site, day: int) -> OpeningDay:
    sure: list[list[int]] = []
    for start, end, _ in sorted(x for x in periods if x.state != DOUBTFUL):
        if sure and start <= sure[-1][1]:
            sure[-1][1] = max(sure[-1][1], end)
        else:
            sure.append([start, end])
    in_doubt = any(not any(a <= x.start and x.end <= b for a, b in sure) for x in periods)
    times = ["-".join(map(_clock, span)) for span in sure]
    return OpeningDay(date_of(day), times, in_doubt, holiday_at(*site, day))


def _clock(minute: int) -> str:
    return "{:02}:{:02}".format(*divmod(minute - DAY_MINUTES * (minute > DAY_MINUTES), 60))
