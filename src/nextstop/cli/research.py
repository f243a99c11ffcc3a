"""`evaluate` and `reproduce`."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import nextstop
from nextstop.cli import options
from nextstop.cli.import_options import with_import_options
from nextstop.cli.plain_results import print_backtest, print_next_place
from nextstop.cli.results import print_first_visits, print_results
from nextstop.cli.terminal import print_json, progress_bar, say, warn
from nextstop.core.errors import InputError

Seeds = Annotated[int, typer.Option(help="Average this many runs.")]
Checkpoints = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Keep fitted models here. Default: beside the report."),
]
HOURS = "Every place visited within this many hours is right."


@with_import_options
def evaluate(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", readable=False, help="Check-ins or GPS. Default: the stored data."
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME",
            help="A model's name, module:Class, file.py:Class, or all; may be repeated.",
        ),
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
    hours: Annotated[float | None, typer.Option(help=HOURS)] = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Ask instead for next month's first visits.")
    ] = False,
    part: Annotated[
        Literal["valid", "test"], typer.Option(help="What to score. Make choices on valid.")
    ] = "test",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="MODEL.KEY=VALUE", help="Change a setting.")
    ] = None,
    config: options.Config = None,
    seed: options.Seed = 0,
    seeds: Seeds = 1,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page, and JSON.")
    ] = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE.parquet", help="Also write each model's answer to each target."),
    ] = None,
    checkpoints: Checkpoints = None,
    home: options.Home = None,
    as_json: options.Json = False,
    **import_options: Any,
) -> None:
    """Say how often nextstop is right, on stored data or on files, and compare models.

    On stored data and GPS, --user scores one person, and the forecast is tested too. With files,
    the data folder is not opened.
    """
    from nextstop.engine.models.comparing import chosen_models
    from nextstop.engine.models.stored_evaluation import FORECAST
    from nextstop.models import pytorch

    if time_given and later:
        raise InputError("--time-given and --later are different boards. Choose one.")
    if not files and any(value for key, value in import_options.items() if key != "user"):
        raise InputError("--device, --timezone, --column and --date-order need a file to read.")
    if discover:
        others = models, time_given, later, only, hours, settings, config, seed, seeds > 1, report
        if any((*others, predictions, checkpoints)):
            raise InputError("--discover goes only with --part, --json and the options for files.")
        return _evaluate_discovery(files, part, home, as_json, import_options)
    named, models = models, list(chosen_models(models))
    if any(":" in name for name in models):  # as `python -m` would, but not an installed script
        sys.path.insert(0, str(Path.cwd()))
    tables = options.settings_in(config)
    for name in tables:
        if ":" in name and name not in models:  # it is not imported, so a typo would go unseen
            warn(f"The settings for {name} are not used, since it is not being evaluated.")
    by_model = {name: its for name, its in tables.items() if name in models}
    for key, value in options.pairs("--set", settings).items():
        model, dot, setting = key.rpartition(".")
        if not dot:
            raise InputError("--set needs the model's name first, as in janicp.size=30.")
        by_model.setdefault(model, {})[setting] = value
    with ExitStack() as stack:
        if files:
            run = partial(nextstop.evaluate, *files, **import_options)
        else:
            engine = stack.enter_context(options.open_engine(home))
            run = partial(engine.evaluate, import_options["user"])
        results = run(
            models=named,
            board="time-given" if time_given else "later" if later else "time-not-given",
            part=part,
            only=only,
            hours=hours,
            seed=seed,
            seeds=seeds,
            settings=by_model,
            report=report,
            predictions=predictions,
            checkpoints=checkpoints,
            progress=stack.enter_context(progress_bar()),
        )
    forecast = None if FORECAST in models else results.get(FORECAST)
    scored = {
        name: its for name, its in results.items() if its is not forecast and "error" not in its
    }
    if as_json:
        print_json(results)
    elif forecast is None:
        print_results(scored)
    else:
        print_next_place(scored, import_options["user"])
        print_backtest(forecast)
        say()
        print_results(scored, apart=bool(named))
    if forecast is None and not named and not pytorch.is_installed():
        warn(f"The built-in model stood in for fusion. {pytorch.missing('Training fusion')}")
    if predictions:
        warn(f"Wrote {predictions}. It says where users were, so delete it when you are done.")
    return _finish(results, report)


def _evaluate_discovery(
    files: list[Path] | None,
    part: Literal["valid", "test"],
    home: Path | None,
    as_json: bool,
    import_options: dict[str, Any],
) -> None:
    with progress_bar() as progress:
        if files:
            results = nextstop.evaluate_discovery(
                *files, part=part, progress=progress, **import_options
            )
        else:
            with options.open_engine(home) as engine:
                results = engine.evaluate_discovery(
                    import_options["user"], part=part, progress=progress
                )
    (print_json if as_json else print_first_visits)(results)


@with_import_options
def reproduce(
    files: options.Files,
    report: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    experiments: Annotated[
        list[str] | None,
        typer.Option(
            "--experiment",
            metavar="NAME",
            help="Only this: data, baselines, variants, cache, ranges, sizes, item-cf or periods.",
        ),
    ] = None,
    hours: Annotated[float, typer.Option(help=HOURS)] = 6,
    filtered: Annotated[
        bool, typer.Option("--filter", help="Drop rare users and places, as the paper does.")
    ] = False,
    seed: options.Seed = 0,
    seeds: Seeds = 1,
    checkpoints: Checkpoints = None,
    as_json: options.Json = False,
    **import_options: Any,
) -> None:
    """Repeat the two papers' experiments on files of check-ins."""
    with progress_bar() as progress:
        results = nextstop.reproduce(
            *files,
            report=report,
            experiments=experiments,
            hours=hours,
            filtered=filtered,
            seed=seed,
            seeds=seeds,
            checkpoints=checkpoints,
            progress=progress,
            **import_options,
        )
    if as_json:
        print_json(results)
    _finish(results.get("models", {}), report)


def _finish(results: dict[str, dict[str, Any]], report: Path | None) -> None:
    if report:
        warn(f"Wrote {report}, and the same results as JSON beside it.")
    failed = {name: result["error"] for name, result in results.items() if "error" in result}
    for name, error in failed.items():
        warn(f"Error: {name} failed: {error}")
    if failed:
        raise typer.Exit(1)
