"""`friends` and `shared-routines`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from nextstop.cli import options
from nextstop.cli.accounts import DEFAULT_URL
from nextstop.cli.terminal import confirm, print_json, print_table, say
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.friends import Friend, SharedRoutine
from nextstop.core.records.places import Place

friends = typer.Typer(help="Make and list friends, and see what they share.", no_args_is_help=True)
Other = Annotated[str, typer.Argument(metavar="OTHER", help="The other user's id.")]
_STATES = {
    "friend": "{user} and {other} are friends.",
    "waiting": "{user} has added {other}. They are friends once {other} has added {user} too.",
    "to_confirm": "{other} has accepted an invitation, and waits for {user} to add them.",
}


@friends.command("list")
def list_friends(
    user: options.User, home: options.Home = None, as_json: options.Json = False
) -> None:
    """List a user's friends, and the requests that wait on either side."""
    with options.open_engine(home) as engine:
        found = engine.friends(user)
    if as_json:
        print_json(found)
    elif not found:
        say(f"No friends for {user}. To invite one: nextstop friends invite USER")
    else:
        print_table(["User", "State"], [(x.user, x.state.replace("_", " ")) for x in found])


@friends.command()
def add(
    user: options.User, other: Other, home: options.Home = None, as_json: options.Json = False
) -> None:
    """Say that USER agrees to be OTHER's friend. They are friends once both have."""
    with options.open_engine(home) as engine:
        known = engine.users()
        if unknown := [name for name in (user, other) if name not in known]:
            raise NotFoundError(f"There is no user {unknown[0]!r}.")
        engine.add_friend(user, other)
        _print_state(user, next(x for x in engine.friends(user) if x.user == other), as_json)


@friends.command()
def remove(user: options.User, other: Other, home: options.Home = None) -> None:
    """End a friendship for both, withdraw a request or decline one."""
    with options.open_engine(home) as engine:
        if all(x.user != other for x in engine.friends(user)):
            raise NotFoundError(f"{user!r} has no friend or request named {other!r}.")
        engine.remove_friend(user, other)
    say(f"{user} and {other} are not friends.")


@friends.command()
def invite(
    user: options.User,
    url: options.Url = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Print a code and a link by which one person can ask to be the user's friend."""
    from nextstop.engine.friends.friendships import invitation_link

    base = options.checked_url(url) or DEFAULT_URL
    with options.open_engine(home) as engine:
        made = engine.invite_friend(user)
    link = invitation_link(base, made.code or "")
    if as_json:
        print_json({**vars(made), "link": link})
    else:
        say(f"Code: {made.code}")
        say(f"Link: {link}")
        say(f"One person can use it, until {made.expires:%Y-%m-%d %H:%M} UTC.")


@friends.command()
def invitations(
    user: options.User,
    cancel: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Make an invitation unusable.")
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List or cancel a user's invitations that can still be used."""
    with options.open_engine(home) as engine:
        for invitation_id in cancel or []:
            engine.cancel_invitation(user, invitation_id)
        found = engine.invitations(user)
    if as_json:
        print_json(found)
    elif not found:
        say(f"No open invitations for {user}.")
    else:
        print_table(["Id", "Until (UTC)"], [(x.id, f"{x.expires:%Y-%m-%d %H:%M}") for x in found])


@friends.command()
def accept(
    user: options.User,
    code: Annotated[str, typer.Argument(metavar="CODE", help="The code, or the whole link.")],
    yes: options.Yes = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Accept an invitation. Its maker then confirms with `friends add`."""
    with options.open_engine(home) as engine:
        maker = engine.look_up_invitation(user, code).user
        confirm(f"This invitation is from {maker}. Should {user} be their friend?", yes)
        _print_state(user, engine.accept_invitation(user, code), as_json)


@friends.command()
def places(
    user: options.User,
    of: Annotated[
        str | None, typer.Option(metavar="FRIEND", help="What the user can see of this friend.")
    ] = None,
    upcoming: Annotated[
        bool, typer.Option("--upcoming", help="What friends cannot see yet, but will.")
    ] = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List exactly the places that a user's friends can see."""
    if of is not None and upcoming:
        raise InputError("Give either --of or --upcoming.")
    with options.open_engine(home) as engine:
        if of is None:
            found = engine.shared_places(user, upcoming=upcoming)
        else:
            found = engine.friend_places(user, of)
    _print_places(found, as_json)


@friends.command()
def hide(
    user: options.User,
    place_id: Annotated[str | None, typer.Argument(metavar="[PLACE]")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Let friends see it again.")] = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Keep a place from all of a user's friends, and list the places that are kept from them."""
    with options.open_engine(home) as engine:
        if place_id is not None:
            engine.hide_from_friends(user, place_id, not undo)
        found = engine.hidden_from_friends(user)
    _print_places(found, as_json)


def _print_places(found: list[Place], as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif not found:
        say("No places.")
    else:
        print_table(
            ["Name", "Category", "Id"], [(x.name or "", x.label or "", x.id) for x in found]
        )


def shared_routines(
    user: options.User,
    now: options.Now = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List the routines at which a user meets friends."""
    with options.open_engine(home) as engine:
        found = engine.shared_routines(user, now=options.moment("--now", now))
    if as_json:
        print_json(found)
    elif not found:
        say(f"No shared routines for {user}: it takes a few weeks of meeting a friend in a rhythm.")
    else:
        print_shared_routines(found)


def print_shared_routines(found: Sequence[SharedRoutine]) -> None:
    rows = [
        (
            x.description,
            ", ".join(x.users[1:]),
            f"{x.since}",
            f"{x.next_arrival:%a %d %b}" if x.next_arrival else f"last on {x.until}",
        )
        for x in found
    ]
    print_table(["Routine", "With", "Since", "Next"], rows)


def _print_state(user: str, friend: Friend, as_json: bool) -> None:
    if as_json:
        print_json(friend)
    else:
        say(_STATES[friend.state].format(user=user, other=friend.user))
