"""Every operation, as the methods of one class, and again for one user."""

import copy
from typing import TYPE_CHECKING

from nextstop.core import checks
from nextstop.operations.accounts import AccountOperations, OwnAccount
from nextstop.operations.events import EventOperations, OwnEvent
from nextstop.operations.friends import FriendOperations, OwnFriend
from nextstop.operations.guide import GuideOperations, OwnGuide
from nextstop.operations.habits import HabitOperations, OwnHabit
from nextstop.operations.history import HistoryOperations, OwnHistory
from nextstop.operations.ingest import ImportOperations, OwnImport
from nextstop.operations.monitoring import MonitorOperations
from nextstop.operations.places import OwnPlace, PlaceOperations
from nextstop.operations.plans import OwnPlan, PlanOperations
from nextstop.operations.rows import OwnRow, RowOperations
from nextstop.operations.scenarios import ScenarioOperations
from nextstop.operations.table import NotForUsersError
from nextstop.operations.trips import OwnTrip, TripOperations


class UserView(
    OwnGuide,
    OwnRow,
    OwnEvent,
    OwnPlan,
    OwnHistory,
    OwnTrip,
    OwnHabit,
    OwnPlace,
    OwnFriend,
    OwnImport,
    OwnAccount,
):
    """What one user's token may do and see. Get one from `as_user`.

    It has the methods of `Engine` that a user may call, without their `user` argument. Asking for
    any other raises `ForbiddenError`.
    """

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if not name.startswith("_") and hasattr(self._door, name):
                raise NotForUsersError(f"A user cannot use {name}. It needs an operator key.")
            raise AttributeError(name)


class Operations(
    GuideOperations,
    RowOperations,
    EventOperations,
    ScenarioOperations,
    PlanOperations,
    HistoryOperations,
    TripOperations,
    HabitOperations,
    PlaceOperations,
    FriendOperations,
    ImportOperations,
    AccountOperations,
    MonitorOperations,
):
    """All that the library and the client have in common."""

    _acts_as: str | None = None

    def as_user(self, user: str) -> UserView:
        """Act with just the rights of one user's token, as when relaying their requests.

        Their backdated visits and deletions then reach others only at the next daily boundary.

        Args:
            user: The user's id.

        Returns:
            The same methods, with no `user` argument.

        Example:
            >>> me = engine.as_user("ann")
            >>> me.visits() == engine.visits("ann")
            True
        """
        door = copy.copy(self)
        door._acts_as = checks.identifier("user", user)
        return UserView(door, user)
