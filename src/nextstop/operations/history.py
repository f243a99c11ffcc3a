"""A user's past: adding to it, reading it and editing it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from nextstop.core.records.history import (
    Day,
    Edit,
    Fix,
    Overview,
    Scope,
    Source,
    SpanContents,
    Stay,
    Stored,
    TimeSpent,
    Visit,
    VisitCorrection,
)
from nextstop.operations.arguments import (
    MAX_BATCH,
    Date,
    Flag,
    Id,
    ListLength,
    NewFix,
    NewVisit,
    PlacesTime,
    Text,
    Time,
    UsersVisit,
    list_of,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own


class HistoryOperations(Door):
    def add_visit(
        self, user: str, place_id: str, time: datetime, *, client_id: str | None = None
    ) -> bool:
        """Record a visit at a known place. It counts in the very next answer, with no training.

        Args:
            user: The user's id. A new id makes a new user.
            place_id: The place's id.
            time: When the visit began. With no zone, it is local time at the place.
            client_id: Your own id for the check-in. Sending it again for this user stores nothing,
                whatever its time.

        Returns:
            False if that very visit was there already, was taken back, or lies in a span that the
            user has deleted. `undo_edit` restores one that was taken back.

        Raises:
            InputError: The time is more than two days ahead of the clock.
            NotFoundError: There is no such place.

        Example:
            >>> from datetime import UTC, datetime
            >>> engine.add_place("cafe-17", 48.853, 2.349)
            >>> noon = datetime(2025, 6, 2, 12, tzinfo=UTC)
            >>> engine.add_visit("ann", "cafe-17", noon), engine.add_visit("ann", "cafe-17", noon)
            (True, False)
        """
        visit = NewVisit(place_id=place_id, time=time, client_id=client_id)
        return self.add_visits(user, [visit]).added > 0

    @operation("user", "repeatable", Route("POST ~/visits", body="visits"))
    def add_visits(
        self, user: Id, visits: Annotated[Sequence[NewVisit], list_of(NewVisit, MAX_BATCH)]
    ) -> Stored:
        """Record a user's check-ins, all or none. They count in the very next answer.

        Args:
            user: The user's id.
            visits: Each has a `place_id`, a `time` and perhaps a `client_id`, as for `add_visit`.

        Returns:
            How many were new.

        Example:
            >>> from datetime import UTC, datetime
            >>> place_id = engine.recommend("ann")[0].place_id
            >>> noon = datetime(2020, 5, 1, 12, tzinfo=UTC)
            >>> engine.add_visits("ann", [{"place_id": place_id, "time": noon}])
            Stored(added=1, duplicate=0, skipped=0)
        """
        return self._ask(HistoryOperations.add_visits, locals())

    @operation("operator", "repeatable", Route("POST /v1/visits", body="visits"))
    def add_visits_of_many(
        self, visits: Annotated[Sequence[UsersVisit], list_of(UsersVisit, MAX_BATCH)]
    ) -> Stored:
        """Record many users' check-ins. If one is refused, none is stored.

        After a `StoreError` or a lost reply, send the batch again.

        Args:
            visits: As for `add_visits`, and each with its `user`.

        Returns:
            How many were new.

        Example:
            >>> from datetime import UTC, datetime
            >>> place_id = engine.recommend("ann")[0].place_id
            >>> noon = datetime(2020, 5, 1, 12, tzinfo=UTC)
            >>> visit = {"user": "cat", "place_id": place_id, "time": noon}
            >>> engine.add_visits_of_many([visit]).added
            1
        """
        return self._ask(HistoryOperations.add_visits_of_many, locals())

    @operation("device", "repeatable", Route("POST ~/fixes", body="fixes"))
    def add_fixes(
        self, user: Id, fixes: Annotated[Sequence[NewFix], list_of(NewFix, MAX_BATCH)]
    ) -> Stored:
        """Store GPS readings. A server mines them within a minute.

        Args:
            user: The user's id.
            fixes: Each has a `time`, a `lat` and a `lon`, and perhaps an `accuracy_m` and a
                `device`. A device token's own name overrides that.

        Returns:
            How many were new. One that cannot be used is skipped.

        Example:
            >>> from datetime import UTC, datetime
            >>> fix = {"time": datetime.now(UTC), "lat": 48.2, "lon": 16.4}
            >>> engine.add_fixes("cat", [fix]).added
            1
        """
        return self._ask(HistoryOperations.add_fixes, locals())

    @operation("user", "reads", Route("GET ~", "get_user"))
    def overview(self, user: Id) -> Overview:
        """Say how much history a user has, and where it ends.

        Args:
            user: The user's id.

        Returns:
            The counts, days and last position. An unknown user has none.

        Example:
            >>> engine.overview("ben").fixes
            12084
        """
        return self._ask(HistoryOperations.overview, locals())

    @operation("user", "reads", Route("GET ~/visits", "list_visits"), is_windowed=True)
    def visits(
        self,
        user: Id,
        since: Time | None = None,
        until: Time | None = None,
        *,
        place_id: Id | None = None,
        area: Id | None = None,
        text: Text = "",
    ) -> list[Visit]:
        """List the user's timeline: the one account of where they were, from all sources.

        Args:
            user: The user's id. An unknown user has no visits.
            since: Leave out visits that began before this.
            until: Leave out visits that began at or after this.
            place_id: Give only the visits to this place.
            area: Give only the visits in this area, by its id or by its name in any case.
            text: Give only the visits with all these words, as for `search_visits`.

        Returns:
            The visits, oldest first. No two overlap.

        Raises:
            NotFoundError: The user has no such area.

        Example:
            >>> from datetime import datetime
            >>> visit = engine.visits("ben", since=datetime(2024, 2, 6, 6))[0]
            >>> print(visit.time, visit.name, visit.sources)
            2024-02-06 09:00:00-08:00 Work ['fixes']
            >>> print(engine.visits("ben", until=datetime(2024, 2, 12), area="work")[-1].time)
            2024-02-09 09:00:00-08:00
        """
        return self._ask(HistoryOperations.visits, locals())

    @operation("user", "reads", Route("POST ~/visit-search", envelope="items"))
    def search_visits(
        self,
        user: Id,
        text: Text = "",
        n: ListLength = 10,
        *,
        since: Time | None = None,
        until: Time | None = None,
    ) -> list[Visit]:
        """Find when the user was last somewhere. Visits at a hidden area are never found.

        Args:
            user: The user's id.
            text: Words that must all occur in the name, category or kind of the visit's place, or
                in its area's name. Case and accents do not matter.
            n: The most visits to give, from 1 to 1,000.
            since: Leave out visits that had ended before this.
            until: Leave out visits that began at or after this.

        Returns:
            The visits, the latest first.

        Example:
            >>> from datetime import datetime
            >>> print(engine.search_visits("ben", "work", until=datetime(2024, 3, 17))[0].time)
            2024-03-15 09:00:00-07:00
        """
        return self._ask(HistoryOperations.search_visits, locals())

    @operation("user", "reads", Route("GET ~/visits/{visit_id}/sources", "list_visit_sources"))
    def visit_sources(self, user: Id, visit_id: Id) -> list[Source]:
        """Say which imports, trackers and devices a visit rests on.

        Args:
            user: The user's id.
            visit_id: The `id` of one of their visits.

        Returns:
            The sources, those of fixes first.

        Raises:
            NotFoundError: The user has no such visit.

        Example:
            >>> found = engine.visit_sources("ben", engine.visits("ben")[0].id)
            >>> [(source.evidence, source.name) for source in found]
            [('fixes', 'gps.csv')]
        """
        return self._ask(HistoryOperations.visit_sources, locals())

    @operation("user", "reads", Route("GET ~/stays", "list_stays"))
    def stays(
        self, user: Id, *, since: Time | None = None, until: Time | None = None
    ) -> list[Stay]:
        """List the stays found in the user's GPS fixes.

        Args:
            user: The user's id. An unknown user has no stays.
            since: Leave out stays that had ended by this.
            until: Leave out stays that began at or after this.

        Returns:
            The stays, oldest first. One that overlaps an end of the span is given whole.

        Example:
            >>> from datetime import datetime
            >>> stay = engine.stays("ben", since=datetime(2024, 2, 6, 12))[0]
            >>> print(stay.start, stay.end - stay.start)
            2024-02-06 09:00:00-08:00 7:55:00
        """
        return self._ask(HistoryOperations.stays, locals())

    @operation("user", "reads", Route("GET ~/fixes", "list_fixes"), is_windowed=True)
    def fixes(self, user: Id, since: Time | None = None, until: Time | None = None) -> list[Fix]:
        """List the user's GPS readings.

        Args:
            user: The user's id.
            since: The period's start.
            until: The first moment after the period.

        Returns:
            The fixes, oldest first.

        Example:
            >>> len(engine.fixes("ben"))
            12084
        """
        return self._ask(HistoryOperations.fixes, locals())

    @operation("user", "reads", Route("GET ~/days/{day}", "get_day"))
    def day(self, user: Id, day: Date) -> Day:
        """Give one local day: its track, and the stays and visits that touch it.

        Args:
            user: The user's id.
            day: The date, by the clocks of where the user was.

        Returns:
            The day, with the nearest other days that have data.

        Example:
            >>> engine.day("ben", engine.overview("ben").first_day).previous_day is None
            True
        """
        return self._ask(HistoryOperations.day, locals())

    @operation("user", "reads", Route("GET ~/time-spent", "list_time_spent"))
    def time_spent(
        self,
        user: Id,
        since: Time | None = None,
        until: Time | None = None,
        *,
        by: Literal["area", "place"] = "area",
    ) -> list[TimeSpent]:
        """Add up the user's hours and visits at each area or place over a period.

        Args:
            user: The user's id. An unknown user has spent none.
            since: The period's start.
            until: The first moment after the period.
            by: `"area"` or `"place"`.

        Returns:
            Each area or place visited in the period, the one with most hours first.

        Example:
            >>> from datetime import datetime
            >>> spent = engine.time_spent("ben", datetime(2024, 2, 6), datetime(2024, 2, 7))
            >>> [(each.hours, each.visits) for each in spent if each.name == "Work"]
            [(7.92, 1)]
        """
        return self._ask(HistoryOperations.time_spent, locals())

    @operation("user", "once", "PATCH ~/visits/{visit_id}")
    def correct_visit(
        self, user: Id, visit_id: Id, place_id: Id, scope: Scope | None = None
    ) -> VisitCorrection:
        """Say where a visit really was.

        Args:
            user: The user's id.
            visit_id: The `id` of one of their visits, which it keeps.
            place_id: The id of the right place.
            scope: `"visit"` moves that visit alone. With `"spot"`, if the place is nearby, other
                stays at the spot [follow](timeline-rules.md). The default is `"visit"` at Home, at
                Work and at a named area, and `"spot"` elsewhere.

        Returns:
            The scope that was used, and how many visits changed.

        Raises:
            NotFoundError: The user has no such visit, or there is no such place.

        Example:
            >>> visit = engine.visits("ben")[1]
            >>> engine.add_place("hub", visit.lat, visit.lon, name="The Hub")
            >>> engine.correct_visit("ben", visit.id, "hub")
            VisitCorrection(scope='visit', visits_changed=1)
            >>> engine.visits("ben")[1].name
            'The Hub'
        """
        return self._ask(HistoryOperations.correct_visit, locals())

    @operation("user", "once", "DELETE ~/visits/{visit_id}")
    def delete_visit(self, user: Id, visit_id: Id, *, check_in_only: Flag = False) -> None:
        """Say that the user was not there. No source brings the visit back, but `undo_edit` can.

        Its evidence is kept for that. To remove the evidence itself, use `delete_history`.

        Args:
            user: The user's id.
            visit_id: The `id` of one of their visits.
            check_in_only: Take back just its check-ins, and leave what other sources say.

        Raises:
            NotFoundError: The user has no such visit.
            InputError: With `check_in_only`, the visit rests on no check-in.

        Example:
            >>> before = engine.visits("ben")
            >>> engine.delete_visit("ben", before[1].id)
            >>> len(before) - len(engine.visits("ben"))
            1
        """
        self._ask(HistoryOperations.delete_visit, locals())

    @operation("user", "repeatable", "POST ~/check-ins/removal")
    def take_back_check_in(self, user: Id, place_id: Id, time: PlacesTime) -> None:
        """Take back one check-in as it was sent, and leave any stay that it has joined.

        Args:
            user: The user's id.
            place_id: The place that the check-in named.
            time: Its time. With no zone, it is local time at the place.

        Raises:
            NotFoundError: There is no such check-in.

        Example:
            >>> last = engine.visits("ann")[-1]
            >>> engine.take_back_check_in("ann", last.place_id, last.time)
            >>> engine.visits("ann")[-1].time < last.time
            True
        """
        self._ask(HistoryOperations.take_back_check_in, locals())

    @operation("user", "reads", Route("GET ~/history", "preview_span"))
    def preview_deletion(self, user: Id, since: Time, until: Time) -> SpanContents:
        """Say what `delete_history` would remove.

        Args:
            user: The user's id.
            since: The period's start.
            until: The first moment after the period.

        Returns:
            The span's exact ends, and what lies in it.

        Example:
            >>> first = engine.visits("ben")[0]
            >>> engine.preview_deletion("ben", first.time, first.end).visit_count
            1
        """
        return self._ask(HistoryOperations.preview_deletion, locals())

    @operation("user", "repeatable", Route("DELETE ~/history", "delete_span"))
    def delete_history(self, user: Id, since: Time, until: Time) -> None:
        """Remove all evidence and edits in a span of time, for good. Imports cannot refill it.

        Visits are cut at its edges, and keep their hours and places outside it. Undoing this edit
        only lets later imports fill the span.

        Args:
            user: The user's id.
            since: The span's start.
            until: The first moment after the span.

        Example:
            >>> from datetime import datetime
            >>> day = datetime(2024, 2, 6), datetime(2024, 2, 7)
            >>> engine.delete_history("ben", *day)
            >>> engine.visits("ben", *day)
            []
        """
        self._ask(HistoryOperations.delete_history, locals())

    @operation("user", "reads", Route("GET ~/edits", "list_edits"))
    def edits(self, user: Id) -> list[Edit]:
        """List what the user has said about their visits, history and areas.

        Args:
            user: The user's id. An unknown user has no edits.

        Returns:
            The edits, oldest first.

        Example:
            >>> engine.edit_area("ben", engine.areas("ben")[2].id, name="Gym")
            >>> [(edit.kind, edit.name) for edit in engine.edits("ben")]
            [('named_area', 'Gym')]
        """
        return self._ask(HistoryOperations.edits, locals())

    @operation("user", "once", "DELETE ~/edits/{edit_id}")
    def undo_edit(self, user: Id, edit_id: Id) -> None:
        """Take an edit back.

        Args:
            user: The user's id.
            edit_id: The `id` of one of their edits.

        Raises:
            NotFoundError: The user has no such edit.

        Example:
            >>> before = engine.visits("ben")
            >>> engine.delete_visit("ben", before[1].id)
            >>> engine.undo_edit("ben", engine.edits("ben")[-1].id)
            >>> engine.visits("ben")[1].time == before[1].time
            True
        """
        self._ask(HistoryOperations.undo_edit, locals())


class OwnHistory(UserDoor):
    add_visit = own(HistoryOperations.add_visit)
    add_visits = own(HistoryOperations.add_visits)
    add_fixes = own(HistoryOperations.add_fixes)
    overview = own(HistoryOperations.overview)
    visits = own(HistoryOperations.visits)
    search_visits = own(HistoryOperations.search_visits)
    visit_sources = own(HistoryOperations.visit_sources)
    stays = own(HistoryOperations.stays)
    fixes = own(HistoryOperations.fixes)
    day = own(HistoryOperations.day)
    time_spent = own(HistoryOperations.time_spent)
    correct_visit = own(HistoryOperations.correct_visit)
    delete_visit = own(HistoryOperations.delete_visit)
    take_back_check_in = own(HistoryOperations.take_back_check_in)
    preview_deletion = own(HistoryOperations.preview_deletion)
    delete_history = own(HistoryOperations.delete_history)
    edits = own(HistoryOperations.edits)
    undo_edit = own(HistoryOperations.undo_edit)
