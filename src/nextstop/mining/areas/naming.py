"""Default names for areas. No two of one user's are alike."""

from collections.abc import Sequence
from typing import NamedTuple

from nextstop.core.geo import Position, apart_m, bearing_deg
from nextstop.core.history.timeline import HOME, WORK
from nextstop.core.local_time import date_of

POINTS = "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"


class Unnamed(NamedTuple):
    at: Position
    first_day: int
    visits: int
    given: str | None  # by the user
    role: str | None
    from_places: str | None
    hidden: bool = False  # and so no landmark, since others' names would tell where it is


def unique_names(areas: Sequence[Unnamed]) -> list[str]:
    """The user's own names come first, then roles, then the areas visited most."""

    def precedence(label: int) -> tuple:
        area = areas[label]
        return area.given is None, area.role is None, -area.visits, area.first_day, area.at

    order = sorted(range(len(areas)), key=precedence)
    shown = [i for i in order if not areas[i].hidden]
    origin = next((i for role in (HOME, WORK) for i in shown if areas[i].role == role), None)
    names, taken = [""] * len(areas), set()
    for label in sorted(order, key=lambda i: (areas[i].given is None, i != origin)):
        area = areas[label]
        if origin is None or origin == label:
            where = first_seen(area.first_day)
            otherwise = f"the spot {where}"
        else:
            landmark = areas[origin]
            otherwise = where = _bearing(landmark.at, area.at, landmark.given or landmark.role)
        name = area.given or area.role or area.from_places
        name = (
            otherwise if name is None else f"{name}, {where}" if name.casefold() in taken else name
        )
        stem, number = name, 1
        while name.casefold() in taken:
            name = f"{stem} ({(number := number + 1)})"
        names[label] = name
        taken.add(name.casefold())
    return names


def first_seen(day: int) -> str:
    first = date_of(day)
    return f"first seen on {first.day} {first:%b %Y}"


def area_title(name: str) -> str:
    """Default names start in lower case, to fit in a sentence. The user's own stay as typed."""
    return name[0].upper() + name[1:] if name.startswith(("near ", "the spot ")) else name


def needs_no_preposition(name: str) -> bool:
    """One is "near Corner Cafe" or "1.2 km north of Home", but "at Work"."""
    return name.startswith("near ") or is_a_bearing(name)


def is_a_bearing(name: str) -> bool:
    return name.split(" ")[1:2] in (["m"], ["km"])


def _bearing(origin: Position, to: Position, landmark: str | None) -> str:
    away_m = apart_m(origin, to)
    if away_m < 975:
        distance = f"{max(round(away_m / 50), 1) * 50} m"
    else:
        distance = f"{away_m / 1000:,.{1 if away_m < 9950 else 0}f} km"
    return f"{distance} {POINTS[round(bearing_deg(origin, to) / 45) % 8]} of {landmark}"
