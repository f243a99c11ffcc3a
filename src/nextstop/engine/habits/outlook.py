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
    LISTED_FROM,
    Expected,
    Habit,
    History,
    doubts,
    expected_arrivals,
    explains,
    freshness,
    next_arrivals,
    today_of,
    visit_counts,
)
from nextstop.mining.routines import Pattern
from nextstop.mining.timeline import UserTimeline

STILL_CURRENT = 0.25  # the freshness of a daily tracker's data a month after it stopped


@dataclass(frozen=True)
class Outlook:
    timeline: UserTimeline
    history: History  # up to now
    now_s: int

    def routines(self, changed_in: range | None = None) -> list[Routine]:
        """The likeliest first, and those that have ended last.

        With `changed_in`, only those that began or ended on one of those days.
        """
        habits = {
            number: habit
            for number, habit in enumerate(self.history.habits)
            if habit.by_kind or habit.label not in self._hidden
            if changed_in is None
            or habit.pattern.first_day in changed_in
            or (habit.pattern.ended and habit.pattern.last_day in changed_in)
        }
        is_any_live = not all(habit.pattern.ended for habit in habits.values())
        coming = next_arrivals(self.history, self.now_s, self._hidden) if is_any_live else {}
        found = [self._routine(habit, coming.get(number)) for number, habit in habits.items()]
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

    def _routine(self, habit: Habit, coming: Expected | None) -> Routine:
        pattern, subject = habit.pattern, self._subject(habit)
        chance = pattern.probability * freshness(self.history, self._today)
        listed = coming if coming and coming.probability >= LISTED_FROM else None
        return Routine(
            **self._area(subject),
            kind=pattern.kind,
            description=self._sentence(subject, pattern),
            arrival="{:02}:{:02}".format(*divmod(pattern.arrival_minute % 1440, 60)),
            stay_minutes=pattern.stay_minutes,
            probability=round(coming.probability if coming else chance, 3),
            since=date_of(pattern.first_day),
            until=date_of(pattern.last_day),
            ended=pattern.ended,
            next_arrival=listed.time if listed else None,
            calendar={date_of(day).isoformat(): x for day, x in habit.calendar.items()},
            time_known=listed.is_timed if listed else pattern.punctual,
        )

    def _arrival(
        self, expected: Expected, places_near: Callable[[Subject, int], list[Recommendation]]
    ) -> Arrival:
        subject, habits = self._subject(expected), [self.history.habits[x] for x in expected.habits]
        due = [self._sentence(subject, x.pattern) for x in habits if explains(x.pattern, expected)][
            :1
        ]
        counts = visit_counts(self.history, expected, self._today)
        reasons = [*due, *(f"You {'went' if expected.is_outing else 'came'} {x}" for x in counts)]
        if expected.rival:
            other = self._subject(expected.rival).name
            reasons.append(f"Another arrival is likelier at its usual time: {other}")
        return Arrival(
            **self._area(subject),
            time=expected.time,
            probability=round(expected.probability, 3),
            stay_minutes=expected.stay_minutes,
            description=due[0] if due else f"{subject.past} {counts[0]}",
            places=places_near(subject, expected.time_s),
            earliest=expected.earliest,
            latest=expected.latest,
            reasons=reasons + doubts(self.history, expected, self._today),
            time_known=expected.is_timed,
        )

    def _subject(self, of: Habit | Expected) -> Subject:
        if isinstance(of, Expected) and of.is_outing:
            of = self.history.habits[of.habits[0]]
        if isinstance(of, Habit) and of.by_kind:
            return kind_subject(self.timeline, self.history, of.by_kind)
        return area_subject(self.timeline, of.label)

    def _area(self, subject: Subject) -> dict[str, Any]:
        area = {"area_id": self.timeline.area_ids[subject.label], "area_name": subject.name}
        return area | {"lat": subject.lat, "lon": subject.lon, "place_kind": subject.place_kind}

    def _sentence(self, subject: Subject, pattern: Pattern) -> str:
        is_past = pattern.ended or freshness(self.history, self._today) < STILL_CURRENT
        return f"{subject.past if is_past else subject.present} {pattern.describe()}"
