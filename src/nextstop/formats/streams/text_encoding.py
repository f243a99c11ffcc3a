"""Which encoding a file's text is in. chardet ranks them, and a close call is not trusted.

The margins are in its units of confidence. `benchmarks.accuracy.text_encodings` measures them.
"""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import chardet

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
WESTERN = "cp1252"
# What Excel writes in the major languages. chardet knows the Chinese ones by their supersets.
CODE_PAGES = [
    *(WESTERN, "latin-1", "mac-roman", "cp1250", "cp1254", "cp1257", "cp1258"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
]
# Their words lie wholly beyond ASCII, so they cannot explain lone accents, as in "Moulin à huile".
OTHER_ALPHABETS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874"]
SAMPLE_BYTES = 2**14  # chardet scores no more
SAMPLE_BLOCKS = 32
MAX_CELL_BYTES = 2**20
CLEAR_LEAD, CLEAR_RATIO = 0.015, 1.1
# "Crêperie" alone scores best as Polish. So Western text has a head start, which shrinks with the
# root of the number of bytes beyond ASCII.
WESTERN_HEAD_START = 0.06
# It has none if this share of cells looks as other code pages do in it: "Ïëÿæ", "Kadýköy", "Ma³y".
ODD_SHARE = 0.15
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|\b[À-Þà-ÿ]{3}\b|[ðþýÐÞÝ]|[^\W\d](?!(?<=N)º)[¡-¨ª¬¯±³µ¶\xb8-º¼-¿\xd7÷]+[^\W\d]"
    r"|[£¥¯³¹¼¾ª][a-zà-ÿ]|[a-zà-ÿ]{2}[ªº³¹¿¾¼ŽŠŸ]|[¡-¿]{2}[À-ÿ]|[À-ÿ][¡-¿]{2}"
)
_CELL_ENDS = bytes.maketrans(b'\r\t,;"<>', b"\n" * 7)  # none is part of a character of two bytes
_WORDS = re.compile(rb"(?<![a-zA-Z])[a-zA-Z]*+[\x80-\xff][a-zA-Z\x80-\xff]*")
_QUOTES_AND_DASHES = range(0x91, 0x98)  # the same in every code page of one byte on Windows
_RUN = re.compile(rb"[\x80-\xff]{3}")
_DECLARATION = re.compile(rb"\s*<\?xml[^>]*>")
_UTF8_ACCENT = re.compile(rb"[a-z]\xc3[\xa0-\xbf]|\xe2\x80[\x93-\x9d]")


class Detected(NamedTuple):
    encoding: str
    sample: bytes
    doubt: str | None = None  # why text in this encoding should not be stored


def detect(head: bytes, blocks: Iterable[bytes]) -> Detected:
    is_marked = b"\0" in head or head.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
    if not (sample := head if is_marked else _cells_beyond_ascii(blocks)):
        return Detected("utf-8", b"")
    declaration = _DECLARATION.match(head)
    ranking = chardet.detect_all(
        declaration[0] + sample if declaration and not is_marked else sample,
        ignore_threshold=True,
        include_encodings=UNICODE + CODE_PAGES + (OTHER_ALPHABETS if _RUN.search(sample) else []),
        compat_names=False,
    )
    scores = {x["encoding"]: x["confidence"] for x in ranking if x["encoding"]}
    best = next(iter(scores), "utf-8")  # none for binary data, which the readers refuse
    if best in UNICODE or sample.isascii():
        return Detected(best, sample)
    return _judged(sample, {name: x for name, x in scores.items() if name not in UNICODE})


def could_be(given: str, found: Detected) -> bool:
    """A caller knows the code page better than chardet, but Unicode leaves no doubt."""
    try:
        if found.encoding in UNICODE and (not found.sample.isascii() or b"\0" in found.sample):
            texts = (found.sample.decode(x, "replace") for x in (given, found.encoding))
            return len({text.lstrip("\ufeff") for text in texts}) == 1
        return b"id,1\n".decode(given) == "id,1\n"
    except UnicodeError:
        return False


def _judged(sample: bytes, scores: dict[str, float]) -> Detected:
    """`scores` has the best first. Encodings that give the same text are no rivals."""
    texts = {name: sample.decode(name, "replace") for name in scores}
    best, *others = scores
    if WESTERN in scores and _looks_western(texts[WESTERN]):
        telling = sum(byte > 127 and byte not in _QUOTES_AND_DASHES for byte in sample)
        if (scores[best] - scores[WESTERN]) * telling**0.5 <= WESTERN_HEAD_START:
            best, others = WESTERN, []
    if texts[best] == texts.get(WESTERN) and _UTF8_ACCENT.search(sample):
        return Detected(best, sample, f"some of it is in UTF-8 and some in {WESTERN}")
    rival = next((name for name in others if texts[name] != texts[best]), None)
    if rival is None or scores[best] >= max(
        scores[rival] + CLEAR_LEAD, scores[rival] * CLEAR_RATIO
    ):
        return Detected(best, sample)
    cells = zip(texts[best].split("\n"), texts[rival].split("\n"), strict=False)
    one, other = next(((a[:40], b[:40]) for a, b in cells if a != b), ("", ""))
    return Detected(best, sample, f"it has {one!r} if it is {best}, but {other!r} if it is {rival}")


def _looks_western(text: str) -> bool:
    cells = text.strip().split("\n")
    return sum(bool(_NOT_WESTERN.search(cell)) for cell in cells) < ODD_SHARE * len(cells)


def _cells_beyond_ascii(blocks: Iterable[bytes]) -> bytes:
    """One on a line, each with a new word. Ids, numbers and repeats would drown what can tell."""
    cells: list[bytes] = []
    seen: set[bytes] = set()
    size = 0
    for block in islice((x for x in _whole_cells(blocks) if not x.isascii()), SAMPLE_BLOCKS):
        for cell in dict.fromkeys(x for x in block.split(b"\n") if not x.isascii()):
            if size < SAMPLE_BYTES and not seen.issuperset(words := _WORDS.findall(cell)):
                seen.update(words)
                cells.append(cell.strip())
                size += len(cell)
        # Mostly UTF-8 is UTF-8 with damage, which the readers report by its line.
        unicode = [cell for cell in cells if _is_utf8(cell)]
        if 2 * len(unicode) > len(cells):
            return b"\n".join([b"", *unicode, b""])
        if size >= SAMPLE_BYTES:
            break
    return b"\n".join([b"", *cells, b""]) if cells else b""


def _whole_cells(blocks: Iterable[bytes]) -> Iterable[bytes]:
    """The blocks with a cell on each line, and cut between cells, so never within a character."""
    rest = b""
    for block in blocks:
        if block.isascii() and rest.isascii():
            rest = block[-100:].translate(_CELL_ENDS).rpartition(b"\n")[2]
            continue
        whole, _, rest = (rest + block.translate(_CELL_ENDS)).rpartition(b"\n")
        if len(rest) > MAX_CELL_BYTES:  # the readers refuse or cut it
            rest = b""
        yield whole
    yield rest


def _is_utf8(cell: bytes) -> bool:
    return cell.decode(errors="ignore").encode() == cell
