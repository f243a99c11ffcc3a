"""`fetch-places`."""

from typing import Annotated

import typer

from nextstop.cli import options
from nextstop.cli.terminal import print_json, progress_bar, say
from nextstop.core.errors import InputError


def fetch_places(
    box: Annotated[str, typer.Option(metavar="S,W,N,E", help="The town's edges, in degrees.")],
    overpass: Annotated[
        str,
        typer.Option(envvar="NEXTSTOP_OVERPASS", metavar="URL", help="The Overpass server to ask."),
    ],
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Fetch a town's places from OpenStreetMap, for all users."""
    from nextstop.core.records.ingest import Box
    from nextstop.engine.ingest.overpass import checked_url

    try:
        south, west, north, east = map(float, box.split(","))
    except ValueError:
        raise InputError(
            "--box takes SOUTH,WEST,NORTH,EAST, as in 43.72,7.40,43.76,7.44."
        ) from None
    edges, url = Box(south, west, north, east), checked_url(overpass)  # before a folder is made
    with (
        options.open_engine(home, "create") as engine,
        progress_bar() as progress,
    ):
        report = engine.fetch_places(edges, overpass=url, progress=progress)
    if as_json:
        print_json(report)
        return
    say(f"Places: {report.places_added:,} new, {report.places_updated:,} updated.")
    say(" ".join(report.notes))
    say(f"To undo: nextstop undo-import {report.id}")
