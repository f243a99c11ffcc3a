"""`import`, `imports`, `undo-import`, `mine`, `expire` and `status`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from nextstop.cli import options
from nextstop.cli.import_options import with_import_options
from nextstop.cli.terminal import confirm, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from nextstop.core.records.ingest import ImportReport


@with_import_options
def import_files(
    files: options.Files,
    workers: options.Workers = None,
    home: options.Home = None,
    as_json: options.Json = False,
    **import_options: Any,
) -> None:
    """Import check-ins, GPS, places, saved places or friendships. Nothing is stored twice."""
    with options.open_engine(home, "create") as engine, progress_bar() as progress:
        reports = engine.import_files(
            files,
            workers=workers,
            progress=progress,
            **import_options,
        )
        stored = {each.id for each in engine.imports()}  # a file with no usable row leaves none
    if as_json:
        outcomes = "added", "duplicate", "skipped"
        totals = {name: sum(getattr(report, name) for report in reports) for name in outcomes}
        print_json({**totals, "files": reports})
        return
    for report in reports:
        _print_report(report)
        if report.id in stored:
            say(f"  To undo: nextstop undo-import {report.id}")


def _print_report(report: "ImportReport") -> None:
    say(
        f"{report.file}: {report.added:,} added, {report.duplicate:,} duplicate, "
        f"{report.skipped:,} skipped"
    )
    for reason in report.reasons:
        where = f" (first on line {reason.first_line})" if reason.first_line else ""
        say(f"  Skipped {reason.rows:,}: {reason.reason}{where}")
    if report.fixes_added:
        say(f"  Fixes: {report.fixes_added:,} new.")
    if report.places_added or report.places_updated:
        say(f"  Places: {report.places_added:,} new, {report.places_updated:,} updated.")
    for note in report.notes:
        say(f"  {note}")


def imports(
    user: Annotated[
        str | None, typer.Argument(metavar="[USER]", help="Only those with this user's data.")
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List the imports that can be undone."""
    with options.open_engine(home, "empty") as engine:
        found = engine.imports(user)
    if as_json:
        print_json(found)
    elif not found:
        say("No imports." if user is None else f"No imports for {user}.")
    else:
        rows = [
            (
                each.id,
                f"{each.time:%Y-%m-%d %H:%M}",
                each.name,
                each.user or (f"({each.users:,} users)" if each.users else ""),
                f"{each.added:,}",
                f"{each.duplicate:,}",
            )
            for each in found
        ]
        print_table(["Id", "When (UTC)", "File", "User", ">Added", ">Duplicate"], rows)


def undo_import(
    import_id: Annotated[str, typer.Argument(metavar="IMPORT", help="An id that `imports` lists.")],
    yes: options.Yes = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Remove what an import brought, except for what another import brought too."""
    with options.open_engine(home) as engine:
        names = {each.id: each.name for each in engine.imports()}
        if import_id in names:
            confirm(f"Remove what the import of {names[import_id]} brought?", yes)
        removed = vars(engine.undo_import(import_id))
    if as_json:
        print_json({"undone": import_id, **removed})
    elif counts := [f"{name} {count:,}" for name, count in removed.items() if count]:
        say(f"Undid import {import_id}. Removed: {', '.join(counts)}.")
    else:
        say(
            f"Undid import {import_id}. Nothing was removed: all that it brought has other sources."
        )


def mine(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Mine every fix again. Edits still hold.")
    ] = False,
    workers: options.Workers = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Turn fixes that are still waiting into stays and visits."""
    with options.open_engine(home) as engine, progress_bar() as progress:
        users = engine.mine(progress, workers=workers, rebuild=rebuild)
    if as_json:
        print_json({"users": users})
    else:
        say(f"Users mined: {users:,}.")


def expire(
    keep_days: Annotated[int, typer.Option(metavar="DAYS", help="Keep the fixes of so many days.")],
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Delete everyone's older GPS fixes for good. Their stays, visits and routines remain."""
    with options.open_engine(home) as engine:
        deleted = engine.expire_fixes(keep_days)
    if as_json:
        print_json({"fixes": deleted})
    else:
        say(f"Fixes deleted: {deleted:,}.")


def status(home: options.Home = None, as_json: options.Json = False) -> None:
    """Show what is stored, and which model answers."""
    from nextstop.engine.storage.data_folder import locate

    with options.open_engine(home, "empty") as engine:
        facts = engine.status()
    facts["home"] = str(locate(home))
    if as_json:
        print_json(facts)
        return
    say(f"Folder  {facts['home']}")
    for name in ("users", "places", "visits", "fixes"):
        say(f"{name.capitalize():8}{facts[name]:,}")
    if training := facts["training"]:
        say(f"Model   {facts['model']}, trained {training.get('trained_at', 'earlier')}")
    elif facts["model_problem"]:
        say(f"Model   {facts['model']} (the stored model cannot be used)")
    else:
        say(f"Model   {facts['model']} (nothing is trained yet)")
