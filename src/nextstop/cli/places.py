"""`places`: finding, adding, correcting and withdrawing places, and the language of their names."""

from typing import Annotated, Any

import typer

from nextstop.cli import filters, options
from nextstop.cli.hours import print_with_hours
from nextstop.cli.terminal import print_json, print_table, say
from nextstop.core.errors import InputError
from nextstop.core.records.places import PLACE_DETAILS, Place, PlaceChange

places = typer.Typer(help="Find, add, correct and withdraw places.", no_args_is_help=True)
PlaceId = Annotated[str, typer.Argument(metavar="PLACE", help="The place's id.")]
Text = Annotated[str | None, typer.Option(metavar="TEXT")]
Hours = Annotated[str | None, typer.Option(metavar="HOURS", help="As in 'Mo-Fr 09:00-17:00'.")]
AsUser = Annotated[
    str | None, typer.Option(metavar="ID", help="As this user, with their own places.")
]
Tag = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="As in 'cuisine=sushi;ramen'; may be repeated."),
]
Closed = Annotated[
    bool | None, typer.Option("--closed/--open", help="Whether it has closed for good.")
]


@places.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...")] = None,
    near: filters.Near = None,
    radius_km: options.RadiusKm = None,
    at: options.At = None,
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    exclude: options.Exclude = None,
    user: AsUser = None,
    include_closed: Annotated[
        bool, typer.Option("--include-closed", help="Closed and withdrawn places too.")
    ] = False,
    n: options.Count = 20,
    offset: options.Offset = 0,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Find places whose names or category hold every word, with or without accents."""
    from nextstop.core.geo import apart_m

    around = filters.near_from(near)
    position = around if isinstance(around, tuple) else None
    with options.open_engine(home, "empty") as engine:
        found = engine.search_places(
            " ".join(words or []),
            n,
            near=around,
            at=options.moment("--at", at),
            radius_km=radius_km,
            where=filters.where_from(where),
            kinds=kinds,
            categories=categories,
            open_only=open_only,
            among=among,
            exclude=exclude or (),
            user=user,
            include_closed=include_closed,
            offset=offset,
        )
    if as_json:
        print_json(found)
    elif not found:
        say("No such place.")
    else:
        rows = [
            [x.id, _title(x), x.label or "", x.address or ""]
            + ([f"{apart_m(position, (x.lat, x.lon)) / 1000:,.1f}"] if position else [])
            for x in found
        ]
        headers = ["Id", "Name", "Category", "Address", *([">km"] if position else [])]
        print_with_hours(headers, rows, found)


@places.command()
def tags(
    near: Annotated[str, typer.Argument(metavar="WHERE", help="LAT,LON, an area or a place's id.")],
    radius_km: Annotated[float, typer.Option(help="How far to count.")] = 2,
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    user: AsUser = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Count the tags of the places around a position."""
    with options.open_engine(home) as engine:
        found = engine.tag_counts(
            filters.near_from(near) or near,
            radius_km,
            where=filters.where_from(where),
            kinds=kinds,
            categories=categories,
            user=user,
        )
    if as_json:
        print_json(found)
    elif found:
        rows = [
            (
                x.key,
                f"{x.least:g} to {x.most:g}" if x.value is None else str(x.value),
                f"{x.count:,}",
            )
            for x in found
        ]
        print_table(["Tag", "Value", ">Places"], rows)
    else:
        say("There is no place there.")


@places.command()
def show(place_id: PlaceId, home: options.Home = None, as_json: options.Json = False) -> None:
    """Show all that is known of a place."""
    with options.open_engine(home) as engine:
        place = engine.place(place_id)
    if as_json:
        print_json(place)
        return
    say(f"{place.id}: {_title(place)}")
    facts = {
        "Category": place.category and f"{place.category} ({place.kind})",
        "Position": f"{place.lat},{place.lon}",
        "Hours": place.opening_hours,
        "Address": place.address,
        "Website": place.website,
        "Names": ", ".join(f"{name} ({code})" for code, name in place.names.items()),
        "Tags": "; ".join(f"{key}: {_joined(value)}" for key, value in place.tags.items()),
    }
    for title, fact in facts.items():
        if fact:
            say(f"  {title:10}{fact}")


@places.command()
def add(
    place_id: PlaceId,
    at: Annotated[str, typer.Option(metavar="LAT,LON", help="Where it is.")],
    name: Text = None,
    category: Text = None,
    opening_hours: Hours = None,
    address: Text = None,
    website: Text = None,
    private: Annotated[
        bool, typer.Option("--private", help="Show it only to those who have been there.")
    ] = False,
    closed: Closed = None,
    tag: Tag = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Add a place, or update the one with this id."""
    fields = _given(
        at, name, category, opening_hours, address, website, private or None, closed, tag
    )
    with options.open_engine(home, "create") as engine:
        stored = engine.add_places([{"id": place_id, **fields}])
    if as_json:
        print_json({**vars(stored), "not_applied": stored.not_applied or {}})
        return
    say(f"{place_id}: {'added' if stored.added else 'updated' if stored.updated else 'no change'}.")
    _say_not_applied((stored.not_applied or {}).get(place_id, {}))


@places.command()
def correct(
    place_id: PlaceId,
    at: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Where it is.")] = None,
    name: Text = None,
    category: Text = None,
    opening_hours: Hours = None,
    address: Text = None,
    website: Text = None,
    private: Annotated[
        bool | None, typer.Option("--private/--public", help="Who may be shown it.")
    ] = None,
    closed: Closed = None,
    tag: Tag = None,
    clear: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Empty this; may be repeated.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to what its sources say.")] = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Correct a place of the catalogue. The correction holds through later imports."""
    changes = _given(at, name, category, opening_hours, address, website, private, closed, tag)
    for field in (x.replace("-", "_") for x in clear or []):
        if field not in PLACE_DETAILS or changes.get(field):
            raise InputError(f"--clear takes one of {', '.join(PLACE_DETAILS)}, if it is not set.")
        changes[field] = None
    if undo == bool(changes):
        raise InputError("Give either what to change, as with --name, or --undo.")
    with options.open_engine(home) as engine:
        if undo:
            _report(engine.undo_place_correction(place_id), as_json)
        else:
            _report(engine.correct_place(place_id, **changes), as_json)


@places.command()
def withdraw(
    place_id: PlaceId,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Take a place out of everyone's suggestions and searches. Its visits stay."""
    with options.open_engine(home) as engine:
        _report(engine.withdraw_place(place_id, not undo), as_json)


@places.command()
def corrections(home: options.Home = None, as_json: options.Json = False) -> None:
    """List the places that were corrected or withdrawn."""
    with options.open_engine(home, "empty") as engine:
        found = engine.place_corrections()
    if as_json:
        print_json(found)
    elif not found:
        say("No corrections.")
    else:
        rows = [(x.place.id, _title(x.place), ", ".join(x.fields)) for x in found]
        print_table(["Id", "Name", "Corrected"], rows)


@places.command()
def language(
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="Such as en, or local for none.")
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Show or choose the language of names. A place with none in it keeps its local name."""
    with options.open_engine(home) as engine:
        renamed = 0 if code is None else engine.set_place_language(code)
        chosen = engine.place_language()
    if as_json:
        print_json({"language": chosen, "renamed": renamed})
    else:
        say(f"Language of names: {chosen or 'local'}.")
        if code is not None:
            say(f"Places renamed: {renamed:,}.")


def _given(at: str | None, *values: Any) -> dict[str, Any]:
    names = *PLACE_DETAILS, "private", "closed", "tags"
    fields = {name: x for name, x in zip(names, values, strict=True) if x not in (None, [])}
    fields |= {"tags": options.pairs("--tag", fields["tags"])} if "tags" in fields else {}
    return fields | dict(zip(("lat", "lon"), options.position("--at", at) or (), strict=False))


def _title(place: Place) -> str:
    flags = [flag for flag in ("private", "closed", "withdrawn") if getattr(place, flag)]
    return (place.name or "(no name)") + (f" ({', '.join(flags)})" if flags else "")


def _report(change: PlaceChange, as_json: bool) -> None:
    if as_json:
        print_json(change)
        return
    say(f"{change.place.id}: {_title(change.place)}")
    say(f"  Changed: {', '.join(change.changed) or 'nothing'}.")
    _say_not_applied(change.not_applied)


def _say_not_applied(reasons: dict[str, str]) -> None:
    for field, reason in reasons.items():
        say(f"  Not applied: {field}. {reason}")


def _joined(value: object) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)
