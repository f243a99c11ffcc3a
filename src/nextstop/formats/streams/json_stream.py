"""The records in JSON of any size, each with its line.

The standard decoder reads each record from a window of text. Unlike an event parser, that gives
line numbers, bounds the size and depth of a value, and builds the records at C speed.
"""

import json
import re
from collections.abc import Collection, Generator, Iterator
from typing import Any, TextIO

from nextstop.core.errors import InputError
from nextstop.formats.streams.source import ENCODING_ADVICE

MAX_VALUE_CHARS = 32 * 2**20
BLOCK_CHARS = 2**20
_MARGIN = 64  # longer than any number or keyword, which the window's end could cut unnoticed
_SPACE = re.compile(r"[\s\ufeff]*")  # files that were joined keep their byte-order marks
_DECODER = json.JSONDecoder(strict=False)


def json_records(text: TextIO, lists: Collection[str]) -> Iterator[tuple[str, Any, int]]:
    """The key, value and line of each item in a top-level object's named lists.

    A name has dots between nested keys. Beside such a list, a named value that is text comes
    last, as `{key: value}`. The items of a top-level array, and objects with no such list, come
    with an empty key. Documents may follow one another, as in JSON Lines.
    """
    window = _Window(text)
    parents = {name[:i] for name in lists for i, mark in enumerate(name) if mark == "."}

    def members(prefix: str) -> Generator[tuple[str, Any, int], None, dict[str, Any] | None]:
        """Returns the object's fields if it held no list."""
        line, start = window.line(), window.position()
        fields, has_list = {}, False
        for _ in window.members("{", "}"):
            if not isinstance(key := window.value(), str):
                raise window.damaged()
            window.take(":")
            if prefix + key in lists and window.peek() == "[":
                has_list = True
                yield from _items(window, prefix + key)
            elif prefix + key in parents and window.peek() == "{":
                fields[key] = yield from members(f"{prefix}{key}.")
                has_list |= fields[key] is None
            elif has_list and prefix + key not in lists:
                window.value()
            else:
                fields[key] = window.value()
                if not has_list and window.position() - start > MAX_VALUE_CHARS:
                    raise _too_large(line)
        for key, value in fields.items() if has_list else ():
            if prefix + key in lists and isinstance(value, str):
                yield prefix + key, {key: value}, line
        return None if has_list else fields

    while opening := window.peek():
        line = window.line()
        if opening == "[":
            yield from _items(window, "")
        elif opening in "/`":
            raise InputError(f"line {line} has a comment or code fence. JSON allows none.")
        elif (fields := (yield from members(""))) is not None:
            yield "", fields, line


def _items(window: "_Window", key: str) -> Iterator[tuple[str, Any, int]]:
    for _ in window.members("[", "]"):
        line = window.line()
        yield key, window.value(), line


def _too_large(line: int) -> InputError:
    size = f"{MAX_VALUE_CHARS // 2**20} MiB"
    return InputError(f"the JSON value on line {line} is over {size}, the limit for one record.")


class _Window:
    def __init__(self, source: TextIO) -> None:
        self._source, self._text, self._at = source, "", 0
        self._dropped = 0  # characters before the window
        self._line, self._counted = 1, 0

    def position(self) -> int:
        return self._dropped + self._at

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if len(self._text) - self._at > _MARGIN or not self._extend():
                return self._text[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        if not (mark := self.peek()) or mark not in allowed:
            raise self.damaged()
        self._at += 1
        return mark

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of an array or object, for the caller to read it."""
        self.take(opening)
        while self.peek() != closing:
            yield None
            if self.take("," + closing) == closing:
                return
        self.take(closing)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _MARGIN or "Unterminated" in error.msg
                if is_cut and len(self._text) - self._at > MAX_VALUE_CHARS:
                    raise _too_large(self.line()) from None
                ahead = error.pos - self._at
                if not is_cut or not self._extend():
                    self._at += ahead
                    raise self.damaged() from None
            except RecursionError:
                raise InputError(f"the JSON on line {self.line()} is nested too deeply.") from None
            except ValueError:  # a number of thousands of digits
                raise self.damaged() from None
            else:
                return value

    def damaged(self) -> InputError:
        return InputError(f"the JSON is cut short or damaged on line {self.line()}.")

    def _extend(self) -> bool:
        self.line()
        rest = self._text[self._at :]
        try:
            more = self._source.read(max(BLOCK_CHARS, len(rest) // 2))
        except UnicodeError:
            raise InputError(
                f"the JSON is damaged, or in another encoding. {ENCODING_ADVICE}"
            ) from None
        self._dropped += self._at
        self._text, self._at, self._counted = rest + more, 0, 0
        return bool(more)
