"""`train` and `evaluate`."""

from typing import Annotated, Any, Literal

import typer

import nextstop
from nextstop.cli import options
from nextstop.cli.terminal import print_json, print_table, progress_bar, say
from nextstop.core.errors import InputError


def train(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Which model.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
    ] = None,
    seed: options.Seed = 0,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on the stored visits and put it in use."""
    changes = options.pairs("--set", settings)
    with options.open_engine(home) as engine, progress_bar() as progress:
        report = engine.train(model, seed=seed, settings=changes, progress=progress)
    if as_json:
        print_json(report)
    else:
        say(f"Learnt from {report.visits:,} visits in {report.seconds:.0f} s.")
        say(report.summary)


def evaluate(
    files: options.Files,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="A model; may be repeated.")
    ] = None,
    time_given: Annotated[
        bool, typer.Option("--time-given", help="Tell the models when the visit happens.")
    ] = False,
    later: Annotated[
        bool, typer.Option("--later", help="Ask at a random moment between the two visits.")
    ] = False,
    only: Annotated[
        Literal["new", "known"] | None, typer.Option(help="Only first visits, or only revisits.")
    ] = None,
    part: Annotated[
        Literal["valid", "test"], typer.Option(help="What to score. Make choices on valid.")
    ] = "test",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="MODEL.KEY=VALUE", help="Change a setting.")
    ] = None,
    seed: options.Seed = 0,
    seeds: Annotated[int, typer.Option(help="Average this many runs.")] = 1,
    user: options.Owner = None,
    timezone: options.Timezone = None,
    columns: options.Columns = None,
    date_order: options.DateOrder = None,
    home: Annotated[str | None, typer.Option(hidden=True)] = None,  # accepted, never opened
    as_json: options.Json = False,
) -> None:
    """Compare models on files of check-ins. Your stored data is not touched."""
    if time_given and later:
        raise InputError("--time-given and --later are different boards. Choose one.")
    by_model: dict[str, dict[str, str]] = {}
    for key, value in options.pairs("--set", settings).items():
        model, dot, setting = key.partition(".")
        if not dot:
            raise InputError("--set needs the model's name first, as in janicp.size=30.")
        by_model.setdefault(model, {})[setting] = value
    with progress_bar() as progress:
        results = nextstop.evaluate(
            *files,
            models=models,
            board="time-given" if time_given else "later" if later else "time-not-given",
            part=part,
            only=only,
            seed=seed,
            seeds=seeds,
            settings=by_model,
            user=user,
            timezone=timezone,
            columns=options.pairs("--column", columns),
            date_order=date_order,
            progress=progress,
        )
    if as_json:
        print_json(results)
    else:
        print_results(results)


def print_results(results: dict[str, dict[str, Any]], *, apart: bool = True) -> None:
    shown = {"acc@1": "Acc@1", "acc@5": "Acc@5", "acc@10": "Acc@10"}
    shown |= {"precision@5": "Prec@5", "ndcg@10": "NDCG@10", "mrr": "MRR"}
    first = next(iter(results.values()))
    say(f"Board: {first['board'].replace('-', ' ')}. Part: {first['part']}. With 95% intervals.")
    groups = {"All targets": results}
    if apart and first["new"]["targets"] and first["revisit"]["targets"]:
        groups["New places"] = {model: result["new"] for model, result in results.items()}
        groups["Revisits"] = {model: result["revisit"] for model, result in results.items()}
    for title, group in groups.items():
        rows = [[model, *(_cell(result, key) for key in shown)] for model, result in group.items()]
        targets = next(iter(group.values()))["targets"]
        say()
        print_table([f"{title}: {targets:,}", *(f">{name}" for name in shown.values())], rows)


def _cell(result: dict[str, Any], measure: str) -> list[str]:
    low, high = result["intervals"][measure]
    return [f"{result[measure]:.3f}", f"{low:.2f}-{high:.2f}".replace("0.", ".")]
