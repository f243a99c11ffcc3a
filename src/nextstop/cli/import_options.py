"""The flags that say how to read a file, for every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from nextstop.cli.options import pairs

# By the field of `ImportOptions` that each sets.
FLAGS = {
    "user": Annotated[
        str | None, typer.Option(metavar="ID", help="Whose rows, if the file does not say.")
    ],
    "device": Annotated[
        str | None, typer.Option(metavar="NAME", help="Which device recorded these fixes.")
    ],
    "timezone": Annotated[
        str | None,
        typer.Option(
            metavar="ZONE", help="The zone of times that have none. Default: the place's."
        ),
    ],
    "columns": Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="ROLE=NAME", help="Which column is which, as in time=when."
        ),
    ],
    "date_order": Annotated[
        Literal["dmy", "mdy"] | None,
        typer.Option(help="Whether 3/4/2012 has the day or month first."),
    ],
    "box": Annotated[
        str | None,
        typer.Option(
            metavar="SOUTH,WEST,NORTH,EAST", help="Only a catalogue's places in this box."
        ),
    ],
    "keep_duplicates": Annotated[
        bool | None,
        typer.Option("--keep-duplicates", help="Merge no place into one that is the same."),
    ],
    "public_places": Annotated[
        bool | None,
        typer.Option("--public-places", help="A log's places are public, whatever their category."),
    ],
    "encoding": Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The text's encoding, as in cp1251. Default: detected."),
    ],
    "tags": Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="NAME", help="Keep this column too, for users to read."),
    ],
    "events": Annotated[
        list[str] | None,
        typer.Option(
            "--event", metavar="WORD=KIND", help="What an event means, as in buy=booking."
        ),
    ],
}


def with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the flags to a command that takes `**import_options`."""

    @wraps(command)
    def run(columns: list[str] | None, events: list[str] | None, **arguments: Any) -> None:
        command(columns=pairs("--column", columns), events=pairs("--event", events), **arguments)

    *own, _ = inspect.signature(command).parameters.values()
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in FLAGS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | FLAGS
    return run
