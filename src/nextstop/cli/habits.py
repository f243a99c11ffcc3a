"""`stays`, `areas`, `routines` and `forecast`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from nextstop.cli import options
from nextstop.cli.terminal import length, print_json, print_table, say
from nextstop.core.errors import InputError
from nextstop.core.records.habits import Arrival, Routine


def stays(
    user: options.User,
    since: options.Since = None,
    until: options.Until = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List the spans of time that a user's GPS fixes spent in one spot."""
    with options.open_engine(home) as engine:
        found = engine.stays(
            user, since=options.moment("--since", since), until=options.moment("--until", until)
        )
    if as_json:
        print_json(found)
    elif not found:
        say(f"No stays for {user}. They come from GPS: nextstop import FILE --user ID")
    else:
        rows = [
            (
                f"{stay.start:%a %Y-%m-%d %H:%M}",
                length((stay.end - stay.start).total_seconds() / 60),
                length(stay.seen_s / 60),
                f"{stay.lat:.5f}, {stay.lon:.5f}",
                "ongoing" if stay.ongoing else "",
            )
            for stay in found
        ]
        print_table(["From", ">Length", ">Seen", "Position", " "], rows)


def areas(
    user: options.User,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="ID=NAME", help="An empty name restores the default."),
    ] = None,
    hide: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Leave it out of routines and suggestions."),
    ] = None,
    show: Annotated[list[str] | None, typer.Option(metavar="ID", help="Undo --hide.")] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List, rename or hide the spots that a user keeps returning to."""
    with options.open_engine(home) as engine:
        for area_id, name in options.pairs("--rename", rename).items():
            engine.edit_area(user, area_id, name=name)
        for ids, hidden in ((hide, True), (show, False)):
            for area_id in ids or []:
                engine.edit_area(user, area_id, hidden=hidden)
        found = engine.areas(user)
    if as_json:
        print_json(found)
    elif not found:
        say(f"No areas for {user}: it takes two visits to one spot.")
    else:
        rows = [
            (
                area.id,
                area.name + (" (hidden)" if area.hidden else ""),
                str(area.visits),
                f"{area.last_visit:%Y-%m-%d}",
                f"{area.lat:.5f}, {area.lon:.5f}",
            )
            for area in found
        ]
        print_table(["Id", "Name", ">Visits", "Last", "Position"], rows)


def routines(
    user: options.User,
    now: options.Now = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List a user's routines in plain words."""
    with options.open_engine(home) as engine:
        found = engine.routines(user, now=options.moment("--now", now))
    if as_json:
        print_json(found)
    elif found:
        print_routines(found)
    else:
        say(f"No routines for {user} yet. They show after a few weeks of visits.")


def forecast(
    user: options.User,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Where --ics writes. Default: stdout.")
    ] = None,
    days: Annotated[int, typer.Option(help="How many days after today.")] = 7,
    n: Annotated[int, typer.Option("-n", help="How many places near each arrival.")] = 3,
    now: options.Now = None,
    ics: Annotated[bool, typer.Option("--ics", help="Write a calendar.")] = False,
    force: options.Force = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List where a user is likely to go, and when, with places to try near each arrival."""
    if file and not ics:
        raise InputError("A file is written only with --ics.")
    with options.open_engine(home) as engine:
        found = engine.forecast(user, days, n=n, now=options.moment("--now", now))
    if ics:
        from nextstop.engine.habits.icalendar_file import as_calendar

        with options.output(file, force, own_mark=b"PRODID:-//nextstop") as out:
            out.write(as_calendar(found))
    elif as_json:
        print_json(found)
    elif found:
        print_forecast(found)
    else:
        say(f"Nothing is forecast for {user} in that time. For old data, use --now.")


def print_routines(found: Sequence[Routine]) -> None:
    rows = [
        (
            routine.description,
            length(routine.stay_minutes),
            "" if routine.ended else f"{routine.probability:.0%}",
            _day(routine.next_arrival) if routine.next_arrival else f"last on {routine.until}",
        )
        for routine in found
    ]
    print_table(["Routine", ">For", ">Chance", "Next"], rows)


def print_forecast(found: Sequence[Arrival]) -> None:
    rows = [
        (
            _when(arrival),
            arrival.area_name,
            f"{arrival.probability:.0%}",
            arrival.reasons,
            [f"{p.name or p.label or p.place_id} ({p.distance_m:,.0f} m)" for p in arrival.places],
        )
        for arrival in found
    ]
    print_table(["When", "Where", ">Chance", "Why", "Places near it"], rows)


def _when(arrival: Arrival) -> list[str]:
    if not arrival.time_known:
        return [_day(arrival.time), "(no set time)"]
    usually = f"({arrival.earliest:%H:%M} to {arrival.latest:%H:%M})"
    leave = [f"leave {arrival.leave_at:%H:%M}"] if arrival.leave_at else []
    return [f"{_day(arrival.time)} {arrival.time:%H:%M}", usually, *leave]


def _day(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b}"
