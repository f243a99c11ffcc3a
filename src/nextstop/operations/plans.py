"""Outings of several stops."""

from collections.abc import Sequence
from typing import Annotated

from nextstop.core import limits
from nextstop.core.places.kinds import Kind
from nextstop.core.records.guide import PlannedStop
from nextstop.operations.arguments import (
    Categories,
    Flag,
    FriendIds,
    Id,
    PlaceIds,
    RadiusKm,
    Time,
    Where,
    Whereabouts,
    Wishes,
    list_of,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own

Stops = Annotated[Sequence[str], list_of(Kind, limits.MAX_STOPS, least=1)]


class PlanOperations(Door):
    @operation("user", "reads", Route("POST ~/plans", envelope="suggestions", required=("kinds",)))
    def plan(
        self,
        user: Id,
        start: Time | None = None,
        kinds: Stops = ("food", "nightlife"),
        near: Whereabouts | None = None,
        *,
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
        """Plan an outing, with each stop near the one before and not shut on arrival.

        Args:
            user: The user's id. New places come before those that they know.
            start: The arrival at the first stop, as `at` for `recommend`. The default is `now`.
            kinds: The [kind](kinds.md) of each stop, in order. From 1 to 8.
            near: Where to begin, as a position, area or place. The default is the last visit.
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
            A stop for each kind.

        Raises:
            NotFoundError: For some stop, no place within 25 km could be open, or someone in
                `with_users` is not the user's friend.

        Example:
            >>> stops = engine.plan("ann", kinds=["culture", "cafe"])
            >>> [stop.place.kind for stop in stops], stops[0].time < stops[1].time
            (['culture', 'cafe'], True)
        """
        return self._ask(PlanOperations.plan, locals())


class OwnPlan(UserDoor):
    plan = own(PlanOperations.plan)
