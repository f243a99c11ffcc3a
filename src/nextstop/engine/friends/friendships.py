"""Becoming friends, by name or by invitation, and ceasing to be."""

import base64
import hashlib
import re
import secrets
import time
from dataclasses import replace
from datetime import UTC, datetime

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.local_time import DAY_S
from nextstop.core.records.friends import Friend, Invitation
from nextstop.core.records.places import Place
from nextstop.engine.dispatch import performs
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.friends import FriendOperations
from nextstop.operations.table import Request
from nextstop.store.accounts import users
from nextstop.store.friends import friendships, invitations
from nextstop.store.friends.invitations import StoredInvitation
from nextstop.store.sql.database import Connection

INVITATION_S = 7 * DAY_S
MAX_INVITATIONS = 100
_LINK_MARK = "#friend="
# Base 32 has no 0, 1 or 8, so these can only be misread letters.
_MISREAD = str.maketrans("018", "OIB")


@performs(FriendOperations.friends)
def list_friends(context: Context, caller: Caller, request: Request) -> list[Friend]:
    with context.database.read() as connection:
        return _listed(connection, request.user)


@performs(FriendOperations.add_friend)
def add_friend(context: Context, caller: Caller, request: Request) -> None:
    """A user can only confirm someone who has accepted their invitation."""
    user, other = _pair(request)
    with context.database.write() as connection:
        if not caller.is_operator and all(x.user != other for x in _listed(connection, user)):
            raise NotFoundError("Nobody of that name has accepted your invitation.", "other")
        key = users.ensure(connection, [user])[user]
        friendships.add_by_hand(connection, (key, other))
        _settle(connection, user, other)


@performs(FriendOperations.remove_friend)
def remove_friend(context: Context, caller: Caller, request: Request) -> None:
    user, other = _pair(request)
    with context.database.write() as connection:
        keys = users.keys(connection, [user, other])
        if user not in keys:
            return
        # A request that the user was never shown stays, or its maker would learn of them.
        is_shown = invitations.remove_accepted(connection, keys[user], other)
        is_shown |= other in friendships.friends_of(connection, keys[user])
        friendships.end(connection, (keys[user], other))
        if other in keys:
            invitations.remove_accepted(connection, keys[other], user)
            if is_shown:
                friendships.remove(connection, (keys[other], user))


@performs(FriendOperations.invite_friend)
def invite_friend(context: Context, caller: Caller, request: Request) -> Invitation:
    user, now_s = request.user, int(time.time())
    letters = base64.b32encode(secrets.token_bytes(10)).decode()
    code = "-".join(re.findall("....", letters))
    made = StoredInvitation(secrets.token_hex(6), user, now_s + INVITATION_S, None)
    with context.database.write() as connection:
        invitations.remove_expired(connection, now_s)
        key = users.ensure(connection, [user])[user]
        if len(invitations.of_user(connection, key)) >= MAX_INVITATIONS:
            raise InputError(f"A user can have {MAX_INVITATIONS} invitations. Cancel some.")
        invitations.add(connection, made.id, _hashed(code), key, made.expires_s)
    link = invitation_link(caller.server.url, code) if caller.server else None
    return replace(_record(made), code=code, link=link)


@performs(FriendOperations.invitations)
def list_invitations(context: Context, caller: Caller, request: Request) -> list[Invitation]:
    with context.database.read() as connection:
        key = users.key_of(connection, request.user) or 0
        return [_record(x) for x in invitations.of_user(connection, key) if _is_open(x)]


@performs(FriendOperations.cancel_invitation)
def cancel_invitation(context: Context, caller: Caller, request: Request) -> None:
    user, invitation_id = request.user, request.invitation_id
    with context.database.write() as connection:
        key = users.key_of(connection, user) or 0
        if not invitations.remove_unused(connection, key, invitation_id):
            raise NotFoundError(f"There is no invitation {invitation_id!r}.", "invitation_id")


@performs(FriendOperations.look_up_invitation)
def look_up_invitation(context: Context, caller: Caller, request: Request) -> Invitation:
    with context.database.read() as connection:
        return _record(_usable(connection, request.user, request.code))


@performs(FriendOperations.accept_invitation)
def accept_invitation(context: Context, caller: Caller, request: Request) -> Friend:
    user, code = request.user, request.code
    look_up_invitation(context, caller, request)  # guesses must not queue for the write lock
    with context.database.write() as connection:
        found = _usable(connection, user, code)
        key = users.ensure(connection, [user])[user]
        friendships.add_by_hand(connection, (key, found.user))
        invitations.mark_accepted(connection, found.id, user)
        _settle(connection, user, found.user)
        return next(x for x in _listed(connection, user) if x.user == found.user)


@performs(FriendOperations.shared_places)
def shared_places(context: Context, caller: Caller, request: Request) -> list[Place]:
    return context.friend_views.shared_places(request.user, bool(request.upcoming))


@performs(FriendOperations.friend_places)
def friend_places(context: Context, caller: Caller, request: Request) -> list[Place]:
    return context.friend_views.friend_places(request.user, request.friend)


def invitation_link(url: str, code: str) -> str:
    """The code is in the fragment, which browsers keep out of requests and so out of logs."""
    return f"{url.rstrip('/')}/{_LINK_MARK}{code}"


def _pair(request: Request) -> tuple[str, str]:
    if request.user == request.other:
        raise InputError("A user cannot be their own friend.", "other")
    return request.user, request.other


def _listed(connection: Connection, user: str) -> list[Friend]:
    """Nothing here depends on someone who has added the user uninvited."""
    key = users.key_of(connection, user) or 0
    states = {x.friend_id: "to_confirm" for x in invitations.of_user(connection, key)}
    states |= dict.fromkeys(friendships.added_by(connection, key), "waiting")
    states |= dict.fromkeys(friendships.friends_of(connection, key), "friend")
    return [Friend(other, states[other]) for other in sorted(filter(None, states))]


def _settle(connection: Connection, user: str, other: str) -> None:
    """Once two are friends, the invitations between them have done their work."""
    keys = users.keys(connection, [user, other])
    if other in friendships.friends_of(connection, keys[user]):
        invitations.remove_accepted(connection, keys[user], other)
        invitations.remove_accepted(connection, keys[other], user)


def _usable(connection: Connection, user: str, code: str) -> StoredInvitation:
    """Whoever has accepted it can do so again, as after a lost reply."""
    found = invitations.with_hash(connection, _hashed(checks.text("code", code)))
    if found is None or not (_is_open(found) or found.friend_id == user):
        raise NotFoundError("This invitation is unknown, used or expired. Ask for another.", "code")
    if found.user == user:
        raise InputError("This is your own invitation. Send it to your friend.", "code")
    return found


def _is_open(invitation: StoredInvitation) -> bool:
    return invitation.friend_id is None and invitation.expires_s > time.time()


def _hashed(code: str) -> str:
    """Of a code as people type it, or of its whole link. It is random, so a fast hash will do."""
    letters = re.sub(r"[\W_]", "", code.rpartition(_LINK_MARK)[2]).upper().translate(_MISREAD)
    return hashlib.sha256(letters.encode()).hexdigest()


def _record(stored: StoredInvitation) -> Invitation:
    return Invitation(stored.id, stored.user, datetime.fromtimestamp(stored.expires_s, UTC), None)
