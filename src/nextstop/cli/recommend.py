"""`recommend` and `recommend-all`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from nextstop.cli import filters, options
from nextstop.cli.hours import print_with_hours
from nextstop.cli.terminal import percent, print_json, progress_bar, say
from nextstop.core.errors import InputError
from nextstop.core.records.guide import Recommendation

Only = Annotated[
    Literal["new", "known"] | None, typer.Option(help="Only places new, or known, to the user.")
]
ExcludeCurrent = Annotated[
    bool, typer.Option("--exclude-current", help="Leave out the place where the user is.")
]


def recommend(
    user: options.User,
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
    only: Only = None,
    exclude: options.Exclude = None,
    boost: filters.Boost = None,
    scenario: filters.Scenario = None,
    exclude_current: ExcludeCurrent = False,
    offset: options.Offset = 0,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List where a user is likely to go next. A TIME with no zone is the user's local time."""
    with options.open_engine(home, "empty") as engine:
        items = engine.recommend(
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
            only=only,
            exclude=exclude or (),
            boost=filters.boost_from(boost),
            scenario=scenario,
            exclude_current=exclude_current,
            offset=offset,
        )
    filters.say_understood(items, as_json)
    if as_json:
        print_json(items)
    elif items:
        print_recommendations(items, offset)
    elif any(
        (
            radius_km,
            text,
            where,
            kinds,
            categories,
            open_only,
            only,
            among,
            exclude,
            exclude_current,
            offset,
        )
    ):
        say("No place passes those filters.")
    else:
        say("There are no places to recommend yet. Add some with `nextstop import`.")


def recommend_all(
    file: Annotated[Path, typer.Argument(metavar="FILE.parquet|FILE.csv", readable=False)],
    n: options.Count = 10,
    now: options.Now = None,
    at: options.At = None,
    radius_km: options.RadiusKm = None,
    text: filters.Text = "",
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    among: filters.Among = None,
    only: Only = None,
    exclude: options.Exclude = None,
    exclude_current: ExcludeCurrent = False,
    workers: options.Workers = None,
    force: options.Force = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Write every user's recommendations to a file, with a row for each user and place."""
    from nextstop.core.workers.parallel import checked
    from nextstop.engine.guide.recommendation_file import write_all

    if (suffix := file.suffix.lower()) not in (".csv", ".parquet"):
        raise InputError(f"The file's name must end in .parquet or .csv: {file}.")
    question = {
        "n": n,
        "now": options.moment("--now", now),
        "at": options.moment("--at", at),
        "radius_km": radius_km,
        "text": text,
        "where": filters.where_from(where),
        "kinds": kinds,
        "categories": categories,
        "open_only": open_only,
        "only": only,
        "among": among,
        "exclude": exclude or (),
        "exclude_current": exclude_current,
    }
    with (
        options.open_engine(home) as engine,
        options.output(file, force) as out,
        progress_bar() as progress,
    ):
        form: Literal["csv", "parquet"] = "csv" if suffix == ".csv" else "parquet"
        done = write_all(engine, out, form, question, progress, checked(workers))
    if as_json:
        print_json(done._asdict())
    else:
        say(f"Wrote {file}. Users: {done.users:,}. Rows: {done.rows:,}.")
        if done.users_with_none:
            say(f"Users with no place to suggest, and so no row: {done.users_with_none:,}.")


def print_recommendations(items: Sequence[Recommendation], offset: int = 0) -> None:
    measure = ">Score" if items[0].probability is None else ">Chance"
    rows = [
        (
            str(rank),
            [item.name or item.place_id, *([f"({item.label})"] if item.label else [])],
            f"{item.score:.3g}" if item.probability is None else percent(item.probability),
            "new" if item.is_new else "",
            item.reasons,
        )
        for rank, item in enumerate(items, offset + 1)
    ]
    print_with_hours([">#", "Place", measure, " ", "Why"], rows, items)
