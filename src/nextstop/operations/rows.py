"""Lists for an app's home screen."""

from nextstop.core.records.guide import Answer, Row
from nextstop.operations.arguments import (
    Boosts,
    Categories,
    Flag,
    Id,
    Kinds,
    ListLength,
    Offset,
    PlaceIds,
    RadiusKm,
    SeenIds,
    Time,
    WantedRows,
    Where,
    Whereabouts,
    Wishes,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own, shared


class RowOperations(Door):
    @operation("public", "reads", Route("POST /v1/trending", envelope="suggestions"))
    def trending(
        self,
        near: Whereabouts,
        n: ListLength = 10,
        now: Time | None = None,
        *,
        user: Id | None = None,
        at: Time | None = None,
        radius_km: RadiusKm | None = None,
        text: Wishes = "",
        where: Where | None = None,
        kinds: Kinds | None = None,
        categories: Categories | None = None,
        open_only: Flag = False,
        among: PlaceIds | None = None,
        exclude: PlaceIds = (),
        boost: Boosts = (),
        scenario: Id | None = None,
        offset: Offset = 0,
    ) -> Answer:
        """List the destinations that more people than usual have come to in the last two weeks.

        It counts first visits, as of the daily boundary, and needs three of them at a place.

        Args:
            near: Look around this position, area or place.
            n: The most places to give, from 1 to 1,000.
            now: The moment of asking, as for `recommend`.
            user: Leave out the places that this user does not want shown.
            at: When the person would go. Places that are shut then are left out.
            radius_km: How far to look. The default is 25.
            text: What is wanted, in plain words, as for `discover`.
            where: Give only places with these tags, as for `discover`.
            kinds: Give only places of these [kinds](kinds.md), which need not be destinations.
            categories: Give only places with one of these categories or labels, in any spelling.
            open_only: Leave out places that are not known to be open, too.
            among: Rank just these place ids, at most 10,000.
            exclude: Leave out these place ids, at most 10,000.
            boost: Raise or lower some places, as for `discover`. It makes no place trend.
            scenario: The name of stored filters and boosts to apply too.
            offset: Pass over this many places first, from 0 to 1,000.

        Returns:
            The places, the most unusual first. It is empty where nothing stands out.

        Example:
            >>> engine.trending((60.17, 24.94))
            []
        """
        return self._ask(RowOperations.trending, locals())

    @operation(
        "public",
        "reads",
        Route("POST ~/rows", envelope="items", role="user"),
        Route("POST /v1/rows", "rows_for_visitor", envelope="items", fixed={"user": None}),
    )
    def rows(
        self,
        user: Id | None,
        rows: WantedRows,
        *,
        near: Whereabouts | None = None,
        now: Time | None = None,
        seen: SeenIds = (),
        scenario: Id | None = None,
    ) -> list[Row]:
        """Give several lists at once, with no place in two of them.

        Args:
            user: The user's id, or None for a visitor with no account.
            rows: Up to ten. Each has a `row`, which is `discover`, `recommend`, `trending` or
                `similar`, and may have its `n`, filters, `boost` and `scenario`. An earlier row
                has the first choice of places. `similar` takes a `place_id`.
            near: Where the person is. `trending` needs it.
            now: The moment of asking, as for `recommend`.
            seen: Public places that they have just looked at, as for `discover`.
            scenario: The scenario of the rows that name none.

        Returns:
            The rows, in the same order.

        Example:
            >>> wanted = [{"row": "discover", "n": 2, "kinds": ["food"]}, {"row": "discover"}]
            >>> len({x.place_id for row in engine.rows("ann", wanted) for x in row.items})
            12
        """
        return self._ask(RowOperations.rows, locals())


class OwnRow(UserDoor):
    trending = shared(RowOperations.trending)
    rows = own(RowOperations.rows)
