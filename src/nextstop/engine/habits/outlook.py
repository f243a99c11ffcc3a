"""A user's routines and forecast as of one moment, put in words, dates and times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nextstop.core.local_time import date_of
from nextstop.core.records.guide import Recommendation
from nextstop.core.records.habits import Arrival, Routine
from nextstop.engine.habits.wording import Subject, area_subject, kind_subject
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
        found = [
            self._routine(area_subject(self.timeline, label), attendance)
            for label, attendance in self._routines
        ]
        for x in self.history.kind_routines:
            attendance = attendance_of(x.pattern, x.arrivals, self.history.observed)
            subject = kind_subject(self.timeline, self.history, x)
            found.append(self._routine(subject, attendance, int(x.outings["start_s"][-1])))
        return sorted(found, key=lambda routine: (routine.ended, -routine.probability))

    def arrivals(
        self, days: int, places_near: Callable[[Subject, int], list[Recommendation]]
    ) -> list[Arrival]:
        found = expected_arrivals(self.history, self.now_s, days, self._hidden)
        return [self._arrival(x, places_near) for x in found]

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

    def _routine(self, subject: Subject, attendance: Attendance, came_s: int = 0) -> Routine:
        pattern = attendance.pattern
        return Routine(
            **self._area(subject),
            kind=pattern.kind,
            description=self._sentence(subject, pattern),
            arrival="{:02}:{:02}".format(*divmod(pattern.arrival_minute % 1440, 60)),
            stay_minutes=pattern.stay_minutes,
            probability=round(pattern.probability * freshness(self.history, self._today), 3),
            since=date_of(pattern.first_day),
            until=date_of(pattern.last_day),
            ended=pattern.ended,
            next_arrival=next_due(self.history, subject.label, attendance, self.now_s, came_s),
            calendar={date_of(day).isoformat(): x for day, x in attendance.calendar.items()},
        )

    def _arrival(
        self, expected: Expected, places_near: Callable[[Subject, int], list[Recommendation]]
    ) -> Arrival:
        label, day = expected.label, expected.day
        subject = area_subject(self.timeline, label)
        due = [
            self._sentence(subject, pattern)
            for area, (pattern, *_) in self._routines
            if area == label and not pattern.ended and pattern.falls_on(day)
        ][:1]
        counts = visit_counts(self.history, label, day, self._today)
        if routine := expected.by_kind:
            subject = kind_subject(self.timeline, self.history, routine)
            kept = attendance_of(routine.pattern, routine.arrivals, self.history.observed)
            due, counts = [self._sentence(subject, kept.pattern)], []
        reasons = [*due, *(f"You came {count}" for count in counts)]
        return Arrival(
            **self._area(subject),
            time=expected.time,
            probability=round(expected.probability, 3),
            stay_minutes=expected.stay_minutes,
            description=due[0] if due else f"{subject.past} {counts[0]}",
            places=places_near(subject, int(expected.time.timestamp())),
            earliest=expected.earliest,
            latest=expected.latest,
            reasons=reasons + doubts(self.history, label, self._today),
        )

    def _area(self, subject: Subject) -> dict[str, Any]:
        area = {"area_id": self.timeline.area_ids[subject.label], "area_name": subject.name}
        return area | {"lat": subject.lat, "lon": subject.lon, "place_kind": subject.place_kind}

    def _sentence(self, subject: Subject, pattern: Pattern) -> str:
        is_past = pattern.ended or freshness(self.history, self._today) < STILL_CURRENT
        return f"{subject.past if is_past else subject.present} {pattern.describe()}"
