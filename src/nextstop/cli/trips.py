"""`trips`, `journey` and `summary`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from nextstop.cli import options
from nextstop.cli.filters import ends_from
from nextstop.cli.terminal import length, print_json, print_table, say
from nextstop.core.records.history import TimeSpent
from nextstop.core.records.trips import Trip

SHOWN_PLACES = 10
_SPOT = "LAT,LON, an area's name or a place's id."


def trips(
    user: options.User,
    since: options.Since = None,
    until: options.Until = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List a user's trips between visits, with distances and modes."""
    with options.open_engine(home) as engine:
        found = engine.trips(user, *options.span(since, until))
    if as_json:
        print_json(found)
    elif not found:
        say(f"No trips for {user} in that time.")
    else:
        print_table(["Start", ">Length", ">km", "From", "To", "By"], map(_row, found))


def journey(
    user: options.User,
    origin: Annotated[str, typer.Argument(metavar="FROM", help=_SPOT)],
    destination: Annotated[str, typer.Argument(metavar="TO", help=_SPOT)],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="About when.")] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Say how a user usually goes from one spot to another, and how long it takes."""
    ends = ends_from(origin, destination)
    with options.open_engine(home) as engine:
        found = engine.journey(user, *ends, options.moment("--at", at))
    if as_json:
        print_json(found)
        return
    say(
        f"{found.mode.capitalize()}, {found.distance_m / 1000:,.1f} km, {found.minutes} min "
        f"({found.shortest_minutes} to {found.longest_minutes})."
    )
    trips = f"{found.trips} trip{'' if found.trips == 1 else 's'} on this route"
    say(f"This rests on {trips if found.trips else 'the pace of trips elsewhere'}.")


def summary(
    user: options.User,
    since: options.Since = None,
    until: options.Until = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Look back at a period: distances by mode, top and new places, towns and routines."""
    with options.open_engine(home) as engine:
        found = engine.summary(user, *options.span(since, until))
    if as_json:
        print_json(found)
        return
    if not (found.visits or found.modes):
        say(f"No visits or trips for {user} in that time.")
        return
    say(f"Visits: {found.visits:,}. Trips: {found.trips:,}, of {found.distance_m / 1000:,.1f} km.")
    is_all_new = found.new_places[:SHOWN_PLACES] == found.top_places  # as in a whole history
    has_past = since is not None  # else every town is new, even the user's own
    tables: dict[tuple[str, ...], Sequence[tuple[str, ...]]] = {
        ("Mode", ">km", ">Hours", ">Trips"): [
            (x.mode, f"{x.distance_m / 1000:,.1f}", f"{x.duration_s / 3600:,.1f}", f"{x.trips:,}")
            for x in found.modes
        ],
        ("Top places", ">Hours", ">Visits"): list(map(_spent, found.top_places)),
        (f"New places: {len(found.new_places):,}", ">Hours", ">Visits"): [
            _spent(x) for x in found.new_places[:SHOWN_PLACES] if not is_all_new
        ],
        ("Towns", ">Days"): [
            (
                (x.name or f"around {x.lat}, {x.lon}") + " (new)" * (x.is_new and has_past),
                f"{x.days:,}",
            )
            for x in found.towns
        ],
        ("Routines that began", "On"): [
            (x.description, str(x.since)) for x in found.routines_begun
        ],
        ("Routines that ended", "On"): [
            (x.description, str(x.until)) for x in found.routines_ended
        ],
    }
    for headings, rows in tables.items():
        if rows:
            say()
            print_table(headings, rows)


def _spent(place: TimeSpent) -> tuple[str, ...]:
    return place.name or place.id, f"{place.hours:,.1f}", f"{place.visits:,}"


def _row(trip: Trip) -> tuple[str, ...]:
    ways = ", ".join(leg.detail or leg.mode for leg in trip.legs)
    return (
        f"{trip.start:%a %Y-%m-%d %H:%M}",
        length(trip.duration_s / 60),
        f"{trip.distance_m / 1000:,.1f}",
        trip.origin or "",
        trip.destination or "",
        ways + " (straight line)" * trip.inferred + " (hidden)" * trip.hidden,
    )
