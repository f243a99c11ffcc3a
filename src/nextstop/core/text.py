"""Users' text, made safe for terminals, logs and line-based files."""

import logging
import re

from nextstop.core.limits import MAX_TEXT_LENGTH

# Control codes, line separators, overrides of direction, and what UTF-8 cannot hold.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_WEB_ADDRESS = re.compile(r"(https?://)?[\w-]+(\.[\w-]+)+\.?(:[0-9]+)?([/?#]\S*)?", re.IGNORECASE)


def web_address(text: str) -> str | None:
    """As a link that is safe to follow, or None. Catalogues often leave out the scheme."""
    found = _WEB_ADDRESS.fullmatch(text.strip()) if len(text) < MAX_TEXT_LENGTH - 8 else None
    if found is None or CONTROL.search(found[0]):
        return None
    return (found[1] or "https://").lower() + found[0].removeprefix(found[1] or "")


def printable(text: str) -> str:
    """With each control character spelt out, as in `\\x1b`."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """With a space for each run of control characters and white space."""
    return " ".join(CONTROL.sub(" ", text).split())


class PrintableFormatter(logging.Formatter):
    """Later lines of a record are indented, so that no text can pass for a record of its own."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n  ".join(map(printable, super().format(record).rstrip("\n").split("\n")))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(PrintableFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])


def friends_in_words(count: int) -> str:
    """As in "two friends"."""
    words = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    return f"{words[count] if count < len(words) else count} friend{'s' * (count != 1)}"
