"""`discover`, `similar`, `plan` and `feedback`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from nextstop.cli import options
from nextstop.cli.terminal import length, print_json, print_table, say
from nextstop.core.records.guide import FeedbackKind, Recommendation
from nextstop.core.records.places import LabelledDetails

PlaceId = Annotated[str, typer.Argument(metavar="PLACE", help="The place's id.")]
WithUsers = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="FRIEND", help="A friend who is coming too; may be repeated."),
]
feedback = typer.Typer(help="A user's likes, dislikes and saved places.", no_args_is_help=True)


def discover(
    user: options.User,
    n: options.Count = 10,
    now: options.Now = None,
    at: options.At = None,
    near: options.Near = None,
    radius_km: options.RadiusKm = None,
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", help="Such as food or culture; may be repeated.")
    ] = None,
    categories: Annotated[
        list[str] | None, typer.Option("--category", help="Such as Museum; may be repeated.")
    ] = None,
    open_only: Annotated[
        bool, typer.Option("--open-only", help="Only places whose own hours say they are open.")
    ] = False,
    exclude: options.Exclude = None,
    offset: options.Offset = 0,
    with_users: WithUsers = None,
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
            near=options.position("--near", near),
            radius_km=radius_km,
            kinds=kinds,
            categories=categories,
            open_only=open_only,
            exclude=exclude or (),
            offset=offset,
            with_users=with_users or (),
        )
    if as_json:
        print_json(items)
    elif items:
        print_places(items, offset)
    elif radius_km or kinds or categories or open_only or exclude or offset:
        say("No new place passes those filters and could be open then.")
    else:
        say("No new destination could be open then. Add a catalogue with `nextstop import`.")


def similar(
    place_id: PlaceId,
    n: options.Count = 10,
    user: Annotated[str | None, typer.Option(help="Show only what this user would see.")] = None,
    at: options.At = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List places that are like a given one."""
    with options.open_engine(home) as engine:
        items = engine.similar(place_id, n, user=user, at=options.moment("--at", at))
    if as_json:
        print_json(items)
    elif items:
        print_places(items)
    else:
        say("There is no other place of its kind.")


def plan(
    user: options.User,
    kinds: Annotated[
        list[str], typer.Argument(metavar="KIND...", help="The kind of each stop, in order.")
    ],
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="The arrival at the first. Default: now.")
    ] = None,
    near: options.Near = None,
    now: options.Now = None,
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
            options.position("--near", near),
            now=options.moment("--now", now),
            exclude=exclude or (),
            with_users=with_users or (),
        )
    if as_json:
        return print_json(stops)
    rows = [
        (
            f"{x.time:%a %H:%M}",
            _lines(x.place, x.place.place_id),
            length(x.stay_minutes),
            x.place.reasons,
        )
        for x in stops
    ]
    return print_table(["Arrive", "Place", ">Stay", "Why"], rows)


@feedback.command("add")
def add_feedback(
    user: options.User,
    place_id: PlaceId,
    kind: Annotated[FeedbackKind, typer.Argument()],
    home: options.Home = None,
) -> None:
    """Like, dislike, save or dismiss a place."""
    with options.open_engine(home) as engine:
        engine.add_feedback(user, place_id, kind)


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
            (f"{x.time:%Y-%m-%d}", x.kind, _lines(x.place, x.place.id), x.place.id) for x in found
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
    """Take back one kind of feedback on a place, or else its like, dislike and save."""
    with options.open_engine(home) as engine:
        engine.remove_feedback(user, place_id, kind)


def print_places(items: Sequence[Recommendation], offset: int = 0) -> None:
    rows = [
        (str(rank), _lines(item, item.place_id), item.reasons, item.place_id)
        for rank, item in enumerate(items, offset + 1)
    ]
    print_table([">#", "Place", "Why", "Id"], rows)


def _lines(place: LabelledDetails, place_id: str) -> list[str]:
    lines = place.name or place_id, place.label and f"({place.label})", place.address
    return [line for line in lines if line]
