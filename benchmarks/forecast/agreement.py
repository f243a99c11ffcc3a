"""Whether routines, the forecast and the calendar file say the same, for people with GPS."""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from icalendar import Calendar

import nextstop
from benchmarks.common import table
from nextstop.engine.habits.icalendar_file import as_calendar

MOMENTS, FIRST_DAY, DAYS = 10, 14, 7
AGREES = timedelta(minutes=75)


def checks(engine: nextstop.Engine, user: str, now: datetime) -> Iterator[tuple[str, bool]]:
    routines, week = engine.routines(user, now=now), engine.forecast(user, DAYS, n=1, now=now)
    for routine in routines:
        own = [x for x in week if x.area_id == routine.area_id]
        own = [x for x in own if x.place_kind == routine.place_kind]
        due = routine.next_arrival
        if due and due < now + timedelta(days=DAYS):
            said = due, routine.probability, routine.time_known
            is_listed = any((x.time, x.probability, x.time_known) == said for x in own)
            yield "A routine's next arrival is listed, with its time and chance", is_listed
        for x in own:
            if routine.description in x.reasons:
                yield "No arrival of a routine comes before its next", bool(due and due <= x.time)
    events = Calendar.from_ical(as_calendar(week)).walk("VEVENT")
    yield "Each event has its own id", len({str(x["uid"]) for x in events}) == len(week)
    for x, event in zip(week, events, strict=True):
        is_same = event.start == (x.time if x.time_known else x.time.date())
        if x.time_known and x.stay_minutes:
            is_same &= event.end - event.start == timedelta(minutes=x.stay_minutes)
        is_same &= f"({x.probability:.0%} likely)" in event["description"]
        yield "An event has its arrival's time, length and chance", is_same
        if clock := re.search(r"around (\d\d):(\d\d)", x.description):
            usual = x.time.replace(hour=int(clock[1]) % 24, minute=int(clock[2]))
            off = abs(x.time - usual)
            yield (
                "An arrival is near the time in its reason",
                min(off, timedelta(1) - off) <= AGREES,
            )
    for one, following in pairwise(week):
        yield "Two arrivals have different times", one.time < following.time


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="fixes with a user column")
    counts = Counter[tuple[str, bool]]()
    with tempfile.TemporaryDirectory() as home, nextstop.open(home) as engine:
        engine.import_file(parser.parse_args().file)
        for user in engine._context.habits.users():
            times = [x.time for x in engine.visits(user)]
            first = min(times) + timedelta(days=FIRST_DAY)
            for step in range(MOMENTS):  # at whatever hours they fall
                counts.update(checks(engine, user, first + (max(times) - first) * step / MOMENTS))
    names = dict.fromkeys(name for name, _ in counts)
    table(["Check", "Held", "Failed"], ([x, counts[x, True], counts[x, False]] for x in names))
