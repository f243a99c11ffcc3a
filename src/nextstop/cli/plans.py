"""`plan`, and `plans` for those that are saved."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from nextstop.cli import filters, options
from nextstop.cli.guide import WithUsers, title_lines
from nextstop.cli.hours import hours_lines
from nextstop.cli.terminal import length, print_json, print_table, say, warn
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.guide import PlannedStop
from nextstop.core.records.plans import SavedPlan

plans = typer.Typer(help="A user's saved plans.", no_args_is_help=True)
PlanId = Annotated[str, typer.Argument(metavar="PLAN", help="The plan's id.")]
Ics = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a calendar file too.", readable=False)
]


def plan(
    user: options.User,
    kinds: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STOP]...", help="Words for each stop. Default: a whole day."),
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="The arrival at the first. Default: now.")
    ] = None,
    near: filters.Near = None,
    time: Annotated[
        list[str] | None,
        typer.Option(metavar="N=HH:MM", help="The time of stop N, from 0; may be repeated."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="N=PLACE", help="The place of stop N, from 0; may be repeated."),
    ] = None,
    now: options.Now = None,
    radius_km: options.RadiusKm = None,
    text: filters.Text = "",
    where: filters.Where = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    exclude: options.Exclude = None,
    with_users: WithUsers = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Save the plan under this name.")
    ] = None,
    ics: Ics = None,
    force: options.Force = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Plan an outing, as in `nextstop plan ann museum "dinner at 19:30"`."""
    with options.open_engine(home) as engine:
        stops = engine.plan(
            user,
            options.moment("--start", start),
            kinds or None,
            filters.near_from(near),
            times=_by_stop("--time", time),
            keep=_by_stop("--keep", keep),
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
        if ics:
            _write(ics, force, engine.plan_calendar(user, stops))
        if save is not None:
            warn(f"Saved as plan {engine.save_plan(user, stops, save).id}.")
    if as_json:
        print_json(stops)
    else:
        _print_stops(stops)


@plans.command("list")
def list_plans(
    user: options.User, home: options.Home = None, as_json: options.Json = False
) -> None:
    """List a user's saved plans, in the order in which they start."""
    with options.open_engine(home) as engine:
        found = engine.saved_plans(user)
    if as_json:
        print_json(found)
    elif found:
        print_table(["Id", "Name", "Stops"], [(x.id, x.name, _stop_lines(x)) for x in found])
    else:
        say("There is none.")


@plans.command()
def show(
    user: options.User,
    plan_id: PlanId,
    ics: Ics = None,
    force: options.Force = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Show a saved plan, with each place as it is now."""
    with options.open_engine(home) as engine:
        if not (found := next((x for x in engine.saved_plans(user) if x.id == plan_id), None)):
            raise NotFoundError(f"There is no plan {plan_id!r}. See `nextstop plans list`.")
        if ics:
            _write(ics, force, engine.plan_calendar(user, found))
    if as_json:
        return print_json(found)
    rows = [
        (
            f"{x.time:%a %d %b %H:%M}",
            title_lines(x.place, x.place.id),
            ["Closed for good"] if x.place.closed else hours_lines(x.place),
            length(x.stay_minutes),
        )
        for x in found.stops
    ]
    return print_table(["Arrive", "Place", "Hours", ">Stay"], rows)


@plans.command()
def delete(user: options.User, plan_id: PlanId, home: options.Home = None) -> None:
    """Delete a saved plan."""
    with options.open_engine(home) as engine:
        engine.delete_plan(user, plan_id)


def _by_stop(option: str, pairs: list[str] | None) -> dict[int, str] | None:
    parts = [x.partition("=") for x in pairs or ()]
    if not all(number.isdecimal() and len(number) < 9 and value for number, _, value in parts):
        raise InputError(f"{option} takes a stop's number from 0, then =, then a value.")
    return {int(number): value for number, _, value in parts} or None


def _write(file: Path, force: bool, calendar: bytes) -> None:
    with options.output(file, force, own_mark=b"PRODID:-//nextstop//plan") as out:
        out.write(calendar)


def _stop_lines(saved: SavedPlan) -> list[str]:
    return [f"{x.time:%a %d %b %Y %H:%M}  {x.place.name or x.place.id}" for x in saved.stops]


def _print_stops(stops: Sequence[PlannedStop]) -> None:
    rows = [
        (
            str(number),
            f"{x.time:%a %H:%M}",
            title_lines(x.place, x.place.place_id),
            hours_lines(x.place)[:1],
            length(x.stay_minutes),
            x.place.reasons,
            x.place.place_id,
        )
        for number, x in enumerate(stops)
    ]
    print_table([">N", "Arrive", "Place", "Hours", ">Stay", "Why", "Id"], rows)
