"""Friends, invitations, and what friends can see of each other."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from nextstop.core.records.friends import Friend, Invitation, SharedRoutine
from nextstop.core.records.places import Place
from nextstop.engine.friends.friendships import invitation_link
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, LocalMoment, Page, Paged, PathId, Text
from nextstop.server.service import TheEngine, TheService

router = APIRouter(prefix="/v1/users/{user}", tags=["Friends"])
Upcoming = Annotated[bool, Query(description="Give those that friends cannot see yet, but will.")]


class InvitationCode(Body):
    code: Text = Field(description="The code, or the whole link.")


@dataclass(frozen=True)
class NewInvitation(Invitation):
    """The code and its link are shown this once. One person can use them, within a week."""

    code: str
    link: str


@router.get("/friends")
def list_friends(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Friend]:
    return paging.of(engine.friends(user.id))


@router.put("/friends/{friend}", status_code=204)
def add_friend(user: auth.User, engine: TheEngine, friend: PathId) -> None:
    """Confirm someone who has accepted the user's invitation. An operator key can add anyone."""
    engine.friendships.add(user.id, friend, user.viewer)


@router.delete("/friends/{friend}", status_code=204)
def remove_friend(user: auth.User, engine: TheEngine, friend: PathId) -> None:
    """End a friendship, withdraw a request or decline one. The reply is the same for any name."""
    engine.remove_friend(user.id, friend)


@router.get("/friends/{friend}/places")
def list_friend_places(
    user: auth.User, engine: TheEngine, paging: Paged, friend: PathId
) -> Page[Place]:
    """The public destinations that a friend goes to, by name, with no times or counts."""
    return paging.of(engine.friend_places(user.id, friend))


@router.get("/shared-places")
def list_shared_places(
    user: auth.User, engine: TheEngine, paging: Paged, upcoming: Upcoming = False
) -> Page[Place]:
    """Exactly the places that the user's friends can see."""
    return paging.of(engine.shared_places(user.id, upcoming=upcoming))


@router.get("/unshared-places")
def list_unshared_places(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Place]:
    """The places that the user has hidden from friends, the latest first."""
    return paging.of(engine.opinions.hidden(user.id))


@router.put("/unshared-places/{place_id}", status_code=204)
def hide_from_friends(user: auth.User, engine: TheEngine, place_id: PathId) -> None:
    """Keep a place from all friends, at once, whether or not the user has been there yet."""
    engine.opinions.hide(user.id, place_id, True, user.viewer)


@router.delete("/unshared-places/{place_id}", status_code=204)
def show_to_friends(user: auth.User, engine: TheEngine, place_id: PathId) -> None:
    engine.opinions.hide(user.id, place_id, False, user.viewer)


@router.get("/shared-routines")
def list_shared_routines(
    user: auth.User, engine: TheEngine, paging: Paged, now: LocalMoment | None = None
) -> Page[SharedRoutine]:
    """The routines at which the user meets friends. Each of those friends sees theirs too."""
    return paging.of(engine.shared_routines(user.id, now=now))


@router.post("/invitations", status_code=201)
def invite_friend(user: auth.User, service: TheService, request: Request) -> NewInvitation:
    made = service.engine.invite_friend(user.id)
    link = invitation_link(service.url(request), made.code or "")
    return NewInvitation(**vars(made), link=link)


@router.get("/invitations")
def list_invitations(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Invitation]:
    """The user's invitations that can still be used, without their codes."""
    return paging.of(engine.invitations(user.id))


@router.delete("/invitations/{invitation_id}", status_code=204)
def cancel_invitation(user: auth.User, engine: TheEngine, invitation_id: PathId) -> None:
    engine.cancel_invitation(user.id, invitation_id)


@router.post("/invitation-lookup")
def look_up_invitation(user: auth.User, engine: TheEngine, asked: InvitationCode) -> Invitation:
    """See whose invitation this is before accepting it. Its maker is not told."""
    return engine.look_up_invitation(user.id, asked.code)


@router.post("/invitation-acceptance")
def accept_invitation(user: auth.User, engine: TheEngine, asked: InvitationCode) -> Friend:
    """Add the invitation's maker. They then see who accepted, and confirm with a `PUT`."""
    return engine.accept_invitation(user.id, asked.code)
