"""The command line. Results go to stdout; progress and errors go to stderr."""

import atexit
import gc
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import nextstop
from nextstop.cli import (
    accounts,
    backups,
    data,
    demo,
    edits,
    friends,
    guide,
    habits,
    mcp,
    place_fetches,
    places,
    plans,
    recommend,
    research,
    scenarios,
    serve,
    timeline,
    train,
    trips,
)
from nextstop.cli.options import Home
from nextstop.cli.standard_output import checked_stdout
from nextstop.cli.terminal import guard_streams, warn
from nextstop.core.errors import NextstopError
from nextstop.core.progress import on_compiling
from nextstop.core.text import printable

__all__ = ["app", "main"]


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:  # a usage error quotes arguments, such as file names
            error.message = printable(error.message)
            raise


app = typer.Typer(
    cls=_Commands,
    help="Learns where people go and recommends where they will want to go next.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so positions
)
app.command()(demo.demo)
app.command("import")(data.import_files)
app.command()(place_fetches.fetch_places)
app.command()(data.imports)
app.command()(data.undo_import)
app.command()(data.status)
app.command()(data.mine)
app.command()(train.train)
app.command()(recommend.recommend)
app.command()(recommend.recommend_all)
app.command()(guide.discover)
app.command()(guide.similar)
app.command(context_settings={"ignore_unknown_options": True})(guide.trending)  # -33.9,18.4
app.command()(plans.plan)
app.add_typer(plans.plans, name="plans")
app.add_typer(guide.feedback, name="feedback")
app.add_typer(scenarios.scenarios, name="scenarios")
app.add_typer(scenarios.experiments, name="experiments")
app.command()(scenarios.click_rates)
app.command()(timeline.visits)
app.command()(timeline.time_spent)
app.command()(trips.trips)
app.command()(trips.journey)
app.command()(trips.summary)
app.command()(edits.correct_visit)
app.command()(edits.correct_mode)
app.command()(edits.delete_visit)
app.command()(edits.delete_history)
app.command()(edits.edits)
app.command()(edits.undo_edit)
app.command()(habits.stays)
app.command()(habits.areas)
app.command()(habits.routines)
app.command()(habits.forecast)
app.add_typer(friends.friends, name="friends")
app.command()(friends.shared_routines)
app.command()(research.evaluate)
app.command()(research.reproduce)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.add_typer(places.places, name="places")
app.add_typer(accounts.users, name="users")
app.add_typer(accounts.tokens, name="tokens")
app.command()(accounts.notifications)
app.command()(accounts.export)
app.command()(accounts.forget)
app.command()(data.expire)
app.command()(backups.backup)
app.command()(backups.restore)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nextstop {nextstop.__version__}")
        raise typer.Exit


@app.callback()
def before_any_command(
    home: Home = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    if home is not None:
        os.environ["NEXTSTOP_HOME"] = str(home)


def _collect_more_often(*_: object) -> None:
    """From the first collection on, which a short command never reaches."""
    gc.set_threshold(50_000)
    gc.callbacks.remove(_collect_more_often)


def main() -> None:
    # Libraries and imported rows are many long-lived objects, which the collector would walk
    # again and again, and once more on exit: a fifth of a short command's time.
    gc.set_threshold(2_000_000)
    gc.callbacks.append(_collect_more_often)
    atexit.register(gc.freeze)
    guard_streams()
    if sys.stderr is not None and sys.stderr.isatty():
        on_compiling.append(lambda: warn("Compiling, which takes some seconds and is done once."))
    try:
        with checked_stdout():
            app(prog_name="nextstop")
    except NextstopError as error:
        sys.exit(f"Error: {printable(str(error))}")
