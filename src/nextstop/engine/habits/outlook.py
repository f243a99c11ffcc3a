"""A user's routines and forecast as of one moment, put in words, dates and times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nextstop.core.local_time import date_of
from nextstop.core.records.guide import Recommendation
from nextstop.core.records.habits import Arrival, Routine
from nextstop.mining.areas import needs_no_preposition
from nextstop.mining.forecast import (
    Expected,
    History,
    doubts,
    expected_arrivals,
    freshness,
    next_due,
    today_of,
    visit_counts,
)
from nextstop.mining.routines import Attendance, Pattern, attendance_of
from nextstop.mining.timeline import UserTimeline

STILL_CURRENT = 0.25  # the freshness of a daily tracker's data a month after it stopped


@dataclass(frozen=True)
class Outlook:
    timeline: UserTimeline
    history: History  # up to now
    now_s: int

    def routines(self) -> list[Routine]:
        """The likeliest first, and those that have ended last."""
        found = [self._routine(label, attendance) for label, attendance in self._routines]
        return sorted(found, key=lambda routine: (routine.ended, -routine.probability))

    def arrivals(
        self, days: int, places_near: Callable[[int, int], list[Recommendation]]
    ) -> list[Arrival]:
        found = expected_arrivals(self.history, self.now_s, days, self._hidden)
        return [self._arrival(x, places_near(x.label, int(x.time.timestamp()))) for x in found]

    @cached_property
    def _hidden(self) -> frozenset[int]:
        return frozenset(label for label, area in enumerate(self.timeline.areas) if area.hidden)

    @cached_property
    def _today(self) -> int:
        return today_of(self.history, self.now_s)

    @cached_property
    def _routines(self) -> list[tuple[int, Attendance]]:
        return [
            (label, attendance_of(pattern, self.history.arrivals(label), self.history.observed))
            for label, pattern in self.history.routines
            if label not in self._hidden
        ]

    def _routine(self, label: int, attendance: Attendance) -> Routine:
        pattern = attendance.pattern
        return Routine(
            **self._area(label),
            kind=pattern.kind,
            description=self._sentence(label, pattern),
            arrival="{:02}:{:02}".format(*divmod(pattern.arrival_minute % 1440, 60)),
            stay_minutes=pattern.stay_minutes,
            probability=round(pattern.probability * freshness(self.history, self._today), 3),
            since=date_of(pattern.first_day),
            until=date_of(pattern.last_day),
            ended=pattern.ended,
            next_arrival=next_due(self.history, label, attendance, self.now_s),
            calendar={date_of(day).isoformat(): x for day, x in attendance.calendar.items()},
        )

    def _arrival(self, expected: Expected, places: list[Recommendation]) -> Arrival:
        label, day = expected.label, expected.day
        due = [
            self._sentence(label, pattern)
            for area, (pattern, *_) in self._routines
            if area == label and not pattern.ended and pattern.falls_on(day)
        ][:1]
        counts = visit_counts(self.history, label, day, self._today)
        reasons = [*due, *(f"You came {count}" for count in counts)]
        return Arrival(
            **self._area(label),
            time=expected.time,
            probability=round(expected.probability, 3),
            stay_minutes=expected.stay_minutes,
            description=due[0] if due else f"You were {self._where(label)} {counts[0]}",
            places=places,
            earliest=expected.earliest,
            latest=expected.latest,
            reasons=reasons + doubts(self.history, label, self._today),
        )

    def _area(self, label: int) -> dict[str, Any]:
        area, area_id = self.timeline.areas[label], self.timeline.area_ids[label]
        return {"area_id": area_id, "area_name": area.name, "lat": area.lat, "lon": area.lon}

    def _sentence(self, label: int, pattern: Pattern) -> str:
        is_past = pattern.ended or freshness(self.history, self._today) < STILL_CURRENT
        return f"You {'were' if is_past else 'are'} {self._where(label)} {pattern.describe()}"

    def _where(self, label: int) -> str:
        name = self.timeline.areas[label].name
        return name if needs_no_preposition(name) else f"at {name}"
