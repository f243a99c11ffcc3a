"""Options that several commands share, and how their text is read."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Literal, overload

import typer

import nextstop
from nextstop.cli.terminal import warn
from nextstop.core.errors import InputError
from nextstop.core.new_files import is_absent_or_has, new_file

if TYPE_CHECKING:
    from nextstop.engine.engine import Engine

Home = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", help="The data folder. Default: NEXTSTOP_HOME, else the platform's."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
User = Annotated[str, typer.Argument(metavar="USER", help="The user's id.")]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False)]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE.toml", help="Settings, in a table for each model.")
]
Workers = Annotated[
    str | None,
    typer.Option(
        metavar="N|ADDRESS", help="Share the work among so many processes, or on a Dask cluster."
    ),
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="The start of the period.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="The first moment after it.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]
Seed = Annotated[int, typer.Option(help="The same seed and data give the same model.")]
Now = Annotated[
    str | None, typer.Option(metavar="TIME", help="The moment of asking. Default: the clock.")
]
At = Annotated[str | None, typer.Option(metavar="TIME", help="When the visit is to happen.")]
RadiusKm = Annotated[float | None, typer.Option(help="Only places this close.")]
Count = Annotated[int, typer.Option("-n", help="How many places.")]
Offset = Annotated[int, typer.Option(help="Pass over this many places first.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="PLACE", help="Leave this out; may be repeated.")
]
Url = Annotated[
    str | None,
    typer.Option(
        "--url", envvar="NEXTSTOP_URL", metavar="URL", help="Where users reach the server."
    ),
]


def database_url() -> str | None:
    return os.environ.get("NEXTSTOP_DATABASE_URL") or None


@contextmanager
def open_engine(
    home: Path | None, if_missing: Literal["refuse", "create", "empty"] = "refuse"
) -> Iterator["Engine"]:
    """A folder with no store may be a slip, so only a command that brings data creates one.

    With `"empty"`, the command warns, and is answered from an empty store that is not kept.
    """
    from nextstop.engine.storage import data_folder

    folder, url = data_folder.locate(home), database_url()
    exists = os.path.lexists(folder) if url else data_folder.holds_store(folder)
    with ExitStack() as stack:
        if not exists and if_missing != "create":
            problem = (
                f"There is no nextstop data in {folder}. Check --home and NEXTSTOP_DATABASE_URL, "
                "or begin with `nextstop import`."
            )
            if url or if_missing == "refuse":
                raise InputError(problem)
            warn(problem)
            folder = Path(stack.enter_context(TemporaryDirectory()))
        yield stack.enter_context(nextstop.open(folder, database_url=url))


@contextmanager
def output(path: Path | None, force: bool, own_mark: bytes | None = None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears whole and that only its owner can read.

    Without `force`, it replaces only a file that `own_mark` shows to be an earlier one of its kind.
    """
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        if (
            path.is_char_device()
            or path.is_fifo()
            or (path.parent == Path("/dev") and path.exists())
        ):
            with path.open("ab") as file:  # such as /dev/stdout, wherever that leads
                yield file
            return
        replace = force or (own_mark is not None and is_absent_or_has(path, own_mark))
        with new_file(path.resolve(), replace) as file:
            yield file
    except FileExistsError:
        raise InputError(f"{path} exists already. Give a new name, or --force.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def checked_url(url: str | None) -> str | None:
    if url is not None and not re.fullmatch(r"https?://[^/\s?#]+/?", url):
        raise InputError("--url takes an address with no path, as in https://places.example.org.")
    return url


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    found = {}
    for text in texts or []:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{option} takes two parts joined by =, not {text!r}.")
        found[key.strip()] = value
    return found


def settings_in(config: Path | None) -> dict[str, dict[str, Any]]:
    from nextstop.engine.models.model_settings import read_settings

    return {} if config is None else read_settings(config)


@overload
def moment(option: str, text: str) -> datetime: ...
@overload
def moment(option: str, text: str | None) -> datetime | None: ...
def moment(option: str, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{option} takes a time like 2026-05-08T19:00, not {text!r}.") from None


def span(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    return moment("--since", since), moment("--until", until)


def position(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        lat, lon = map(float, text.split(","))
    except ValueError:
        raise InputError(f"{option} takes LAT,LON, as in 40.73,-73.99.") from None
    return lat, lon
