"""Names as they are compared: without case, accents or the choice of apostrophe, in any script."""

import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

_APOSTROPHES = "['.`\u00b4\u02b9-\u02bf\u2018\u2019\u201b\u2032\uff07]"
# Accents, Hebrew points and Arabic vowels. The marks of Indic scripts and Thai are letters.
_MARKS = "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670.]"
# Letters that Unicode does not take apart, and katakana as hiragana.
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ς": "\u03c3", "\u06cc": "ي", "ک": "ك"}
_PLAIN |= dict(zip("øłđðħə\u0131", "olddhei", strict=True))
_PLAIN |= {chr(code): chr(code - 0x60) for code in range(0x30A1, 0x30F7)}


def folded(texts: "pl.Series") -> "pl.Series":
    """Words with one space between them. `&` joins its neighbours, so that H&M is one word."""
    return (
        texts.str.replace_all(f"[{_APOSTROPHES}\\p{{Cf}}]", "")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(_MARKS, "")
        .str.replace_many(_PLAIN)
        .str.normalize("NFC")
        .str.replace_all(r"[[\p{P}\s\p{Cc}]--&]+", " ")
        .str.replace_all(" ?& ?", "&")
        .str.strip_chars()
    )


def fold(text: str) -> str:
    """`folded` for one text, and without Polars, which workers do not load."""
    plain = unicodedata.normalize("NFC", text.translate(_LETTERS))
    return "&".join(" ".join(part.split()) for part in plain.split("&"))


class _Letters(dict[int, str]):
    """What each character folds to, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if re.match(_APOSTROPHES, letter) or unicodedata.category(letter) == "Cf":
            letter = ""
        bare = re.sub(_MARKS, "", unicodedata.normalize("NFKD", letter).lower())
        self[code] = "".join(" " if _parts_words(x) else _PLAIN.get(x, x) for x in bare)
        return self[code]


def _parts_words(letter: str) -> bool:
    return letter != "&" and unicodedata.category(letter).startswith(("P", "Cc"))


_LETTERS = _Letters()
