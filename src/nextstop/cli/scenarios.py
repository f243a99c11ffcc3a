"""`scenarios`, `experiments` and `click-rates`."""

import json
from typing import Annotated, Any

import typer

from nextstop.cli import filters, options
from nextstop.cli.terminal import print_json, print_table, say
from nextstop.core.errors import InputError
from nextstop.core.records.scenarios import Estimate, Experiment, Responses

Name = Annotated[str, typer.Argument(metavar="NAME")]
scenarios = typer.Typer(help="Stored filters and boosts for lists.", no_args_is_help=True)
experiments = typer.Typer(help="Two variants of a scenario, compared.", no_args_is_help=True)
_RESPONSES = ">Users", ">Shown", ">Click rate", ">Hit rate"


@scenarios.command("set")
def set_scenario(
    name: Name,
    radius_km: options.RadiusKm = None,
    where: filters.Where = None,
    kinds: filters.Kinds = None,
    categories: filters.Categories = None,
    open_only: filters.OpenOnly = False,
    exclude: options.Exclude = None,
    boost: filters.Boost = None,
    home: options.Home = None,
) -> None:
    """Store a scenario, in place of any of that name. `default` holds for lists that name none."""
    with options.open_engine(home) as engine:
        engine.set_scenario(
            name,
            where=filters.where_from(where),
            kinds=kinds,
            categories=categories,
            open_only=open_only,
            radius_km=radius_km,
            exclude=exclude or (),
            boost=filters.boost_from(boost),
        )


@scenarios.command("list")
def list_scenarios(home: options.Home = None, as_json: options.Json = False) -> None:
    """List the scenarios."""
    with options.open_engine(home) as engine:
        found = engine.scenarios()
    if as_json:
        print_json(found)
    elif found:
        print_table(["Name", "Rules"], [(x.name, _as_text(x.rules)) for x in found])
    else:
        say("There are none.")


@scenarios.command("remove")
def remove_scenario(name: Name, home: options.Home = None) -> None:
    """Delete a scenario. A list that names it is then refused."""
    with options.open_engine(home) as engine:
        engine.remove_scenario(name)


@experiments.command("start")
def start_experiment(
    name: Name,
    b: Annotated[
        str, typer.Argument(metavar="JSON", help='Variant b, as in \'{"model": "counting"}\'.')
    ],
    a: Annotated[str, typer.Option("--a", metavar="JSON", help="Variant a.")] = "{}",
    scenario: Annotated[str, typer.Option(metavar="NAME", help="What they add to.")] = "default",
    home: options.Home = None,
) -> None:
    """Split users between two variants. Each has arguments of a scenario, or a model."""
    try:
        variants = json.loads(b), json.loads(a)
    except ValueError as error:
        raise InputError(f"A variant must be JSON: {error}.") from None
    with options.open_engine(home) as engine:
        engine.start_experiment(name, *variants, scenario)


@experiments.command("stop")
def stop_experiment(name: Name, home: options.Home = None) -> None:
    """End an experiment, and keep its results."""
    with options.open_engine(home) as engine:
        _print_experiment(engine.stop_experiment(name))


@experiments.command("list")
def list_experiments(home: options.Home = None, as_json: options.Json = False) -> None:
    """Compare each experiment's variants, the latest experiment first."""
    with options.open_engine(home) as engine:
        found = engine.experiments()
    if as_json:
        print_json(found)
    elif not found:
        say("There are none.")
    for each in () if as_json else found:
        _print_experiment(each)
        say()


def click_rates(home: options.Home = None, as_json: options.Json = False) -> None:
    """Say how often the places that each sort of list showed were clicked, and visited."""
    with options.open_engine(home) as engine:
        found = engine.click_rates()
    if as_json:
        print_json(found)
    elif found:
        rows = [(x.row, x.scenario, x.model, *_cells(x)) for x in found]
        print_table(["Row", "Scenario", "Model", *_RESPONSES], rows)
    else:
        say("No `shown` event has cited a list's request_id in the last 90 days.")


def _print_experiment(found: Experiment) -> None:
    until = f"to {found.stopped:%Y-%m-%d}" if found.stopped else "and still running"
    say(f"{found.name}, on the scenario {found.scenario}, from {found.started:%Y-%m-%d} {until}")
    rows: list[tuple[Any, ...]] = [
        ("a", _as_text(found.rules_a), *_cells(found.a)),
        ("b", _as_text(found.rules_b), *_cells(found.b)),
    ]
    if found.click_gain:
        rows.append(("b - a", "", "", "", *map(_points, (found.click_gain, found.hit_gain))))
    print_table(["Variant", "Rules", *_RESPONSES], rows)
    say(found.verdict)


def _cells(found: Responses) -> tuple[Any, ...]:
    return f"{found.users:,}", f"{found.shown:,}", _rate(found.click_rate), _rate(found.hit_rate)


def _rate(rate: Estimate | None) -> list[str]:
    return [f"{rate.value:.1%}", f"{rate.low:.1%} to {rate.high:.1%}"] if rate else ["too few"]


def _points(gain: Estimate | None) -> list[str]:
    """With a percent sign, a difference of rates would read as a relative gain."""
    if gain is None:
        return ["too few"]
    return [f"{100 * gain.value:+.1f} points", f"{100 * gain.low:+.1f} to {100 * gain.high:+.1f}"]


def _as_text(rules: dict[str, Any]) -> str:
    return json.dumps(rules, ensure_ascii=False) if rules else "none"
