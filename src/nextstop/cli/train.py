"""`train`."""

from typing import Annotated

import typer

from nextstop.cli import options
from nextstop.cli.terminal import print_json, progress_bar, say


def train(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Which model.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
    ] = None,
    config: options.Config = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on the stored visits and put it in use. By default, tune discover too."""
    from nextstop.models.neural.process_group import as_launched
    from nextstop.models.registry import DEFAULT_MODEL

    changes = options.settings_in(config).get(model or DEFAULT_MODEL, {})
    changes |= options.pairs("--set", settings)
    with options.open_engine(home, "empty") as engine, progress_bar() as progress:
        report = engine.train(
            model, seed=seed, settings=changes, workers=workers, progress=progress
        )
    if as_launched().rank:  # under torchrun, the leader speaks for all
        return
    if as_json:
        print_json(report)
    else:
        say(f"Learnt from {report.visits:,} visits in {report.seconds:.0f} s.")
        say(report.summary)
