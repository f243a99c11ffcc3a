"""Many folded texts in one array of bytes, and how well each of them has a word."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nextstop.core.compiled import compiled, first_from, subroutine

# Grades. `ALL` is the whole of a text's first field, and tabs part its fields.
PART, START, WHOLE, ALL = 1, 2, 3, 4
_END, _SPACE, _AMPERSAND = 10, 32, 38  # every byte up to the last of these parts words
_UNSPACED = 0xE0  # from here UTF-8 has the scripts in which any letter may start a word
_KEY_BYTES, _CHUNK = 8, 4096
_LEAST_GAP = 256  # fewer bytes are quicker read than skipped


class WordIndex:
    """Each method raises `grades[slots[i]]` to the grade of text `i`, if that is at least `least`.

    A word may run over spaces and ampersands, as `burgerking` does, but only as a whole.
    A scan may pass over the texts whose slot is 0 in `wanted`.
    """

    def __init__(self, texts: Sequence[str], slots: np.ndarray) -> None:
        joined = "\n".join(["", *texts, "\n" * _KEY_BYTES]).encode()
        self._bytes, self._slots = np.frombuffer(joined, np.uint8), slots.astype(np.int32)
        self._ends = np.flatnonzero(self._bytes == _END)[1 : len(texts) + 1].astype(np.uint32)
        edges = np.append(np.arange(1, size := len(joined) - _KEY_BYTES, _CHUNK), size)
        self._all_spans = np.column_stack([edges[:-1], edges[1:]]).astype(np.int64)

    def scan(
        self, word: str, least: int, grades: np.ndarray, wanted: np.ndarray | None = None
    ) -> None:
        spans = self._spans(wanted)
        _scan(self._bytes, self._ends, self._slots, spans, _encoded(word), least, grades)

    def look_up(self, word: str, least: int, grades: np.ndarray) -> None:
        """As `scan` from `START` up, without reading every text."""
        _look_up(self._bytes, self._ends, self._slots, self.starts, _encoded(word), least, grades)

    def scan_for_typo(
        self, word: str, grades: np.ndarray, wanted: np.ndarray | None = None
    ) -> None:
        """`PART` for a word that has one letter more, less or other, or two that are swapped."""
        spans = self._spans(wanted)
        _scan_for_typo(self._bytes, self._ends, self._slots, spans, _encoded(word), grades)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where words start, in the order of what follows: a sparse suffix array."""
        text = self._bytes
        is_start = (text[1:] > _AMPERSAND) & (text[:-1] <= _AMPERSAND) | (text[1:] >= _UNSPACED)
        starts = (np.flatnonzero(is_start) + 1).astype(np.uint32)
        return np.asarray(starts[np.argsort(_keys(text, starts))])

    def _spans(self, wanted: np.ndarray | None) -> np.ndarray:
        return self._all_spans if wanted is None else _spans_of(self._ends, self._slots, wanted)


def _encoded(word: str) -> np.ndarray:
    return np.frombuffer(word.encode(), np.uint8)


@compiled
def _spans_of(ends: np.ndarray, slots: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The starts and ends of stretches of at most `_CHUNK` bytes, which hold the wanted texts."""
    spans, count = np.empty((len(ends) + np.int64(ends[-1:].sum()) // _CHUNK, 2), np.int64), 0
    for i in range(len(ends)):
        if wanted[slots[i]]:
            start, end = int(np.int64(ends[i - 1])) + 1 if i else 1, int(np.int64(ends[i]))
            if count and start - spans[count - 1, 1] < _LEAST_GAP:
                count -= 1
                start = spans[count, 0]
            for low in range(start, end, _CHUNK):
                spans[count, 0], spans[count, 1] = low, min(low + _CHUNK, end)
                count += 1
    return spans[:count]


@compiled
def _scan(
    text: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    word: np.ndarray,
    least: int,
    grades: np.ndarray,
) -> None:
    """A test of three bytes, which runs on vectors, spares nearly every position the full one."""
    marks, entry, size = np.zeros(_CHUNK, np.uint8), 0, len(word)
    eights = marks.view(np.uint64)
    one, two, three = word[0], word[min(1, size - 1)], word[min(2, size - 1)]
    for low, high in spans:
        count = high - low
        first, second, third = text[low:], text[low + 1 :], text[low + 2 :]
        for i in range(count):
            has_three = (size < 3) | (third[i] == three) | (third[i] <= _AMPERSAND)
            has_two = (size < 2) | (second[i] <= _AMPERSAND) | ((second[i] == two) & has_three)
            marks[i] = (first[i] == one) & has_two
        for k in range((count + 7) // 8):
            if eights[k]:
                for i in range(8 * k, min(8 * k + 8, count)):
                    grade = _grade(text, low + i, word) if marks[i] else 0
                    if grade >= least:
                        while ends[entry] < low + i:
                            entry += 1
                        grades[slots[entry]] = max(grades[slots[entry]], grade)


@compiled
def _look_up(
    text: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    starts: np.ndarray,
    word: np.ndarray,
    least: int,
    grades: np.ndarray,
) -> None:
    key, unused = _key(word, 0)
    low, high = 0, len(starts)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _key(text, starts[middle])[0] < key else (low, middle)
    while low < len(starts) and _key(text, starts[low])[0] >> unused == key >> unused:
        grade = _grade(text, starts[low], word)
        if grade >= least:
            slot = slots[first_from(ends, starts[low])]
            grades[slot] = max(grades[slot], grade)
        low += 1


@compiled
def _keys(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    keys = np.empty(len(starts), np.uint64)
    for i in range(len(starts)):
        keys[i] = _key(text, starts[i])[0]
    return keys


@subroutine
def _key(text: np.ndarray, start: int) -> tuple[np.uint64, np.uint64]:
    """The next bytes of the field, less spaces, and how many bits they left unused."""
    key, unused, at = np.uint64(0), np.uint64(8 * _KEY_BYTES), np.int64(start)
    while unused and at < len(text) and text[at] >= _SPACE:
        if text[at] != _SPACE and text[at] != _AMPERSAND:
            unused -= np.uint64(8)
            key |= np.uint64(text[at]) << unused
        at += 1
    return key, unused


@subroutine
def _grade(text: np.ndarray, start: int, word: np.ndarray) -> int:
    first = at = np.int64(start)
    for byte in word:
        while text[at] != byte and at > first and (text[at] == _SPACE or text[at] == _AMPERSAND):
            at += 1
        if text[at] != byte:
            return 0
        at += 1
    if text[first - 1] <= _AMPERSAND and text[at] <= _AMPERSAND:
        return ALL if text[first - 1] == _END and text[at] < _SPACE else WHOLE
    if word[0] >= _UNSPACED:
        return START
    return 0 if at - first > len(word) else START if text[first - 1] <= _AMPERSAND else PART


@compiled
def _scan_for_typo(
    text: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    word: np.ndarray,
    grades: np.ndarray,
) -> None:
    """One edit leaves two of the first three letters of a Latin word where they were, or beside."""
    marks, entry = np.zeros(_CHUNK, np.uint8), 0
    eights, is_other_script = marks.view(np.uint64), word[:3].max() >= 0x80
    one, two, three = word[0], word[1], word[2]
    for low, high in spans:
        count = high - low
        before, first, second, third = text[low - 1 :], text[low:], text[low + 1 :], text[low + 2 :]
        for i in range(count):
            a, b, c = first[i], second[i], third[i]
            is_close = (a == one) & ((b == two) | (b == three) | (c == two) | (c == three))
            is_close |= ((a == two) & ((b == one) | (b == three))) | ((b == two) & (c == three))
            is_close |= ((b == one) & (c == two)) | is_other_script
            marks[i] = is_close & (before[i] <= _AMPERSAND) & (a > _AMPERSAND)
        for k in range((count + 7) // 8):
            if eights[k]:
                for i in range(8 * k, min(8 * k + 8, count)):
                    if marks[i] and _is_one_edit_away(text, low + i, word):
                        while ends[entry] < low + i:
                            entry += 1
                        grades[slots[entry]] = max(grades[slots[entry]], PART)


@subroutine
def _is_one_edit_away(text: np.ndarray, at: int, word: np.ndarray) -> bool:
    same = 0
    while same < len(word) and text[at + same] == word[same]:
        same += 1
    while same < len(word) and word[same] & 0xC0 == 0x80:  # back to the start of the letter
        same -= 1
    at += same
    theirs = _width(text[at]) if text[at] > _AMPERSAND else 0
    ours = _width(word[same]) if same < len(word) else 0
    for i, j in (theirs, ours), (theirs, 0), (0, ours):
        if _ends_alike(text, at + i, word, same + j):
            return True
    if not (theirs and ours) or same + ours + theirs > len(word):
        return False
    for k in range(ours + theirs):
        if text[at + k] != word[same + (k + ours) % (ours + theirs)]:
            return False
    return _ends_alike(text, at + ours + theirs, word, same + ours + theirs)


@subroutine
def _ends_alike(text: np.ndarray, at: int, word: np.ndarray, start: int) -> bool:
    for k in range(start, len(word)):
        if text[at] != word[k]:
            return False
        at += 1
    return bool(text[at] <= _AMPERSAND)


@subroutine
def _width(lead: int) -> int:
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
