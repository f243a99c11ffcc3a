"""`mcp`."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

import nextstop
from nextstop.cli import options
from nextstop.core.errors import ForbiddenError, InputError, NotFoundError


def mcp(
    user: Annotated[str, typer.Option(metavar="ID", help="Whose places the assistant may see.")],
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Let it give feedback and check in too.")
    ] = False,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Ask this server, not a folder.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="NEXTSTOP_TOKEN", metavar="SECRET", help="For --url.")
    ] = None,
    home: options.Home = None,
) -> None:
    """Offer a user's places to an assistant, as MCP tools on standard input and output."""
    if find_spec("mcp") is None:
        raise InputError("This needs the mcp extra: pip install 'nextstop[mcp]'.")
    if url and (home or not token):
        raise InputError("--url needs a token in NEXTSTOP_TOKEN, and takes no --home.")
    from nextstop.assistant.server import create_server

    with nextstop.connect(url, token) if url and token else options.open_engine(home) as door:
        me = door.as_user(user)
        me.overview()  # a wrong address or token is better told now than in each reply
        with suppress(ForbiddenError):  # their own token shows that they exist
            if user not in door.users():
                raise NotFoundError(f"There is no user {user!r}.")
        create_server(me, allow_writes).run()
