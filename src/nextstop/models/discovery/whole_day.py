"""Which stops make the rest of a day, for a caller who names none."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from nextstop.core.limits import MAX_STOPS
from nextstop.models.discovery.outing import Leg, Setting, outing
from nextstop.models.discovery.stop_fit import Fit, Stop
from nextstop.models.discovery.stop_times import END_OF_NIGHT, hour_at, mealtime
from nextstop.models.discovery.topics import family_of

WORDS = "coffee", "cafe", "culture", "museum", "outdoors", "lunch", "dinner", "nightlife"
GAP_MINUTES, REST_MINUTES = 45, 100  # the least that is filled, and the same before dinner


def whole_day(setting: Setting, stops: Mapping[str, Stop]) -> list[Leg]:
    """`stops` has an optional one for each of `WORDS`.

    A chapel takes less time than a museum, so the gaps show only once the places are chosen.
    """

    def planned(words: list[str]) -> list[Leg]:
        return outing(setting, [stops[x] for x in words])

    day = planned(_outline(hour_at(setting.zone, setting.start_s), setting.zone))
    while len(day) < MAX_STOPS:
        for other in map(planned, _with_a_gap_filled(setting, day)):
            if len(other) > len(day) and _free_minutes(other) < _free_minutes(day):
                day = other
                break
        else:
            break
    return day


def _with_a_gap_filled(setting: Setting, day: list[Leg]) -> Iterator[list[str]]:
    words, fit = [x.stop.words for x in day], Fit(setting.places, setting.zone)
    has_museum = any(family_of(fit.category(x.place)) == "museum" for x in day)
    for i, (last, leg) in enumerate(pairwise(day), 1):
        if leg.free_minutes(last) >= (REST_MINUTES if leg.stop.meal == "dinner" else GAP_MINUTES):
            at = i - (i > 1 and last.stop.words == "cafe")  # sights close sooner than cafés do
            for more in ("museum", "culture", "outdoors")[has_museum:]:
                yield [*words[:at], more, *words[at:]]


def _free_minutes(day: list[Leg]) -> int:
    return sum(leg.free_minutes(last) for last, leg in pairwise(day))


def _outline(hour: float, zone: str) -> list[str]:
    """The words for the stops of the rest of a day."""
    if hour < END_OF_NIGHT:
        return ["nightlife"]
    lunch, dinner, is_evening = mealtime("lunch", zone), mealtime("dinner", zone), hour >= 16
    # Each with the hours between which it may begin, and the hours that it takes with the way.
    slots = (
        ("coffee", 8, 9.25, 0.9),
        ("culture", 10, lunch.latest - 2.5, 1.2),
        ("outdoors", 0, lunch.best - 0.25, 0.9),
        ("lunch", lunch.best, lunch.latest, 1.4),
        ("culture", 0, 16, 1.2),
        ("outdoors", 0, dinner.best - 1.25, 0.9),
        ("cafe", 0, dinner.best - 1, 0.8),
        ("culture", 0, dinner.best - 1, 1.2),
        ("dinner", dinner.best, dinner.latest, 1.4),
    )
    stops = []
    for words, earliest, latest, hours in slots:
        if hour <= latest:
            stops.append(words)
            hour = max(hour, earliest) + hours
    return stops + ["nightlife"] * is_evening
