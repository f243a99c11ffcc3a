"""`plan`."""

from typing import Annotated

import typer

from nextstop.cli import filters, options
from nextstop.cli.guide import WithUsers, title_lines
from nextstop.cli.terminal import length, print_json, print_table


def plan(
    user: options.User,
    kinds: Annotated[
        list[str], typer.Argument(metavar="KIND...", help="The kind of each stop, in order.")
    ],
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="The arrival at the first. Default: now.")
    ] = None,
    near: filters.Near = None,
    now: options.Now = None,
    radius_km: options.RadiusKm = None,
    text: filters.Text = "",
    where: filters.Where = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    exclude: options.Exclude = None,
    with_users: WithUsers = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Plan an outing, as in `nextstop plan ann food nightlife`."""
    with options.open_engine(home) as engine:
        stops = engine.plan(
            user,
            options.moment("--start", start),
            kinds,
            filters.near_from(near),
            now=options.moment("--now", now),
            radius_km=radius_km,
            text=text,
            where=filters.where_from(where),
            categories=categories,
            open_only=open_only,
            among=among,
            exclude=exclude or (),
            with_users=with_users or (),
        )
    if as_json:
        return print_json(stops)
    rows = [
        (
            f"{x.time:%a %H:%M}",
            title_lines(x.place, x.place.place_id),
            length(x.stay_minutes),
            x.place.reasons,
        )
        for x in stops
    ]
    return print_table(["Arrive", "Place", ">Stay", "Why"], rows)
