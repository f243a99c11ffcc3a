"""Printing. Whatever came from users is shown as text: never markup, never an escape code."""

import dataclasses
import io
import json
import logging
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from types import TracebackType
from typing import Any

import typer

from nextstop.core.progress import Progress
from nextstop.core.text import PrintableFormatter, printable

PIPED_WIDTH = 140


def guard_streams() -> None:
    """For what is printed by other ways than this module's: logs and tracebacks."""
    if sys.stderr is None:  # it is closed, and `print` would put warnings among the results
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    if logging.lastResort is not None:
        logging.lastResort.setFormatter(PrintableFormatter())
    sys.excepthook = _print_traceback
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")


def _print_traceback(kind: type, error: BaseException, frames: TracebackType | None) -> None:
    for line in "".join(traceback.format_exception(error)).rstrip("\n").split("\n"):
        warn(line)


def percent(chance: float) -> str:
    return "<0.1%" if chance < 0.001 else f"{chance:.1%}"


def length(minutes: float | None) -> str:
    if minutes is None:
        return ""
    return f"{minutes:.0f} min" if minutes < 90 else f"{minutes / 60:.1f} h"


def confirm(question: str, yes: bool) -> None:
    """Ask before something is deleted. A script, which has no terminal, is not asked."""
    if not yes and sys.stdin is not None and sys.stdin.isatty():
        typer.confirm(printable(question), abort=True, err=True)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    def plain(item: Any) -> Any:
        return item.isoformat() if isinstance(item, date) else dataclasses.asdict(item)

    print(json.dumps(value, indent=2, default=plain, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Sequence[str]]]) -> None:
    """A header that starts with > is aligned right. A list in a cell is one line an item."""
    from rich import box, console, table, text

    columns = [
        table.Column(
            name.lstrip(">"), justify="right" if name[0] == ">" else "left", overflow="fold"
        )
        for name in headers
    ]
    grid = table.Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        cells = ([cell] if isinstance(cell, str) else cell for cell in row)
        grid.add_row(*(text.Text("\n".join(map(printable, lines))) for lines in cells))
    console.Console(width=None if sys.stdout.isatty() else PIPED_WIDTH).print(grid)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, one line for each step."""
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    screen = Console(stderr=True)
    bar = bars.Progress(
        *columns, bars.TimeElapsedColumn(), console=screen, transient=True, redirect_stdout=False
    )
    line, latest = bar.add_task("Starting", total=None), ""

    def report(task: str, done: float, total: float | None) -> None:
        nonlocal latest
        if screen.is_terminal:
            bar.update(line, description=printable(task), completed=done, total=total and total + 1)
        elif task != latest:
            warn(task)
        latest = task

    if screen.is_terminal:
        with bar:
            yield report
    else:
        yield report
