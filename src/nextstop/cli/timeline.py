"""`visits` and `time-spent`."""

from typing import Annotated, Literal

import typer

from nextstop.cli import options
from nextstop.cli.terminal import length, print_json, print_table, say
from nextstop.core.errors import InputError
from nextstop.core.records.history import Source, Visit

_EVIDENCE = {"fixes": "GPS", "check_in": "check-in"}


def visits(
    user: options.User,
    since: options.Since = None,
    until: options.Until = None,
    place: Annotated[str | None, typer.Option(metavar="ID", help="Only to this place.")] = None,
    area: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this area.")] = None,
    text: Annotated[
        str, typer.Option(metavar="WORDS", help="Only with these in the name or category.")
    ] = "",
    sources: Annotated[
        str | None, typer.Option(metavar="ID", help="Say what this one visit rests on instead.")
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List a user's timeline: where they were, from all sources."""
    if sources is not None and (since or until or place or area or text):
        raise InputError("--sources is about one visit, and takes no --since or other filter.")
    with options.open_engine(home) as engine:
        if sources is not None:
            _print_sources(engine.visit_sources(user, sources), as_json)
        else:
            span = options.span(since, until)
            found = engine.visits(user, *span, place_id=place, area=area, text=text)
            _print_visits(user, found, as_json)


def time_spent(
    user: options.User,
    since: options.Since = None,
    until: options.Until = None,
    by: Annotated[Literal["area", "place"], typer.Option(help="What to add up by.")] = "area",
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Add up a user's hours and visits at each area or place."""
    with options.open_engine(home) as engine:
        found = engine.time_spent(user, *options.span(since, until), by=by)
    if as_json:
        print_json(found)
    elif not found:
        say(f"No visits for {user} in that time.")
    else:
        rows = [(x.id, x.name or "", f"{x.hours:,.1f}", f"{x.visits:,}") for x in found]
        print_table(["Id", "Name", ">Hours", ">Visits"], rows)


def _print_visits(user: str, found: list[Visit], as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif not found:
        say(f"No visits for {user} in that time.")
    else:
        rows = [
            (
                visit.id,
                f"{visit.time:%a %Y-%m-%d %H:%M}",
                length((visit.end - visit.time).total_seconds() / 60 if visit.end else None),
                visit.name or visit.label or "",
                visit.place_id,
                ", ".join(_EVIDENCE.get(kind, kind) for kind in visit.sources),
            )
            for visit in found
        ]
        print_table(["Id", "From", ">Length", "Name", "Place", "Rests on"], rows)


def _print_sources(found: list[Source], as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        rows = [
            (_EVIDENCE.get(x.evidence, x.evidence), x.device or "", _brought_by(x), x.name or "")
            for x in found
        ]
        print_table(["Evidence", "Device", "Brought by", "Name"], rows)


def _brought_by(source: Source) -> str:
    if source.import_id:
        return f"import {source.import_id}"
    return f"token {source.token_id}" if source.token_id else "not recorded"
