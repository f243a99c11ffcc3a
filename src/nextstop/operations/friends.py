"""Friends, invitations, and what friends can see of each other."""

from nextstop.core.records.friends import Friend, Invitation, SharedRoutine
from nextstop.core.records.places import Place
from nextstop.operations.arguments import Flag, Id, Text, Time
from nextstop.operations.table import Door, Route, UserDoor, operation, own


class FriendOperations(Door):
    @operation("user", "reads", Route("GET ~/friends", "list_friends"))
    def friends(self, user: Id) -> list[Friend]:
        """List the user's friends, those they wait for, and those who accepted their invitations.

        Args:
            user: The user's id. An unknown user has no friends.

        Returns:
            The other users, by id.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> [(friend.user, friend.state) for friend in engine.friends("ann")]
            [('ben', 'waiting')]
        """
        return self._ask(FriendOperations.friends, locals())

    @operation("user", "repeatable", Route("PUT ~/friends/{friend}", renamed={"other": "friend"}))
    def add_friend(self, user: Id, other: Id) -> None:
        """Say that the user agrees to be the other's friend. They are friends once both have.

        Until then the other is told nothing. See [what friends see](../use/friends.md).

        Args:
            user: The user's id. A new id makes a new user.
            other: The other user's id.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> engine.friends("ann"), engine.friends("ben")
            ([Friend(user='ben', state='waiting')], [])
            >>> engine.add_friend("ben", "ann")
            >>> engine.friends("ann")
            [Friend(user='ben', state='friend')]
        """
        self._ask(FriendOperations.add_friend, locals())

    @operation(
        "user", "repeatable", Route("DELETE ~/friends/{friend}", renamed={"other": "friend"})
    )
    def remove_friend(self, user: Id, other: Id) -> None:
        """End a friendship for both, withdraw a request or decline one. It holds at once.

        To be friends again, both must add the other again. No import does that for the user.

        Args:
            user: The user's id.
            other: The other user's id. With nothing between the two, this does nothing.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> engine.add_friend("ben", "ann")
            >>> engine.remove_friend("ben", "ann")
            >>> engine.friends("ann")
            []
        """
        self._ask(FriendOperations.remove_friend, locals())

    @operation("user", "once", Route("POST ~/invitations", status=201))
    def invite_friend(self, user: Id) -> Invitation:
        """Make a code by which one person can ask, within a week, to be the user's friend.

        Args:
            user: The user's id. They can have 100 invitations at a time.

        Returns:
            The invitation. Its code cannot be shown again.

        Example:
            >>> len(engine.invite_friend("ann").code)
            19
        """
        return self._ask(FriendOperations.invite_friend, locals())

    @operation("user", "reads", Route("GET ~/invitations", "list_invitations"))
    def invitations(self, user: Id) -> list[Invitation]:
        """List the user's invitations that can still be used.

        Args:
            user: The user's id.

        Returns:
            The invitations without their codes, oldest first.

        Example:
            >>> made = engine.invite_friend("ann")
            >>> [(each.id == made.id, each.code) for each in engine.invitations("ann")]
            [(True, None)]
        """
        return self._ask(FriendOperations.invitations, locals())

    @operation("user", "once", "DELETE ~/invitations/{invitation_id}")
    def cancel_invitation(self, user: Id, invitation_id: Id) -> None:
        """Make an invitation unusable.

        Args:
            user: The user's id.
            invitation_id: The `id` of one of their invitations.

        Raises:
            NotFoundError: The user has no such invitation, or it has been accepted.

        Example:
            >>> engine.cancel_invitation("ann", engine.invite_friend("ann").id)
            >>> engine.invitations("ann")
            []
        """
        self._ask(FriendOperations.cancel_invitation, locals())

    @operation("user", "reads", "POST ~/invitation-lookup")
    def look_up_invitation(self, user: Id, code: Text) -> Invitation:
        """See whose invitation this is before accepting it. Its maker is not told.

        Args:
            user: The id of the user who was given the code.
            code: The code in any letter case, or its whole link.

        Returns:
            The invitation, without its code.

        Raises:
            NotFoundError: The invitation is unknown, used or expired.

        Example:
            >>> engine.look_up_invitation("ben", engine.invite_friend("ann").code).user
            'ann'
        """
        return self._ask(FriendOperations.look_up_invitation, locals())

    @operation("user", "repeatable", "POST ~/invitation-acceptance")
    def accept_invitation(self, user: Id, code: Text) -> Friend:
        """Add an invitation's maker, who then sees who accepted, and confirms with `add_friend`.

        Args:
            user: The id of the user who was given the code.
            code: The code in any letter case, or its whole link.

        Returns:
            The maker, as the user's `friends` now lists them.

        Raises:
            NotFoundError: The invitation is unknown, used or expired.

        Example:
            >>> engine.accept_invitation("ben", engine.invite_friend("ann").code)
            Friend(user='ann', state='waiting')
            >>> engine.friends("ann")
            [Friend(user='ben', state='to_confirm')]
        """
        return self._ask(FriendOperations.accept_invitation, locals())

    @operation("user", "reads", Route("GET ~/shared-places", "list_shared_places"))
    def shared_places(self, user: Id, *, upcoming: Flag = False) -> list[Place]:
        """List exactly the places that the user's friends can see, or could if there were any.

        Args:
            user: The user's id.
            upcoming: Give instead those that friends cannot see yet, but will within two days.

        Returns:
            The public destinations that the user has been to, by name.

        Example:
            >>> kinds = {place.kind for place in engine.shared_places("ann")}
            >>> "food" in kinds, "home" in kinds, "errand" in kinds
            (True, False, False)
        """
        return self._ask(FriendOperations.shared_places, locals())

    @operation(
        "user",
        "repeatable",
        Route("PUT ~/unshared-places/{place_id}", fixed={"hidden": True}),
        Route("DELETE ~/unshared-places/{place_id}", "show_to_friends", fixed={"hidden": False}),
    )
    def hide_from_friends(self, user: Id, place_id: Id, hidden: bool = True) -> None:
        """Keep a place from all of the user's friends, at once and for good.

        Args:
            user: The user's id.
            place_id: The place's id. The user need not have been there yet.
            hidden: False lets friends see it again.

        Raises:
            NotFoundError: There is no such place, or none that the user may see.

        Example:
            >>> place = engine.shared_places("ann")[0]
            >>> engine.hide_from_friends("ann", place.id)
            >>> place in engine.shared_places("ann")
            False
        """
        self._ask(FriendOperations.hide_from_friends, locals())

    @operation("user", "reads", "GET ~/unshared-places")
    def hidden_from_friends(self, user: Id) -> list[Place]:
        """List the places that the user keeps from their friends.

        Args:
            user: The user's id.

        Returns:
            The places, the latest first.

        Example:
            >>> engine.hidden_from_friends("ann")
            []
        """
        return self._ask(FriendOperations.hidden_from_friends, locals())

    @operation("user", "reads", Route("GET ~/friends/{friend}/places", "list_friend_places"))
    def friend_places(self, user: Id, friend: Id) -> list[Place]:
        """List the public destinations that a friend goes to, with no times or counts.

        Args:
            user: The id of the user who asks.
            friend: The id of one of their friends.

        Returns:
            The friend's `shared_places`.

        Raises:
            NotFoundError: The two are not friends.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> engine.add_friend("ben", "ann")
            >>> engine.friend_places("ben", "ann") == engine.shared_places("ann")
            True
        """
        return self._ask(FriendOperations.friend_places, locals())

    @operation("user", "reads", Route("GET ~/shared-routines", "list_shared_routines"))
    def shared_routines(self, user: Id, now: Time | None = None) -> list[SharedRoutine]:
        """List the routines at which the user is at one public destination together with friends.

        Args:
            user: The user's id.
            now: The moment of asking, as for `routines`. A meeting counts after one to two days.

        Returns:
            The routines, the soonest first, and those that have ended last.

        Example:
            >>> from datetime import UTC, datetime, timedelta
            >>> engine.add_place("hall", 51.5, -0.12, name="Choir Hall", category="Concert Hall")
            >>> thursday = datetime(2024, 1, 4, 19, tzinfo=UTC)
            >>> for user, other in ("cat", "dan"), ("dan", "cat"):
            ...     engine.add_friend(user, other)
            ...     for week in range(8):
            ...         _ = engine.add_visit(user, "hall", thursday + timedelta(weeks=week))
            >>> engine.shared_routines("cat", now=datetime(2024, 2, 26))[0].description
            'You and dan meet at Choir Hall most Thursdays around 19:00'
        """
        return self._ask(FriendOperations.shared_routines, locals())


class OwnFriend(UserDoor):
    friends = own(FriendOperations.friends)
    add_friend = own(FriendOperations.add_friend)
    remove_friend = own(FriendOperations.remove_friend)
    invite_friend = own(FriendOperations.invite_friend)
    invitations = own(FriendOperations.invitations)
    cancel_invitation = own(FriendOperations.cancel_invitation)
    look_up_invitation = own(FriendOperations.look_up_invitation)
    accept_invitation = own(FriendOperations.accept_invitation)
    shared_places = own(FriendOperations.shared_places)
    hide_from_friends = own(FriendOperations.hide_from_friends)
    hidden_from_friends = own(FriendOperations.hidden_from_friends)
    friend_places = own(FriendOperations.friend_places)
    shared_routines = own(FriendOperations.shared_routines)
