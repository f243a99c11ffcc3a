"""`demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

import nextstop
from nextstop.cli.friends import print_shared_routines
from nextstop.cli.guide import print_places
from nextstop.cli.habits import print_forecast, print_routines
from nextstop.cli.recommend import print_recommendations
from nextstop.cli.results import print_results
from nextstop.cli.terminal import progress_bar, say


def demo(
    home: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Work in FOLDER/demo. Default: the cache directory."),
    ] = None,
) -> None:
    """Try it all on a simulated town, in a data folder of its own."""
    from nextstop.engine.demo import FILES, write_town
    from nextstop.engine.models.comparing import UNTRAINED_MODELS

    folder = (home or platformdirs.user_cache_path("nextstop")) / "demo"
    town, files, track = write_town(folder)
    user = town.people[0].id
    with nextstop.open(folder) as engine:
        with progress_bar() as progress:
            engine.import_files(files, progress=progress)
            engine.import_file(folder / FILES["friends"], progress=progress)
            fixes = engine.import_file(track, progress=progress).added
            results = nextstop.evaluate(*files, models=UNTRAINED_MODELS, progress=progress)
        visits = engine.status()["visits"]
        say(
            f"A simulated town: {len(town.people)} people, {len(town.places)} places, "
            f"{visits:,} visits, and {fixes:,} GPS fixes from {user}'s phone."
        )
        say("Nothing was trained: the built-in model answers.")
        _heading(f"Where will {user} go next?")
        print_recommendations(engine.recommend(user, 5))
        _heading(f"Somewhere new for {user} to try")
        print_places(engine.discover(user, 3))
        _heading(f"The routines of {user}")
        print_routines([routine for routine in engine.routines(user) if not routine.ended][:10])
        _heading(f"What {user} does with friends")
        print_shared_routines([x for x in engine.shared_routines(user) if not x.ended])
        _heading("The next two days")
        print_forecast(engine.forecast(user, days=2))
    _heading("How often is each model right on this simulated town?")
    print_results(results, apart=False)
    _heading("Go on from here")
    program, where = _program(), f"--home {shlex.quote(str(folder))}"
    say(f"  {program} discover {user} {where}")
    say()
    say(f"Open the app as {user}, who is simulated:")
    say(f"  {program} serve {where} --sign-in {user}")


def _program() -> str:
    """How to run this program again. After `make demo` it is not on the PATH."""
    started = Path(sys.argv[0])
    if started.stem != "nextstop":
        return f"{shlex.quote(sys.executable)} -m nextstop"
    found = shutil.which("nextstop")
    if found and Path(found).resolve() == started.resolve():
        return "nextstop"
    here = Path.cwd()
    return shlex.quote(str(started.relative_to(here) if here in started.parents[1:] else started))


def _heading(text: str) -> None:
    say()
    say(text)
    say("=" * len(text))
