"""Outings of several stops."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from nextstop.core import checks, limits
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.guide import PlannedStop
from nextstop.core.records.plans import SavedPlan, SavedStop
from nextstop.operations.arguments import (
    STRICT,
    Categories,
    Clock,
    Flag,
    FriendIds,
    Id,
    PlaceIds,
    PlacesTime,
    RadiusKm,
    Text,
    Time,
    Where,
    Whereabouts,
    Wishes,
    as_json,
    between,
    list_of,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own

Stops = Annotated[Sequence[str], list_of(Text, limits.MAX_STOPS, least=1)]
_Number = Annotated[int, Field(ge=0, lt=limits.MAX_STOPS)]
StopTimes = Annotated[Mapping[int, str], as_json(dict[_Number, Clock], max_length=limits.MAX_STOPS)]
KeptStops = Annotated[Mapping[int, str], as_json(dict[_Number, Id], max_length=limits.MAX_STOPS)]
PlanName = Annotated[Text, Field(max_length=limits.MAX_PLAN_NAME_LENGTH)]


@with_config(STRICT)
class StopToSave(TypedDict):
    place_id: Id
    time: PlacesTime
    stay_minutes: Annotated[int, between(1, limits.MAX_STOP_MINUTES)]
    travel_minutes: NotRequired[Annotated[int, between(0, limits.MAX_STOP_MINUTES)]]


StopsToSave = Annotated[
    Sequence[PlannedStop | SavedStop | Mapping[str, Any]],
    list_of(StopToSave, limits.MAX_STOPS, least=1),
]


class PlanOperations(Door):
    @operation("user", "reads", Route("POST ~/plans", envelope="suggestions"))
    def plan(
        self,
        user: Id,
        start: Time | None = None,
        kinds: Stops | None = None,
        near: Whereabouts | None = None,
        *,
        times: StopTimes | None = None,
        keep: KeptStops | None = None,
        now: Time | None = None,
        radius_km: RadiusKm | None = None,
        text: Wishes = "",
        where: Where | None = None,
        categories: Categories | None = None,
        open_only: Flag = False,
        among: PlaceIds | None = None,
        exclude: PlaceIds = (),
        with_users: FriendIds = (),
        confined: Flag = False,
    ) -> list[PlannedStop]:
        """Plan an outing, with each stop near the one before and at a time that suits it.

        Args:
            user: The user's id. New places come before those that they know.
            start: The arrival at the first stop, as `at` for `recommend`. The default is `now`.
                A meal or a show [waits for its time](plan-rules.md).
            kinds: From 1 to 12 stops, in order. Each is a [kind](kinds.md), or plain words such as
                "sushi" or "dinner at 19:30". Leave it out to have the rest of the day planned.
            near: Where to begin, as a position, area or place. The default is the last visit.
            times: Local times of arrival, by the number of the stop from 0, as in `{1: "19:30"}`.
            keep: Ids of places that stops must have, by the number of the stop from 0.
            now: The moment of asking, as for `recommend`.
            radius_km: Keep every stop within this many kilometres of the beginning.
            text: What every stop must offer, in plain words, as for `discover`.
            where: Give only places with these tags, as for `discover`.
            categories: Give only places with one of these categories or labels, in any spelling.
            open_only: Leave out places that are not known to be open, too.
            among: Choose from just these place ids, at most 10,000.
            exclude: Leave out these place ids, as when asking for another plan.
            with_users: The ids of up to 20 friends who are coming too. The places are then
                [for the group](friend-rules.md).
            confined: Treat this as asked with the user's own token. A moment before today's
                boundary then [leaves friends out](friend-rules.md).

        Returns:
            The stops, in order.

        Raises:
            NotFoundError: No place will do for some stop, and the message says which wish is to
                blame. Or someone in `with_users` is not the user's friend.

        Example:
            >>> from datetime import datetime
            >>> stops = engine.plan("ann", datetime(2024, 3, 16, 15), ["cafe", "dinner at 19:30"])
            >>> [f"{stop.time:%H:%M} {stop.place.kind}" for stop in stops]
            ['15:00 cafe', '19:30 food']
        """
        return self._ask(PlanOperations.plan, locals())

    @operation("user", "repeatable", "POST ~/saved-plans")
    def save_plan(self, user: Id, stops: StopsToSave, name: PlanName = "") -> SavedPlan:
        """Save a plan, for the user alone. Saving the same places and times again adds nothing.

        Args:
            user: The user's id.
            stops: The stops of a plan. Or for each, its `place_id`, `time` and `stay_minutes`, and
                perhaps its `travel_minutes`. A time with no zone is local time at the place.
            name: What to call it. This renames the plan if it is already saved.

        Returns:
            The saved plan.

        Raises:
            InputError: The user already has 200 plans.

        Example:
            >>> from datetime import datetime
            >>> stops = engine.plan("ann", datetime(2024, 3, 16, 19), ["food", "nightlife"])
            >>> engine.save_plan("ann", stops, "Saturday").id == engine.save_plan("ann", stops).id
            True
        """
        if isinstance(stops, list | tuple):
            stops = [_as_fields(x) if isinstance(x, PlannedStop | SavedStop) else x for x in stops]
        return self._ask(PlanOperations.save_plan, locals())

    @operation("user", "reads", "GET ~/saved-plans")
    def saved_plans(self, user: Id) -> list[SavedPlan]:
        """List a user's saved plans, with each place as it is now.

        Args:
            user: The user's id.

        Returns:
            The plans, in the order in which they start.

        Example:
            >>> engine.saved_plans("ben")
            []
        """
        return self._ask(PlanOperations.saved_plans, locals())

    @operation("user", "repeatable", "DELETE ~/saved-plans/{plan_id}")
    def delete_plan(self, user: Id, plan_id: Id) -> None:
        """Delete a saved plan. Nothing happens if there is no such plan.

        Args:
            user: The user's id.
            plan_id: The plan's id.

        Example:
            >>> for saved in engine.saved_plans("ann"):
            ...     engine.delete_plan("ann", saved.id)
            >>> engine.saved_plans("ann")
            []
        """
        return self._ask(PlanOperations.delete_plan, locals())

    def plan_calendar(
        self, user: str, plan: str | SavedPlan | Sequence[PlannedStop | SavedStop]
    ) -> bytes:
        """Give a plan as an iCalendar file, with an event for each stop.

        Args:
            user: The user's id.
            plan: The stops that `plan` gave, a saved plan, or a saved plan's id.

        Returns:
            The file's content.

        Example:
            >>> from datetime import datetime
            >>> stops = engine.plan("ann", datetime(2024, 3, 16, 19), ["food", "nightlife"])
            >>> engine.plan_calendar("ann", stops).count(b"BEGIN:VEVENT")
            2
        """
        from nextstop.core.calendars import plan_as_calendar  # slow to import

        user = checks.identifier("user", user)
        if isinstance(plan, str):
            if not (found := [x for x in self.saved_plans(user) if x.id == plan]):
                raise NotFoundError(f"There is no plan {plan!r}.", "plan_id")
            plan = found[0]
        stops, name = (plan.stops, plan.name) if isinstance(plan, SavedPlan) else (plan, "")
        if not isinstance(stops, Sequence) or not all(
            isinstance(x, PlannedStop | SavedStop) for x in stops
        ):
            raise InputError("plan must be a plan's stops, a saved plan or its id.", "plan")
        return plan_as_calendar(user, stops, name)


def _as_fields(stop: PlannedStop | SavedStop) -> dict[str, Any]:
    return {
        "place_id": stop.place.id if isinstance(stop, SavedStop) else stop.place.place_id,
        "time": stop.time,
        "stay_minutes": stop.stay_minutes,
        "travel_minutes": stop.travel_minutes,
    }


class OwnPlan(UserDoor):
    plan = own(PlanOperations.plan)
    save_plan = own(PlanOperations.save_plan)
    saved_plans = own(PlanOperations.saved_plans)
    delete_plan = own(PlanOperations.delete_plan)
    plan_calendar = own(PlanOperations.plan_calendar)
