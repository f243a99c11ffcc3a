"""The ways between a user's visits."""

from typing import Literal

from nextstop.core.records.summary import Summary
from nextstop.core.records.trips import Journey, ModeCorrection, Trip, Way
from nextstop.operations.arguments import Id, Time, Whereabouts
from nextstop.operations.table import Door, Route, UserDoor, operation, own


class TripOperations(Door):
    @operation("user", "reads", Route("GET ~/trips", "list_trips"), is_windowed=True)
    def trips(self, user: Id, since: Time | None = None, until: Time | None = None) -> list[Trip]:
        """List the user's trips: the ways between their visits, with distances and modes.

        Args:
            user: The user's id. An unknown user has no trips.
            since: Leave out trips that began before this.
            until: Leave out trips that began at or after this.

        Returns:
            The trips, oldest first. None overlaps another, or a visit.

        Example:
            >>> from datetime import datetime
            >>> trip = engine.trips("ben", since=datetime(2024, 2, 6))[0]
            >>> trip.origin, trip.destination, trip.distance_m
            ('Home', 'Work', 5115)
        """
        return self._ask(TripOperations.trips, locals())

    @operation("user", "reads", "POST ~/journeys")
    def journey(
        self, user: Id, origin: Whereabouts, destination: Whereabouts, at: Time | None = None
    ) -> Journey:
        """Say how the user usually goes from one spot to another, and how long it takes.

        Args:
            user: The user's id.
            origin: A position, the name of one of their areas, or a place's id.
            destination: The same.
            at: About when they travel. The default is now. Only earlier trips count.

        Returns:
            Their usual journey at that time of day, or else an estimate from their pace elsewhere.

        Raises:
            NotFoundError: Their trips say nothing of such a distance.

        Example:
            >>> _ = engine.correct_mode("ben", engine.trips("ben")[0].start, "subway")
            >>> found = engine.journey("ben", "home", "work")
            >>> found.mode, found.minutes
            ('vehicle', 5)
        """
        return self._ask(TripOperations.journey, locals())

    @operation("user", "repeatable", "POST ~/mode-corrections")
    def correct_mode(
        self, user: Id, time: Time, mode: Way, scope: Literal["leg", "trip"] = "leg"
    ) -> ModeCorrection:
        """Say how the user really travelled. Later trips on that route follow, if they look alike.

        Args:
            user: The user's id.
            time: Any moment of the leg, such as its `start`.
            mode: A leg's `mode`, such as `bike`, or its `detail`, such as `train`.
            scope: `"leg"` corrects that leg, and `"trip"` all legs of its trip.

        Returns:
            How many trips changed. `undo_edit` takes the correction back.

        Raises:
            NotFoundError: The user was on no trip at that time.

        Example:
            >>> start = engine.trips("ben")[0].start
            >>> engine.correct_mode("ben", start, "tram", "trip").trips_changed > 1
            True
            >>> [(leg.mode, leg.detail) for leg in engine.trips("ben")[0].legs]
            [('vehicle', 'tram')]
        """
        return self._ask(TripOperations.correct_mode, locals())

    @operation("user", "reads", "GET ~/summary")
    def summary(self, user: Id, since: Time | None = None, until: Time | None = None) -> Summary:
        """Look back at a period: distances by mode, top and new places, towns and routines.

        Args:
            user: The user's id. An unknown user has an empty summary.
            since: The start of the period. The default is that of the user's history.
            until: Its end, which is not part of it.

        Returns:
            The totals and lists, without hidden areas.

        Example:
            >>> from datetime import datetime
            >>> week = engine.summary("ben", datetime(2024, 2, 12), datetime(2024, 2, 19))
            >>> week.trips, [place.name for place in week.top_places[:2]]
            (12, ['Home', 'Work'])
        """
        return self._ask(TripOperations.summary, locals())


class OwnTrip(UserDoor):
    summary = own(TripOperations.summary)
    trips = own(TripOperations.trips)
    journey = own(TripOperations.journey)
    correct_mode = own(TripOperations.correct_mode)
