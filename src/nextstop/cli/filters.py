"""The options that every list of places takes."""

import re
from typing import Annotated, Any

import typer

from nextstop.cli import options
from nextstop.cli.terminal import say, warn
from nextstop.core.errors import InputError
from nextstop.core.records.guide import Answer

Near = Annotated[
    str | None,
    typer.Option(
        metavar="WHERE", help="LAT,LON, an area's name such as work, a place's id or a town."
    ),
]
Text = Annotated[
    str, typer.Option("--text", metavar="WORDS", help="What is wanted, as in 'vegan lunch'.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TAG=VALUE",
        help="As in cuisine=sushi,ramen or 'price<=2' or 'brand!=X'; may be repeated.",
    ),
]
Kinds = Annotated[
    list[str] | None, typer.Option("--kind", help="Such as food or culture; may be repeated.")
]
Categories = Annotated[
    list[str] | None, typer.Option("--category", help="Such as Museum; may be repeated.")
]
OpenOnly = Annotated[
    bool, typer.Option("--open-only", help="Only places whose own hours say they are open.")
]
Among = Annotated[
    list[str] | None, typer.Option(metavar="PLACE", help="Choose only from these; may be repeated.")
]
Along = Annotated[
    tuple[str, str] | None,
    typer.Option(metavar="FROM TO", help="Only places on the way, as in --along work home."),
]
Boost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TAG=VALUE:TIMES",
        help="Raise or lower matching places, as in partner=yes:2; may be repeated.",
    ),
]
Scenario = Annotated[
    str | None, typer.Option(metavar="NAME", help="Apply these stored filters and boosts too.")
]
Spot = tuple[float, float] | str  # a position, an area's name or a place's id
_TEST = re.compile(r"([^<>!=]+)(<=|>=|!=|=)(.+)", re.DOTALL)


def near_from(text: str | None) -> Spot | None:
    if text is not None and re.fullmatch(r"[-+\d.\s]*\d,[-+\d.,\s]*", text):
        return options.position("--near", text)
    return text


def ends_from(origin: str, destination: str) -> tuple[Spot, Spot]:
    return near_from(origin) or origin, near_from(destination) or destination


def where_from(tests: list[str] | None) -> dict[str, Any] | None:
    values: dict[str, list[str]] = {}
    bounds: dict[str, dict[str, Any]] = {}
    for test in tests or []:
        if not (found := _TEST.fullmatch(test)):
            raise InputError(
                f"--where takes a tag, then =, !=, <= or >=, then a value, not {test!r}."
            )
        key, sign, value = (part.strip() for part in found.groups())
        if sign == "=":
            values.setdefault(key, []).extend(value.split(","))
        elif sign == "!=":
            bounds.setdefault(key, {}).setdefault("not", []).extend(value.split(","))
        else:
            bounds.setdefault(key, {})["max" if sign == "<=" else "min"] = value
    for key in values.keys() & bounds.keys():
        raise InputError(f"--where has both = and another sign for {key!r}. Give only one.")
    return {**values, **bounds} or None


def boost_from(boosts: list[str] | None) -> list[dict[str, Any]]:
    found = []
    for test, _, times in (boost.rpartition(":") for boost in boosts or []):
        if not (_TEST.fullmatch(test) and re.fullmatch(r"\d*\.?\d+", times)):
            raise InputError("--boost takes a test, a colon and a number, as in partner=yes:2.")
        found.append({"where": where_from([test]), "times": float(times)})
    return found


def say_understood(answer: Answer, as_json: bool) -> None:
    """Beside JSON it goes to standard error, so that the output stays a list."""
    tell = warn if as_json else say
    if answer.understood:
        tell(f"Understood: {'; '.join(wish.meaning for wish in answer.understood)}.")
    if wish := answer.emptied_by:
        advice = f"{wish.note or ''} Try without it.".strip()
        tell(f'Nothing is left with "{wish.words}" ({wish.meaning}). {advice}')
