"""Lists of places for a user, and the user's feedback on them."""

from nextstop.core.records.guide import Answer, Feedback, FeedbackKind, Only
from nextstop.core.records.places import Place
from nextstop.operations.arguments import (
    Boosts,
    Categories,
    Flag,
    FriendIds,
    Id,
    Kinds,
    ListLength,
    Offset,
    PlaceIds,
    PlacesTime,
    RadiusKm,
    Rating,
    SeenIds,
    Text,
    Time,
    Where,
    Whereabouts,
    Wishes,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own, shared

_NOT_IN_A_QUERY = dict.fromkeys(("near", "where", "kinds", "categories", "among")) | {
    "exclude": (),
    "text": "",
    "boost": (),
}
_FOR_A_VISITOR = {"user": None, "with_users": (), "confined": False}
_ONLY_THE_PLACE = dict.fromkeys(("value", "time", "request_id", "client_id"))


class GuideOperations(Door):
    @operation("user", "reads", Route("POST ~/recommendations", envelope="suggestions"))
    def recommend(
        self,
        user: Id,
        n: ListLength = 10,
        *,
        now: Time | None = None,
        at: Time | None = None,
        near: Whereabouts | None = None,
        radius_km: RadiusKm | None = None,
        text: Wishes = "",
        where: Where | None = None,
        kinds: Kinds | None = None,
        categories: Categories | None = None,
        open_only: Flag = False,
        category: Text | None = None,
        only: Only | None = None,
        among: PlaceIds | None = None,
        exclude: PlaceIds = (),
        boost: Boosts = (),
        scenario: Id | None = None,
        exclude_current: Flag = False,
        offset: Offset = 0,
        confined: Flag = False,
    ) -> Answer:
        """List the places where the user is likeliest to go next.

        Args:
            user: The user's id. Someone with no visits gets popular places.
            n: The most places to give, from 1 to 1,000.
            now: The moment of asking, by default the clock. Later visits, anyone's, are ignored.
                With `near` and no zone, it is local time there.
            at: When the visit is to happen, with its zone found as for `now`. If that is before
                `now`, the question is asked as of `at`.
            near: Where the user is: a latitude and longitude in degrees, the name of one of their
                areas in any case, or a place's id. The default is their last visit. It informs the
                ranking and filters nothing.
            radius_km: Give only places within this many kilometres of where the user is.
            text: What is wanted, in plain words, as for `discover`.
            where: Give only places with these tags, as for `discover`.
            kinds: Give only places of these [kinds](kinds.md).
            categories: Give only places with one of these categories or labels, in any spelling.
            open_only: Leave out places that are not known to be open, too.
            category: Give only places of this category, in any spelling of its label.
            only: `"new"` for places that the user has never visited, or `"known"` for the rest.
            among: Rank just these place ids, at most 10,000. One that is unknown, or that the user
                would not be shown, is left out.
            exclude: Leave out these place ids, at most 10,000.
            boost: Raise or lower some places, as for `discover`.
            scenario: The name of stored filters and boosts to apply too.
            exclude_current: Leave out the place where the user is. With `near`, that is their last
                visit or a private place of theirs within 150 m. Without, it is their last visit
                if that began in the 12 hours before.
            offset: Pass over this many places first, from 0 to 1,000.
            confined: Treat this as asked with the user's own token. A moment before today's
                boundary then [leaves friends out](friend-rules.md).

        Returns:
            The places, best first.

        Example:
            >>> len(engine.recommend("ann", n=3))
            3
            >>> found = engine.recommend("ann", radius_km=2, only="new")
            >>> {(item.is_new, item.distance_m <= 2000) for item in found}
            {(True, True)}
        """
        return self._ask(GuideOperations.recommend, locals())

    @operation(
        "public",
        "reads",
        Route("POST ~/discoveries", envelope="suggestions", role="user"),
        Route(
            "POST /v1/discoveries",
            "discover_for_visitor",
            envelope="suggestions",
            fixed=_FOR_A_VISITOR,
        ),
    )
    def discover(
        self,
        user: Id | None,
        n: ListLength = 10,
        *,
        now: Time | None = None,
        at: Time | None = None,
        near: Whereabouts | None = None,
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
        seen: SeenIds = (),
        offset: Offset = 0,
        with_users: FriendIds = (),
        along: tuple[Whereabouts, Whereabouts] | None = None,
        confined: Flag = False,
    ) -> Answer:
        """List destinations that the user has never visited and is likely to enjoy.

        None is closed, or shut by its own hours at the time asked about.

        Args:
            user: The user's id, which may be new, or None for a visitor with no account.
            n: The most places to give, from 1 to 1,000.
            now: The moment of asking, as for `recommend`.
            at: When the user would go. The default is `now`.
            near: Look around this position, area or place. The default is wherever the user goes.
            radius_km: Give only places within this many kilometres of `near`, or of the last visit.
            text: What is wanted, in plain words, such as "vegan lunch near work". The list's
                `understood` says how they were read.
            where: Give only places with these [tags](tags.md). A place must match every key, by any
                of its values. A key may also take a mapping with `min`, `max` or `not`.
            kinds: Give only places of these [kinds](kinds.md), which need not be destinations.
            categories: Give only places with one of these categories or labels, in any spelling.
            open_only: Leave out places that are not known to be open, too.
            among: Rank just these place ids, at most 10,000.
            exclude: Leave out these place ids, at most 10,000.
            boost: Each has `times`, and any of `where`, `kinds`, `categories` and `among`. It
                multiplies the odds of the places that match. It gets past no filter.
            scenario: The name of stored filters and boosts to apply too. See `set_scenario`.
            seen: The ids of up to 50 public places that the person has just looked at. They count
                like clicks for this list alone, and are left out of it.
            offset: Pass over this many places first, from 0 to 1,000.
            with_users: The ids of up to 20 friends who are coming too. The places are then
                [for the group](friend-rules.md).
            along: Two spots, each as for `near`. The places are then a short detour from the
                [user's way](trip-rules.md) between them, and `radius_km` counts from that way.
            confined: Treat this as asked with the user's own token. A moment before today's
                boundary then [leaves friends out](friend-rules.md).

        Returns:
            The places, best first, in an order that keeps the list varied.

        Raises:
            InputError: No place that the user may see has a key of `where`.
            NotFoundError: `near` names nothing, or someone in `with_users` is not a friend.

        Example:
            >>> found = engine.discover("ann", n=3, kinds=["food", "cafe"])
            >>> [item.is_new and item.kind in ("food", "cafe") for item in found]
            [True, True, True]
        """
        return self._ask(GuideOperations.discover, locals())

    @operation(
        "public",
        "reads",
        Route("POST /v1/places/{place_id}/similar", "find_similar", envelope="suggestions"),
        Route("GET /v1/places/{place_id}/similar", envelope="suggestions", fixed=_NOT_IN_A_QUERY),
    )
    def similar(
        self,
        place_id: Id,
        n: ListLength = 10,
        *,
        user: Id | None = None,
        at: PlacesTime | None = None,
        near: Whereabouts | None = None,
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
        across_kinds: Flag = False,
    ) -> Answer:
        """List places that are like a given one, by tags, category, distance and shared visitors.

        Args:
            place_id: The place's id.
            n: The most places to give, from 1 to 1,000.
            user: Include this user's own places, and leave out those that they do not want shown.
            at: Leave out places that are shut then. With no zone, it is local time at the place.
            near: Look around this position, area or place, and not around the given place.
            radius_km: Give only places within this many kilometres of there.
            text: What is wanted, in plain words, as for `discover`.
            where: Give only places with these tags, as for `discover`.
            kinds: Give only places of these [kinds](kinds.md).
            categories: Give only places with one of these categories or labels, in any spelling.
            open_only: Leave out places that are not known to be open, too.
            among: Rank just these place ids, at most 10,000.
            exclude: Leave out these place ids, at most 10,000.
            boost: Raise or lower some places, as for `discover`.
            scenario: The name of stored filters and boosts to apply too.
            across_kinds: List instead the destinations of any kind that its visitors also go to.

        Returns:
            The places, the most alike first. There are fewer than `n` if few are alike.
            Each `distance_m` is from `near`, or the given place.

        Raises:
            NotFoundError: There is no such place, or none that the user may see.

        Example:
            >>> first = engine.discover("ann")[0]
            >>> {item.kind for item in engine.similar(first.place_id)} == {first.kind}
            True
        """
        return self._ask(GuideOperations.similar, locals())

    @operation(
        "user",
        "repeatable",
        "POST ~/feedback",
        Route("POST ~/dismissals", "dismiss", fixed={"kind": "dismiss", **_ONLY_THE_PLACE}),
    )
    def add_feedback(
        self,
        user: Id,
        place_id: Id,
        kind: FeedbackKind,
        value: Rating | None = None,
        time: Time | None = None,
        request_id: Id | None = None,
        client_id: Id | None = None,
    ) -> None:
        """Record what the user thinks of a place, or did about it. It counts in their next answer.

        A disliked place leaves every list. `discover` also shows fewer places like it, and more
        like those that are liked or saved. A dislike replaces a like or a save until it is taken
        back. A rating of 1 or 2 works like a dislike, and one of 4 or 5 like a like. A dismissed
        place leaves every list, and says nothing of others like it. A place that was `shown` on
        several occasions sinks in `discover` for a while, though never in the middle of one.
        A view, a click and a booking each count for places like it, in that order of strength.

        Args:
            user: The user's id. A new id makes a new user.
            place_id: The place's id.
            kind: `"like"`, `"dislike"`, `"save"`, `"dismiss"` or `"rating"`, or one of the events
                `"shown"`, `"view"`, `"click"` and `"booking"`.
            value: For a rating, from 1 to 5. It replaces the user's earlier rating.
            time: When it happened, by default the clock. With no zone, it is the user's local time.
            request_id: That of the list in which the user found the place.
            client_id: Your own id for it. A second with this id is ignored, so a retry is safe.

        Raises:
            NotFoundError: There is no such place, or none that the user may see.
            InputError: The user has 5,000 likes, dislikes, saves and ratings already, or was given
                no list with that `request_id`.

        Example:
            >>> first = engine.discover("ann")[0].place_id
            >>> engine.add_feedback("ann", first, "dislike")
            >>> first in [item.place_id for item in engine.discover("ann")]
            False
        """
        self._ask(GuideOperations.add_feedback, locals())

    @operation("user", "reads", Route("GET ~/feedback", "list_feedback"))
    def feedback(self, user: Id, kind: FeedbackKind | None = None) -> list[Feedback]:
        """List the user's likes, dislikes, saved places and ratings.

        Args:
            user: The user's id. An unknown user has none.
            kind: Give only those of this kind. Dismissals and events come only if asked for.

        Returns:
            The feedback, the latest first.

        Example:
            >>> engine.add_feedback("ann", engine.discover("ann")[0].place_id, "save")
            >>> [each.kind for each in engine.feedback("ann")]
            ['save']
        """
        return self._ask(GuideOperations.feedback, locals())

    @operation("user", "reads", Route("GET ~/dismissals", "list_dismissals"))
    def dismissals(self, user: Id) -> list[Place]:
        """List the places that the user has dismissed.

        Args:
            user: The user's id.

        Returns:
            The places, oldest first.

        Example:
            >>> engine.add_feedback("ann", engine.discover("ann")[0].place_id, "dismiss")
            >>> len(engine.dismissals("ann"))
            1
        """
        return self._ask(GuideOperations.dismissals, locals())

    @operation(
        "user",
        "repeatable",
        "DELETE ~/feedback/{place_id}",
        Route("DELETE ~/dismissals/{place_id}", "undo_dismissal", fixed={"kind": "dismiss"}),
    )
    def remove_feedback(self, user: Id, place_id: Id, kind: FeedbackKind | None = None) -> None:
        """Take feedback back. If there is none, nothing happens.

        Args:
            user: The user's id.
            place_id: The place's id.
            kind: Take back only this kind. The default is any like, dislike, save and rating.

        Example:
            >>> place_id = engine.discover("ann")[0].place_id
            >>> engine.add_feedback("ann", place_id, "like")
            >>> engine.remove_feedback("ann", place_id)
            >>> engine.feedback("ann")
            []
        """
        self._ask(GuideOperations.remove_feedback, locals())


class OwnGuide(UserDoor):
    recommend = own(GuideOperations.recommend)
    discover = own(GuideOperations.discover)
    similar = shared(GuideOperations.similar)
    add_feedback = own(GuideOperations.add_feedback)
    feedback = own(GuideOperations.feedback)
    dismissals = own(GuideOperations.dismissals)
    remove_feedback = own(GuideOperations.remove_feedback)
