"""`serve`."""

import os
import signal
import sys
import threading
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from nextstop.cli import accounts, options
from nextstop.cli.terminal import warn
from nextstop.core.limits import MAX_KEEP_DAYS


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 8000,
    processes: Annotated[
        int,
        typer.Option(min=1, max=256, help="How many processes answer. At most one a core helps."),
    ] = 1,
    url: options.Url = None,
    sign_in: Annotated[
        str | None,
        typer.Option(metavar="USER", help="Print a link that opens the app as this user."),
    ] = None,
    browser: Annotated[
        bool, typer.Option(help="With --sign-in at a terminal, open the link in a browser too.")
    ] = True,
    basemap: Annotated[
        Path | None,
        typer.Option(
            envvar="NEXTSTOP_BASEMAP",
            metavar="FILE.pmtiles",
            readable=False,
            help="Draw streets from this Protomaps basemap.",
        ),
    ] = None,
    overpass: Annotated[
        str | None,
        typer.Option(
            envvar="NEXTSTOP_OVERPASS",
            metavar="URL",
            help="Let users fetch their town's places from this Overpass server.",
        ),
    ] = None,
    tiles: Annotated[
        str | None,
        typer.Option(
            envvar="NEXTSTOP_TILES",
            metavar="URL",
            help="Street tiles, with {z}, {x} and {y}. Default: OpenStreetMap's.",
        ),
    ] = None,
    tiles_credit: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Whom the map credits for the tiles.")
    ] = None,
    cors_origin: Annotated[
        list[str] | None,
        typer.Option(
            envvar="NEXTSTOP_CORS_ORIGINS",
            metavar="ORIGIN",
            help="Let this origin's pages call the API with a bearer token; may be repeated.",
        ),
    ] = None,
    rate_limit: Annotated[
        float, typer.Option(min=0.01, help="Requests a second for each user.")
    ] = 200,
    visitor_rate_limit: Annotated[
        float, typer.Option(min=0.01, help="Requests a second for each address with a public key.")
    ] = 5,
    mine_every: Annotated[
        float, typer.Option(min=0.1, help="Seconds between rounds of mining.")
    ] = 15,
    retrain_every: Annotated[
        float, typer.Option(min=0, help="Seconds between looks at whether to retrain. 0: never.")
    ] = 600,
    keep_fixes_days: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_KEEP_DAYS,
            metavar="DAYS",
            help="Delete older GPS fixes, and keep their stays.",
        ),
    ] = None,
    push_lead: Annotated[
        float, typer.Option(min=1, max=720, help="Minutes before an arrival to announce it.")
    ] = 45,
    push_probability: Annotated[
        float, typer.Option(min=0, max=1, help="Announce only arrivals at least this likely.")
    ] = 0.5,
    push_contact: Annotated[
        str | None,
        typer.Option(
            envvar="NEXTSTOP_PUSH_CONTACT", metavar="URL", help="A mailto: for push services."
        ),
    ] = None,
    ntfy_url: Annotated[
        str | None,
        typer.Option(envvar="NEXTSTOP_NTFY_URL", metavar="URL", help="An ntfy server to push to."),
    ] = None,
    webhook_url: Annotated[
        str | None,
        typer.Option(
            envvar="NEXTSTOP_WEBHOOK_URL",
            metavar="URL",
            help="Post notifications here, signed with NEXTSTOP_WEBHOOK_SECRET.",
        ),
    ] = None,
    home: options.Home = None,
) -> None:
    """Serve the HTTP API and the web app."""
    from nextstop.core import checks, compiled
    from nextstop.engine.engine import Engine
    from nextstop.engine.ingest.overpass import checked_url
    from nextstop.engine.storage import data_folder
    from nextstop.server import app
    from nextstop.server.basemap import coverage_of
    from nextstop.server.push.options import push_settings
    from nextstop.server.settings import Settings, Tiles

    push = push_settings(push_lead, push_probability, push_contact, ntfy_url, webhook_url)
    settings = Settings(
        options.checked_url(url),
        rate_limit,
        mine_every,
        retrain_every > 0,
        retrain_every,
        push,
        Tiles(tiles or Tiles.url, tiles_credit or Tiles.credit),
        keep_fixes_days,
        overpass_url=checked_url(overpass) if overpass else None,
        basemap=basemap,
        cors_origins=tuple(checks.origin("--cors-origin", x) for x in cors_origin or ()),
        visitor_requests_per_s=visitor_rate_limit,
    )
    if basemap is not None:
        coverage_of(basemap)

    def ready(engine: Engine, port: int) -> None:
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        warn(f"Serving {engine.home} on {address}")
        if sign_in is not None:
            accounts.print_sign_in(accounts.new_link(engine, sign_in, url or address))
            if browser and _has_desktop():
                # A link works once, so the printed one is left for a phone.
                link = accounts.new_link(engine, sign_in, url or address)
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        elif not engine.all_tokens():
            warn("Nobody has a token yet. Make one with `nextstop users add` or `tokens add`.")

    # Here too, since several processes are compiled for before any of them opens the folder.
    compiled.keep_in(data_folder.locate(home) / data_folder.COMPILED)
    # The server finishes its requests on either signal, and then raises it again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        open_engine = partial(options.open_engine, home, "create")
        app.serve(open_engine, settings, host, port, ready, processes)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's own terminal."""
    has_screen = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")
    )
    return has_screen and sys.stdout.isatty() and "SSH_CONNECTION" not in os.environ
