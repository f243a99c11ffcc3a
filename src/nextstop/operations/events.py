"""Events in batches."""

from collections.abc import Sequence
from typing import Annotated

from nextstop.core.records.history import Stored
from nextstop.operations.arguments import MAX_BATCH, Id, NewEvent, UsersEvent, list_of
from nextstop.operations.table import Door, Route, UserDoor, operation, own


class EventOperations(Door):
    @operation("user", "repeatable", Route("POST ~/events", body="events"))
    def add_events(
        self, user: Id, events: Annotated[Sequence[NewEvent], list_of(NewEvent, MAX_BATCH)]
    ) -> Stored:
        """Record a user's events and other feedback, in order. They count in the next answer.

        One at a place that is unknown, or that the user may not see, is skipped. If any is
        malformed, none is stored. After a `StoreError` or a lost reply, send the batch again.

        Args:
            user: The user's id.
            events: Up to 10,000. Each has a `place_id`, a `kind` and any other of the arguments of
                `add_feedback`.

        Returns:
            How many were new, stored already and skipped.

        Example:
            >>> found = engine.discover("ann", n=3)
            >>> cited = {"kind": "shown", "request_id": found.request_id}
            >>> engine.add_events("ann", [{"place_id": x.place_id, **cited} for x in found])
            Stored(added=3, duplicate=0, skipped=0)
        """
        return self._ask(EventOperations.add_events, locals())

    @operation("operator", "repeatable", Route("POST /v1/events", body="events"))
    def add_events_of_many(
        self, events: Annotated[Sequence[UsersEvent], list_of(UsersEvent, MAX_BATCH)]
    ) -> Stored:
        """Record many users' events, as `add_events` does one user's.

        Args:
            events: As for `add_events`, and each with its `user`.

        Returns:
            How many were new, stored already and skipped.

        Example:
            >>> click = {"user": "ben", "place_id": engine.discover("ben")[0].place_id}
            >>> engine.add_events_of_many([{**click, "kind": "click", "client_id": "c1"}] * 2)
            Stored(added=1, duplicate=1, skipped=0)
        """
        return self._ask(EventOperations.add_events_of_many, locals())


class OwnEvent(UserDoor):
    add_events = own(EventOperations.add_events)
