"""Reads the rules of `kinds.toml`, and an operator's own from the file in NEXTSTOP_KINDS."""

import os
import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, get_args

from nextstop.core.errors import InputError
from nextstop.core.places import vocabulary

Kind = Literal[
    "food", "cafe", "nightlife", "culture", "outdoors", "sport", "shopping",
    "errand", "health", "transport", "work", "education", "worship", "lodging", "home", "other",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)
Flag = Literal[
    "lived_or_worked_at",
    "long_outing",
    "brief",
    "street_or_district",
    "highlight",
    "minor",
    "adult",
]


@dataclass
class Entry:
    kind: Kind | None = None
    label: str | None = None


@dataclass
class _Layout:
    """What a file may hold."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012
    kinds: dict[Kind, dict[Literal["whole", "words", "hints"], str]] | None = None
    keys: dict[str, Kind] | None = None
    categories: dict[str, Entry] | None = None
    flags: dict[Flag, str] | None = None


@dataclass
class Rules:
    """One file's rules. `words` and `hints` match at the end of a text."""

    keys: dict[str, Kind]
    categories: dict[str, Entry]
    flags: dict[Flag, re.Pattern[str]]
    whole: dict[Kind, re.Pattern[str]]
    words: dict[Kind, re.Pattern[str]]
    hints: dict[Kind, re.Pattern[str]]


def plain(text: str) -> str:
    """The words of a text, in lower case, without accents and with single spaces."""
    return " ".join(re.findall(r"[^\W_]+", _unaccented(text).casefold()))


@cache
def rule_files() -> tuple[Rules, ...]:
    """The operator's rules, if any, and then the built-in ones. They are read once."""
    built_in = _parse(tomllib.loads(files(__package__).joinpath("kinds.toml").read_text("utf-8")))
    path = os.environ.get("NEXTSTOP_KINDS")
    return (_read_own(path), built_in) if path else (built_in,)


def check_own_rules() -> None:
    """Refuse a faulty file of the operator's at the start, and not in the middle of a request."""
    if os.environ.get("NEXTSTOP_KINDS"):
        rule_files()


def fingerprint() -> bytes:
    """It changes whenever a category could get another kind."""
    own = os.environ.get("NEXTSTOP_KINDS")
    paths = [files(__package__).joinpath("kinds.toml"), *([Path(own).expanduser()] if own else [])]
    return b"".join(path.read_bytes() for path in paths) + vocabulary.fingerprint()


def flag_patterns(flag: Flag) -> list[re.Pattern[str]]:
    return [rules.flags[flag] for rules in rule_files() if flag in rules.flags]


def _read_own(path: str) -> Rules:
    from pydantic import TypeAdapter, ValidationError  # slow to load, and seldom needed here

    try:
        file = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
        TypeAdapter(_Layout).validate_python(file)
        return _parse(file)
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
    except UnicodeDecodeError:
        problem = "it must be saved as UTF-8"
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(str(x) for x in first['loc'] if x != '[key]')}: {first['msg']}"
    except ValueError as error:
        problem = str(error)
    raise InputError(f"{path} (NEXTSTOP_KINDS): {problem}.")


def _parse(file: dict[str, Any]) -> Rules:
    kinds, flags = file.get("kinds", {}), file.get("flags", {})
    if kinds.get("home", {}).keys() - {"whole"}:
        raise ValueError("kinds.home takes only `whole`, so that no shop becomes private")

    def patterns(name: str, form: str = r"\b(?:%s)(?:e?s)?$") -> dict[Kind, re.Pattern[str]]:
        return {k: _compile(x[name], form) for k, x in kinds.items() if x.get(name, "").strip()}

    return Rules(
        keys={plain(key): kind for key, kind in file.get("keys", {}).items()},
        categories={plain(name): Entry(**x) for name, x in file.get("categories", {}).items()},
        flags={flag: _compile(x, r"\b(?:%s)\b") for flag, x in flags.items() if x.strip()},
        whole=patterns("whole", "%s"),
        words=patterns("words"),
        hints=patterns("hints"),
    )


def _compile(rule: str, form: str) -> re.Pattern[str]:
    try:
        return re.compile(
            form % "|".join(_unaccented(rule).split()).replace("_", " "), re.IGNORECASE
        )
    except re.error as error:
        start = " ".join(rule.split()[:3])
        raise ValueError(f"the rule that starts {start!r} is not valid: {error.msg}") from None


def _unaccented(text: str) -> str:
    return "".join(x for x in unicodedata.normalize("NFKD", text) if not unicodedata.combining(x))
