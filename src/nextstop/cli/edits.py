"""`correct-visit`, `correct-mode`, `delete-visit`, `delete-history`, `edits` and `undo-edit`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nextstop.cli import options
from nextstop.cli.terminal import confirm, print_json, print_table, say
from nextstop.core.errors import NotFoundError
from nextstop.core.records.history import Edit, Scope
from nextstop.core.records.trips import Way

if TYPE_CHECKING:
    from nextstop.engine.engine import Engine

VisitId = Annotated[str, typer.Argument(metavar="VISIT", help="An id that `visits` lists.")]


def correct_visit(
    user: options.User,
    visit_id: VisitId,
    place_id: Annotated[str, typer.Argument(metavar="PLACE", help="The right place's id.")],
    scope: Annotated[
        Scope | None,
        typer.Option(
            help="That visit alone, or other stays at the spot too. "
            "Default: visit at Home, Work or a named area, else spot."
        ),
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Say where a visit really was."""
    with options.open_engine(home) as engine, _new_edits(engine, user) as made:
        done = engine.correct_visit(user, visit_id, place_id, scope)
    if as_json:
        print_json({"edits": made, **asdict(done)})
        return
    changed = f"{done.visits_changed:,} visit{'' if done.visits_changed == 1 else 's'} changed"
    _report(f"Visit {visit_id} is at {place_id}. {changed}.", user, made, as_json)


def correct_mode(
    user: options.User,
    time: Annotated[str, typer.Argument(metavar="TIME", help="Any moment of the leg.")],
    mode: Annotated[Way, typer.Argument(metavar="MODE", help="Such as walk, bike, bus or train.")],
    scope: Annotated[Literal["leg", "trip"], typer.Option(help="That leg, or its trip.")] = "leg",
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Say how a user really travelled. Later trips on that route follow, if they look alike."""
    with options.open_engine(home) as engine, _new_edits(engine, user) as made:
        done = engine.correct_mode(user, options.moment("TIME", time), mode, scope)
    if as_json:
        print_json({"edits": made, **asdict(done)})
        return
    changed = f"{done.trips_changed:,} trip{'' if done.trips_changed == 1 else 's'} changed."
    _report(changed, user, made, as_json)


def delete_visit(
    user: options.User,
    visit_id: VisitId,
    check_in_only: Annotated[
        bool, typer.Option("--check-in-only", help="Take back just its check-ins.")
    ] = False,
    yes: options.Yes = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Say that the user was not there. No import brings the visit back, but `undo-edit` can."""
    what = f"the check-ins of visit {visit_id}" if check_in_only else f"visit {visit_id}"
    confirm(f"Delete {what}?", yes)
    with options.open_engine(home) as engine, _new_edits(engine, user) as made:
        engine.delete_visit(user, visit_id, check_in_only=check_in_only)
    _report(f"Deleted {what}.", user, made, as_json)


def delete_history(
    user: options.User,
    since: Annotated[str, typer.Option(metavar="TIME", help="The span's start.")],
    until: Annotated[str, typer.Option(metavar="TIME", help="The first moment after it.")],
    yes: options.Yes = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Delete a span's fixes, visits and edits for good. Imports cannot refill it."""
    span = options.moment("--since", since), options.moment("--until", until)
    what = f"the history of {user} from {since} until {until}"
    confirm(f"Delete {what} for good?", yes)
    with options.open_engine(home) as engine, _new_edits(engine, user) as made:
        if user not in engine.users():  # a mistyped id must not pass for a deletion
            raise NotFoundError(f"There is no user {user!r}.", "user")
        engine.delete_history(user, *span)
    made = [edit for edit in made if edit.kind == "deleted_history"]  # not the edits that it cut
    _report(f"Deleted {what}.", user, made, as_json, "To let imports fill it again")


def edits(user: options.User, home: options.Home = None, as_json: options.Json = False) -> None:
    """List what a user has said about their visits, history and areas."""
    with options.open_engine(home) as engine:
        found = engine.edits(user)
    if as_json:
        print_json(found)
    elif not found:
        say(f"No edits for {user}.")
    else:
        rows = [
            (
                edit.id,
                f"{edit.made:%Y-%m-%d}",
                edit.kind.replace("check_in", "check-in").replace("_", " ")
                + (" and its spot" if edit.scope == "spot" else ""),
                edit.name or edit.place_id or "",
                *(f"{time:%Y-%m-%d %H:%M}" if time else "" for time in (edit.time, edit.end)),
            )
            for edit in found
        ]
        print_table(["Id", "Made", "Edit", "Name", "From", "Until"], rows)


def undo_edit(
    user: options.User,
    edit_id: Annotated[str, typer.Argument(metavar="EDIT", help="An id that `edits` lists.")],
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Take an edit back. A deleted span stays empty, but imports can fill it again."""
    with options.open_engine(home) as engine:
        kinds = {edit.id: edit.kind for edit in engine.edits(user)}
        engine.undo_edit(user, edit_id)
    if as_json:
        print_json({"undone": edit_id})
        return
    say(f"Undid edit {edit_id}.")
    if kinds.get(edit_id) == "deleted_history":
        say("What was deleted is still gone, but imports can fill that span again.")


@contextmanager
def _new_edits(engine: "Engine", user: str) -> Iterator[list[Edit]]:
    """A list that, after the block, holds the edits made in it."""
    before, made = {(edit.id, edit.kind) for edit in engine.edits(user)}, list[Edit]()
    yield made
    made += [edit for edit in engine.edits(user) if (edit.id, edit.kind) not in before]


def _report(done: str, user: str, made: list[Edit], as_json: bool, undo: str = "To undo") -> None:
    if as_json:
        print_json({"edits": made})
        return
    say(done)
    for edit in made:
        say(f"  {undo}: nextstop undo-edit {shlex.quote(user)} {edit.id}")
