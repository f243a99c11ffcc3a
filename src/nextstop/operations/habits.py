"""A user's areas, routines and forecast."""

from typing import Annotated

from nextstop.core.records.habits import Area, Arrival, Routine
from nextstop.operations.arguments import Days, Flag, Id, Text, Time, between
from nextstop.operations.table import Door, Route, UserDoor, operation, own


class HabitOperations(Door):
    @operation("user", "reads", Route("GET ~/areas", "list_areas"))
    def areas(self, user: Id) -> list[Area]:
        """List the spots that the user has been to more than once, or has named or hidden.

        Args:
            user: The user's id. An unknown user has no areas.

        Returns:
            The areas, the most visited first.

        Example:
            >>> [(area.name, area.visits) for area in engine.areas("ben")[:2]]
            [('Home', 37), ('Work', 30)]
        """
        return self._ask(HabitOperations.areas, locals())

    @operation("user", "repeatable", "PATCH ~/areas/{area_id}")
    def edit_area(
        self, user: Id, area_id: Id, *, name: Text | None = None, hidden: Flag | None = None
    ) -> None:
        """Rename, hide or show an area. What is not given stays as it is.

        Args:
            user: The user's id.
            area_id: The `id` of one of their areas.
            name: A new name. An empty one restores the default name.
            hidden: Whether to leave the area out of routines, forecasts and recommendations.

        Raises:
            NotFoundError: The user has no such area.

        Example:
            >>> engine.edit_area("ben", engine.areas("ben")[2].id, name="Gym")
            >>> engine.areas("ben")[2].name
            'Gym'
        """
        self._ask(HabitOperations.edit_area, locals())

    @operation("user", "reads", Route("GET ~/routines", "list_routines"))
    def routines(self, user: Id, *, now: Time | None = None) -> list[Routine]:
        """List the user's habits of coming to their areas.

        Args:
            user: The user's id. An unknown user has no routines.
            now: The moment of asking, by default the clock. Later visits are ignored.

        Returns:
            The routines, the likeliest first, and those that have ended last.

        Example:
            >>> from datetime import datetime
            >>> found = engine.routines("ben", now=datetime(2024, 3, 18))
            >>> [each.description for each in found if each.area_name == "Work"]
            ['You are at Work most weekdays around 09:00']
        """
        return self._ask(HabitOperations.routines, locals())

    @operation("user", "reads", Route("GET ~/forecast", "get_forecast"))
    def forecast(
        self,
        user: Id,
        days: Days = 7,
        *,
        n: Annotated[int, between(1, 20)] = 3,
        now: Time | None = None,
    ) -> list[Arrival]:
        """List where the user is likely to go, and when, with places to try near each arrival.

        It has each area and day with a chance of 0.2 or more that the user could reach in time.

        Args:
            user: The user's id. Someone with no data in the 90 days before `now` has no forecast.
            days: How many days to look ahead, from 1 to 366. The last one is covered to its end.
            n: The most places to give with each arrival, from 1 to 1,000.
            now: The moment to look ahead from, as for `routines`.

        Returns:
            The arrivals, soonest first.

        Example:
            >>> from datetime import datetime
            >>> first = engine.forecast("ben", days=1, now=datetime(2024, 3, 18))[0]
            >>> print(first.time, first.area_name)
            2024-03-18 09:00:00-07:00 Work
        """
        return self._ask(HabitOperations.forecast, locals())

    def forecast_calendar(self, user: str, days: int = 7) -> bytes:
        """Give the forecast as an iCalendar file.

        Args:
            user: The user's id.
            days: How far to look ahead.

        Returns:
            The file's content.

        Example:
            >>> engine.forecast_calendar("ben")[:15]
            b'BEGIN:VCALENDAR'
        """
        raise NotImplementedError


class OwnHabit(UserDoor):
    areas = own(HabitOperations.areas)
    edit_area = own(HabitOperations.edit_area)
    routines = own(HabitOperations.routines)
    forecast = own(HabitOperations.forecast)
    forecast_calendar = own(HabitOperations.forecast_calendar)
