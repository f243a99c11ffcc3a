"""Parsing JSON bodies at a bounded cost."""

import json
from typing import Any

from nextstop.core.errors import InputError
from nextstop.server import settings


def refuse_too_many_values(body: bytes, most: int) -> None:
    """Parsed, a value takes up to 100 bytes. Each follows one of these marks, which are cheap to
    count. Those inside text count too, which the limits leave room for."""
    if len(body) > most and sum(map(body.count, b",[{")) > most:
        raise InputError(f"The body holds more than {most:,} values.", "body")


def parse_batch(body: bytes, errors: str = "strict") -> Any:
    refuse_too_many_values(body, settings.MAX_BATCH_VALUES)
    return _DECODER.decode(body.decode(json.detect_encoding(body), errors))


def parsed(body: bytes) -> Any:
    """None for an empty one."""
    try:
        return parse_batch(body) if body else None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError("body: JSON decode error", "body") from None


def _record(fields: dict[str, Any]) -> dict[str, Any]:
    if len(fields) > settings.MAX_FIELDS:
        raise InputError(f"A record has more than {settings.MAX_FIELDS} fields.", "body")
    return fields


# The hook also lets other threads run, which the parser alone never does.
_DECODER = json.JSONDecoder(object_hook=_record)
