"""`discover`, `similar`, `trending` and `feedback`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from nextstop.cli import filters, options
from nextstop.cli.hours import print_with_hours
from nextstop.cli.terminal import print_json, print_table, say
from nextstop.core.records.guide import FeedbackKind, Recommendation
from nextstop.core.records.places import LabelledDetails

PlaceId = Annotated[str, typer.Argument(metavar="PLACE", help="The place's id.")]
WithUsers = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="FRIEND", help="A friend who is coming too; may be repeated."),
]
feedback = typer.Typer(help="A user's likes, dislikes and saved places.", no_args_is_help=True)


def discover(
    user: Annotated[str | None, typer.Argument(help="The user's id. Default: a visitor.")] = None,
    n: options.Count = 10,
    now: options.Now = None,
    at: options.At = None,
    near: filters.Near = None,
    radius_km: options.RadiusKm = None,
    text: filters.Text = "",
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    exclude: options.Exclude = None,
    boost: filters.Boost = None,
    scenario: filters.Scenario = None,
    seen: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="One that they have just looked at; may be repeated."),
    ] = None,
    offset: options.Offset = 0,
    with_users: WithUsers = None,
    along: filters.Along = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List places worth going to, which the user has never visited."""
    with options.open_engine(home, "empty") as engine:
        items = engine.discover(
            user,
            n,
            now=options.moment("--now", now),
            at=options.moment("--at", at),
            near=filters.near_from(near),
            radius_km=radius_km,
            text=text,
            where=filters.where_from(where),
            kinds=kinds,
            categories=categories,
            open_only=open_only,
            among=among,
            exclude=exclude or (),
            boost=filters.boost_from(boost),
            scenario=scenario,
            seen=seen or (),
            offset=offset,
            with_users=with_users or (),
            along=along and filters.ends_from(*along),
        )
    filters.say_understood(items, as_json)
    if as_json:
        print_json(items)
    elif items:
        print_places(items, offset)
    elif along:
        say("No new place that could be open then is on that way. Try a larger --radius-km.")
    elif (
        radius_km or text or where or among or kinds or categories or open_only or exclude or offset
    ):
        say("No new place passes those filters and could be open then.")
    else:
        say("No new destination could be open then. Add a catalogue with `nextstop import`.")


def similar(
    place_id: PlaceId,
    n: options.Count = 10,
    user: Annotated[str | None, typer.Option(help="Show only what this user would see.")] = None,
    at: options.At = None,
    near: filters.Near = None,
    radius_km: options.RadiusKm = None,
    text: filters.Text = "",
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    exclude: options.Exclude = None,
    boost: filters.Boost = None,
    scenario: filters.Scenario = None,
    across_kinds: Annotated[
        bool, typer.Option("--across-kinds", help="Where else its visitors go.")
    ] = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List places that are like a given one."""
    with options.open_engine(home) as engine:
        items = engine.similar(
            place_id,
            n,
            user=user,
            at=options.moment("--at", at),
            near=filters.near_from(near),
            radius_km=radius_km,
            text=text,
            where=filters.where_from(where),
            kinds=kinds,
            categories=categories,
            open_only=open_only,
            among=among,
            exclude=exclude or (),
            boost=filters.boost_from(boost),
            scenario=scenario,
            across_kinds=across_kinds,
        )
    filters.say_understood(items, as_json)
    if as_json:
        print_json(items)
    elif items:
        print_places(items)
    else:
        say("No other place is known to be like it.")


def trending(
    near: Annotated[str, typer.Argument(metavar="WHERE", help="LAT,LON, or a place's id.")],
    n: options.Count = 10,
    now: options.Now = None,
    user: Annotated[str | None, typer.Option(help="Show only what this user would see.")] = None,
    at: options.At = None,
    radius_km: options.RadiusKm = None,
    text: filters.Text = "",
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    exclude: options.Exclude = None,
    boost: filters.Boost = None,
    scenario: filters.Scenario = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List places that more people than usual have come to in the last two weeks."""
    with options.open_engine(home) as engine:
        items = engine.trending(
            filters.near_from(near) or near,
            n,
            options.moment("--now", now),
            user=user,
            at=options.moment("--at", at),
            radius_km=radius_km,
            text=text,
            where=filters.where_from(where),
            kinds=kinds,
            categories=categories,
            open_only=open_only,
            among=among,
            exclude=exclude or (),
            boost=filters.boost_from(boost),
            scenario=scenario,
        )
    filters.say_understood(items, as_json)
    if as_json:
        print_json(items)
    elif items:
        print_places(items)
    else:
        say("No place there has had three newcomers, and more than usual, in the last two weeks.")


@feedback.command("add")
def add_feedback(
    user: options.User,
    place_id: PlaceId,
    kind: Annotated[FeedbackKind, typer.Argument()],
    value: Annotated[float | None, typer.Argument(help="For a rating, from 1 to 5.")] = None,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="Default: now.")
    ] = None,
    home: options.Home = None,
) -> None:
    """Like, dislike, save, dismiss or rate a place, or record an event at it."""
    with options.open_engine(home) as engine:
        engine.add_feedback(user, place_id, kind, value, options.moment("--time", time))


@feedback.command("list")
def list_feedback(
    user: options.User,
    kind: FeedbackKind | None = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List a user's feedback, the latest first."""
    with options.open_engine(home) as engine:
        found = engine.feedback(user, kind)
    if as_json:
        print_json(found)
    elif found:
        rows = [
            (
                f"{x.time:%Y-%m-%d}",
                f"{x.kind} {x.value:g}" if x.value else x.kind,
                title_lines(x.place, x.place.id),
                x.place.id,
            )
            for x in found
        ]
        print_table(["Date", "Said", "Place", "Id"], rows)
    else:
        say("There is none.")


@feedback.command("remove")
def remove_feedback(
    user: options.User,
    place_id: PlaceId,
    kind: FeedbackKind | None = None,
    home: options.Home = None,
) -> None:
    """Take back one kind of feedback on a place, or else its like, dislike, save and rating."""
    with options.open_engine(home) as engine:
        engine.remove_feedback(user, place_id, kind)


def print_places(items: Sequence[Recommendation], offset: int = 0) -> None:
    rows = [
        (str(rank), title_lines(item, item.place_id), reason_lines(item), item.place_id)
        for rank, item in enumerate(items, offset + 1)
    ]
    print_with_hours([">#", "Place", "Why", "Id"], rows, items)


def reason_lines(item: Recommendation) -> list[str]:
    return ["Boosted"] * item.boosted + item.reasons


def title_lines(place: LabelledDetails, place_id: str) -> list[str]:
    lines = place.name or place_id, place.label and f"({place.label})", place.address
    return [line for line in lines if line]
