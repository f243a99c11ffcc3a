"""`users`, `tokens`, `notifications`, `export` and `forget`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nextstop.cli import options
from nextstop.cli.terminal import confirm, print_json, print_table, say
from nextstop.core.errors import InputError

if TYPE_CHECKING:
    from nextstop.core.records.accounts import Token
    from nextstop.engine.engine import Engine

DEFAULT_URL = "http://127.0.0.1:8000"
UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
users = typer.Typer(help="Add and list users.", no_args_is_help=True)
tokens = typer.Typer(help="Make, list and revoke tokens.", no_args_is_help=True)
WithMade = Annotated[
    bool, typer.Option("--with-made", help="Also revoke the tokens and sessions that they made.")
]


@users.command("add")
def add_user(
    user: options.User,
    url: options.Url = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Print a new token and a one-time sign-in link for a user, adding them if they are new."""
    base = options.checked_url(url) or DEFAULT_URL
    with options.open_engine(home, "create") as engine:
        secret, link = engine.add_token(user).secret, new_link(engine, user, base)
    if as_json:
        print_json({"user": user, "token": secret, "link": link})
    else:
        say(f"API token for {user}, shown only now: {secret}")
        print_sign_in(link)


@users.command("list")
def list_users(home: options.Home = None, as_json: options.Json = False) -> None:
    """List the users' ids."""
    with options.open_engine(home, "empty") as engine:
        ids = engine.users()
    if as_json:
        print_json(ids)
    else:
        for user in ids:
            say(user)


@tokens.command("add")
def add_token(
    operator: Annotated[
        bool, typer.Option("--operator", help="A key that acts for all users.")
    ] = False,
    monitor: Annotated[
        bool, typer.Option("--monitor", help="A key that only reads metrics and status.")
    ] = False,
    public: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ORIGIN", help="A public key for this origin's pages; may be repeated."
        ),
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="A token for this user alone.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --user: it can only upload fixes.")
    ] = None,
    expires: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="How long it lasts, such as 30m, 12h or 90d."),
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Print a new token. It is stored hashed, and cannot be shown again."""
    if operator + monitor + bool(public) + (user is not None) != 1 or (
        user is None and device is not None
    ):
        raise InputError(
            "Give either --operator, --monitor, --public, or --user with or without --device."
        )
    lifetime_s = None if expires is None else _seconds(expires)
    with options.open_engine(home, "create") as engine:
        if public:
            made = engine.add_public_key(public, expires_in_s=lifetime_s)
        elif user is None:
            made = engine.add_key("operator" if operator else "monitor", expires_in_s=lifetime_s)
        else:
            made = engine.add_token(
                user, "user" if device is None else "device", device or "", lifetime_s
            )
    if as_json:
        print_json({**vars(made.token), "token": made.secret})
    else:
        say(made.secret)


def _seconds(text: str) -> int:
    if not (parts := re.fullmatch("([0-9]{1,9})([smhd])", text)):
        raise InputError("--expires takes a number with s, m, h or d, such as 90d.")
    return int(parts[1]) * UNITS_S[parts[2]]


@tokens.command("list")
def list_tokens(
    user: Annotated[str | None, typer.Option(metavar="ID")] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List tokens, sessions and unused sign-in links."""
    with options.open_engine(home, "empty") as engine:
        found = engine.all_tokens() if user is None else engine.tokens(user)
    if as_json:
        print_json(found)
    else:
        _print_tokens(found)


@tokens.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID")],
    with_made: WithMade = False,
    home: options.Home = None,
) -> None:
    """Revoke a token or a session at once, with its push subscriptions and unused links."""
    with options.open_engine(home) as engine:
        left = engine.revoke(token_id, with_made=with_made)
    say(f"Revoked {token_id}.")
    if left:
        say("It made these, which still work:")
        _print_tokens(left)


@tokens.command("sign-out")
def sign_out(user: options.User, with_made: WithMade = False, home: options.Home = None) -> None:
    """End a user's sessions, push subscriptions and unused links, and change their ntfy topic."""
    with options.open_engine(home) as engine:
        left = engine.sign_out_everywhere(user, with_made=with_made)
    say(f"Signed {user} out everywhere.")
    if left:
        say("These tokens still work:")
        _print_tokens(left)


def _print_tokens(found: "list[Token]") -> None:
    def maker(token: "Token") -> str:
        parts = token.made_by, token.maker_label, "(ended)" if token.maker_ended else None
        return " ".join(filter(None, parts))

    def days(token: "Token") -> list[str]:
        return [f"{x:%Y-%m-%d}" if x else "" for x in (token.created, token.expires)]

    rows = [
        (t.id, t.kind, t.user or " ".join(t.origins), t.label, *days(t), maker(t)) for t in found
    ]
    print_table(
        [
            "Id",
            "Kind",
            "User or origins" if any(t.origins for t in found) else "User",
            "Label",
            "Made",
            "Expires",
            "By",
        ],
        rows,
    )


def notifications(
    user: options.User,
    enabled: Annotated[
        bool | None, typer.Option("--on/--off", help="Whether any are sent.")
    ] = None,
    quiet_from: Annotated[
        str | None, typer.Option(metavar="HH:MM", help="When quiet hours begin.")
    ] = None,
    quiet_until: Annotated[str | None, typer.Option(metavar="HH:MM", help="When they end.")] = None,
    daily_cap: Annotated[int | None, typer.Option(help="The most in a day.")] = None,
    time_to_leave: Annotated[
        bool | None, typer.Option(help="Say when to leave for a likely arrival.")
    ] = None,
    every_arrival: Annotated[
        bool | None, typer.Option(help="Announce every likely arrival, at Home and Work too.")
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Show a user's notification settings, after changing any that are given."""
    given: dict[str, Any] = {
        "enabled": enabled,
        "quiet_from": quiet_from,
        "quiet_until": quiet_until,
        "daily_cap": daily_cap,
        "time_to_leave": time_to_leave,
        "every_arrival": every_arrival,
    }
    with options.open_engine(home) as engine:
        if any(value is not None for value in given.values()):
            engine.change_notifications(user, **given)
        found = engine.notification_settings(user)
    if as_json:
        print_json(found)
    else:
        values = ((name, getattr(found, name)) for name in given)
        rows = [(name, ("no", "yes")[x] if isinstance(x, bool) else str(x)) for name, x in values]
        print_table(["Setting", "Value"], rows)


def export(
    user: options.User,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Default: stdout.")] = None,
    force: options.Force = False,
    home: options.Home = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,  # it always is
) -> None:
    """Write all of a user's data as GeoJSON, which `import` reads again."""
    with options.open_engine(home) as engine:
        pieces = engine.export(user)
        with options.output(file, force) as out:
            out.writelines(pieces)


def forget(
    user: options.User,
    yes: options.Yes = False,
    home: options.Home = None,
) -> None:
    """Erase a user for good: their fixes, visits, private places, tokens and rows in the model."""
    confirm(f"Erase everything about {user}?", yes)
    with options.open_engine(home) as engine:
        engine.forget(user)
    say(f"Erased {user}.")


def new_link(engine: "Engine", user: str, url: str) -> str:
    from nextstop.engine.accounts.access import sign_in_link

    return sign_in_link(url, engine.add_token(user, "link").secret)


def print_sign_in(link: str) -> None:
    import segno

    say(f"Sign-in link, good once within a day: {link}")
    segno.make(link, error="l").terminal(compact=True, border=2)
    sys.stdout.flush()
