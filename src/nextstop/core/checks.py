"""Checks on callers' arguments. Each error names the argument, and never repeats a position."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from numbers import Integral, Real
from typing import Any

from nextstop.core import limits
from nextstop.core.errors import InputError
from nextstop.core.geo import Position, is_position
from nextstop.core.local_time import zone_named
from nextstop.core.text import UNSTORABLE

_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def text(name: str, value: object, max_length: int = limits.MAX_TEXT_LENGTH) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}.", name)
    if len(value) > max_length or UNSTORABLE.search(value):
        raise InputError(f"{name} must be plain text of at most {max_length} characters.", name)
    return value


def identifier(name: str, value: object) -> str:
    checked = text(name, value, limits.MAX_ID_LENGTH)
    if not checked.strip():
        raise InputError(f"{name} must not be empty.", name)
    return checked


def origin(name: str, value: object) -> str:
    """As a browser writes it in the `Origin` header."""
    if not (parts := _ORIGIN.fullmatch(text(name, value).lower())):
        message = (
            f"{name} takes an origin with no path and no wildcard, as in https://app.example.org"
        )
        raise InputError(f"{message}, and not {value!r}.", name)
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{'' if port == _DEFAULT_PORTS.get(scheme) else port}"


def count(name: str, value: object, most: int) -> int:
    if not isinstance(value, (int, Integral)) or not 1 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most}.", name)
    return int(value)


def page(n: object, offset: object) -> slice:
    if (
        not isinstance(offset, (int, Integral))
        or not 0 <= int(offset) <= limits.MAX_RECOMMENDATIONS
    ):
        message = f"offset must be a whole number from 0 to {limits.MAX_RECOMMENDATIONS}."
        raise InputError(message, "offset")
    return slice(int(offset), int(offset) + count("n", n, limits.MAX_RECOMMENDATIONS))


def texts(name: str, values: object, most: int) -> list[str]:
    """Any iterable of strings but a string itself, whose letters would pass for its items."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list of strings.", name)
    if len(found := list(islice(values, most + 1))) > most:
        raise InputError(f"{name} may hold at most {most:,} items.", name)
    return [text(f"Each of {name}", value) for value in found]


def mappings(name: str, values: object) -> list[Mapping[str, Any]]:
    if isinstance(values, Iterable):
        found = list(values)
        if all(isinstance(value, Mapping) for value in found):
            return found
    raise InputError(f"{name} must be a list of dictionaries.", name)


def positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0.", name)
    return float(value)


def position(name: str, value: Position) -> Position:
    try:
        lat, lon = map(float, value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be two numbers: latitude, then longitude.", name) from None
    if not is_position(lat, lon):
        raise InputError(
            f"{name} must be a latitude from -90 to 90, then a longitude from -180 to 180, "
            "and not (0, 0).",
            name,
        )
    return lat, lon


def moment_s(name: str, value: object, zone: str | None = None) -> int:
    """A datetime as UTC seconds. One with no zone is taken in `zone`, or else refused."""
    if not isinstance(value, datetime):
        raise InputError(f"{name} must be a datetime, not {type(value).__name__}.", name)
    if value.utcoffset() is None:
        if zone is None:
            raise InputError(f"{name} needs a time zone, as in datetime.now(UTC).", name)
        value = value.replace(tzinfo=zone_named(zone))
    time_s = math.floor(value.timestamp())
    if not limits.EARLIEST_TIME_S <= time_s < limits.LATEST_TIME_S:
        raise InputError(f"{name} must lie between 1980 and 2100.", name)
    return time_s


def seed(value: object) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < 2**32:
        raise InputError("seed must be a whole number from 0 to 4294967295.")
    return int(value)
