"""Turns daily plans into a diary: where one person was at every moment."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import NamedTuple

from nextstop.core.local_time import HOUR_S
from nextstop.simulation.day import Planner
from nextstop.simulation.places import Place

MIN_STAY_S = 15 * 60


class Entry(NamedTuple):
    """A time at one place, in UTC. The gap before the next entry is the journey there."""

    place: Place
    arrival_s: int
    departure_s: int


def write_diary(home: Place, planner: Planner, start: datetime, until: datetime) -> list[Entry]:
    """Entries from `start`, at home, to `until`. Both are in the town's zone."""
    start_s, until_s = int(start.timestamp()), int(until.timestamp())
    diary = [Entry(home, start_s, start_s)]

    def travel_to(entry: Entry) -> None:
        last = diary.pop()
        if last.place is entry.place:
            diary.append(last._replace(departure_s=entry.departure_s))
        else:
            departure_s = entry.arrival_s - _travel_s(last.place, entry.place)
            diary.extend((last._replace(departure_s=departure_s), entry))

    def go_home() -> Entry:
        arrival_s = diary[-1].departure_s + _travel_s(diary[-1].place, home)
        return Entry(home, arrival_s, arrival_s)

    for entry in _planned(planner, start, until):
        rest = go_home()
        # With too little time to be worth going home, they linger where they are.
        if entry.arrival_s - _travel_s(home, entry.place) - rest.arrival_s >= MIN_STAY_S:
            travel_to(rest)
        travel_to(entry)
    travel_to(go_home())

    # A journey or a short stay that the end would cut off is never begun.
    while diary[-1].arrival_s > until_s - MIN_STAY_S:
        diary.pop()
    diary[-1] = diary[-1]._replace(departure_s=until_s)
    return diary


def _planned(planner: Planner, start: datetime, until: datetime) -> Iterator[Entry]:
    for number in range((until.date() - start.date()).days + 1):
        day = start.date() + timedelta(days=number)
        # Counted back from noon: clocks change at night, before anyone is up.
        midnight_s = int(datetime.combine(day, time(12), start.tzinfo).timestamp()) - 12 * HOUR_S
        for arrival, departure, place in planner.plan(day):
            yield Entry(place, midnight_s + round(arrival * 60), midnight_s + round(departure * 60))


def _travel_s(origin: Place, destination: Place) -> int:
    return round(origin.travel_minutes(destination) * 60)
