"""How the tables show whether a place is open."""

from collections.abc import Sequence

from nextstop.cli.terminal import print_table
from nextstop.core.records.guide import Recommendation
from nextstop.core.records.places import Place


def hours_lines(place: Place | Recommendation) -> list[str]:
    if place.open_until:
        state = f"Open until {place.open_until:%a %H:%M}"
    else:
        state = {True: "Open", False: "Shut", None: "Unknown"}[place.is_open]
    return [state, f"May differ: {place.holiday}"] if place.holiday else [state]


def print_with_hours(
    headers: Sequence[str],
    rows: Sequence[Sequence[Sequence[str]]],
    places: Sequence[Place | Recommendation],
) -> None:
    """A table with a row for each place. If any states hours, they are its third column."""
    if any(place.opening_hours for place in places):
        headers = [*headers[:2], "Hours", *headers[2:]]
        rows = [[*x[:2], hours_lines(y), *x[2:]] for x, y in zip(rows, places, strict=True)]
    print_table(headers, rows)
