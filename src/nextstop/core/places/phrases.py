"""Cuts a request into phrases, each with one sense or with none."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import NamedTuple

from nextstop.core.places import lexicon
from nextstop.core.places.lexicon import Sense
from nextstop.core.places.quantities import quantities
from nextstop.core.places.vocabulary import key_of

UNKNOWN = Sense("unknown")
_KANJI, _HIRAGANA, _KATAKANA = "々\u3400-\u9fff", "\u3041-\u3096", "\u30a1-\u30faー"
_LETTER = rf"[^\s,;:!?/()\[\]{{}}\"“”„«»¿¡、。・_\u2013\u2014{_KANJI}{_HIRAGANA}{_KATAKANA}-]"
_TOKEN = re.compile(
    rf"(?P<kanji>[{_KANJI}])|(?P<hiragana>[{_HIRAGANA}])|(?P<katakana>[{_KATAKANA}])"
    rf"|(?P<comma>[,;、/])|(?P<elision>(?i:qu|[cdjln])['\u2019](?=\w))|(?P<word>{_LETTER}+)"
)
_JAPANESE = "kanji", "hiragana", "katakana"
_PARTICLES = "のがをにでとはへも"
_NEAR = "near", "nearby", "at"
_CONTENT = "thing", "quality"
MAX_FILLERS = 3  # between "near" and an area
MIN_PART = 3  # letters in each part of a compound
# The cutting with the least cost wins, and so the one with the longest known phrases.
_KNOWN_COST, _TERM_COST, _UNKNOWN_COST, _COST_PER_TOKEN = 1.0, 3.5, 3.0, 1.1


class Phrase(NamedTuple):
    start: int
    end: int
    sense: Sense

    @property
    def role(self) -> str:
        return self.sense.role


class _Token(NamedTuple):
    start: int
    end: int
    script: str
    key: str
    sense: Sense | None = None


def phrases_in(text: str, areas: Callable[[], Collection[str]]) -> list[Phrase]:
    """`text` is in NFKC. A phrase that names an area has the role `area`, and includes "near"."""
    found = _Cutter(text, cache(lambda: _area_keys(areas()))).cheapest()
    return [part for phrase in found for part in _parts(text, phrase)]


def is_japanese(letter: str) -> bool:
    return bool((token := _TOKEN.match(letter)) and token.lastgroup in _JAPANESE)


class _Cutter:
    def __init__(self, text: str, areas: Callable[[], dict[str, str]]) -> None:
        self._text, self._areas, self._tokens = text, areas, list(_tokens(text))
        self._known = [list(self._known_from(i)) for i in range(len(self._tokens))] + [[]]
        for i in range(len(self._tokens)):
            self._known[i] = [x for x in self._known[i] if not self._is_stray_or(*x)]
        self._is_near_last = any(self._is_postposition(*x) for some in self._known for x in some)

    def cheapest(self) -> list[Phrase]:
        tokens = self._tokens
        best: list[tuple[float, int, Sense]] = [(0.0, 0, UNKNOWN)] * (len(tokens) + 1)
        for i in reversed(range(len(tokens))):
            options = [(cost + best[j][0], j, sense) for j, sense, cost in self._options(i)]
            best[i] = min(options, key=lambda x: (x[0], -x[1]), default=(math.inf, i + 1, UNKNOWN))
        found, i = [], 0
        while i < len(tokens):
            _, j, sense = best[i]
            found.append(Phrase(tokens[i].start, tokens[j - 1].end, sense))
            i = j
        return found

    def _options(self, i: int) -> Iterator[tuple[int, Sense, float]]:
        """Where a phrase from this token may end, with its sense and cost."""
        yield from ((j, sense, _KNOWN_COST) for j, sense in self._known[i])
        yield from ((j, Sense("area", name), _KNOWN_COST / 2) for j, name in self._near_area(i))
        for j in self._unknown_ends(i):
            yield j, UNKNOWN, _UNKNOWN_COST + _COST_PER_TOKEN * (j - i)
        if not self._known[i] and self._tokens[i].script in _JAPANESE:
            # Without spaces, only the terms can tell where such a word as 焼き鳥 ends.
            ends = (j for j, key in self._keys_from(i) if j > i + 1 and lexicon.related(key))
            yield from ((j, UNKNOWN, _TERM_COST) for j in ends)

    def _known_from(self, i: int) -> Iterator[tuple[int, Sense]]:
        if sense := self._tokens[i].sense:
            yield i + 1, sense
        for j, key in self._keys_from(i):
            spelt = self._text[self._tokens[i].start : self._tokens[j - 1].end]
            found = lexicon.sense_as_spelt(spelt) or next(iter(lexicon.senses(key)), None)
            # Folding makes katakana hiragana, but grammar is never written in katakana.
            if found and (
                found.role in _CONTENT or self._tokens[i].script != "katakana" or j > i + 2
            ):
                yield j, found

    def _is_stray_or(self, end: int, sense: Sense) -> bool:
        """The particles for "or" also start many a word in hiragana."""
        is_inside = sense.role == "or" and self._continues(end, "hiragana")
        return is_inside and not any(x.role in _CONTENT for _, x in self._known[end])

    def _keys_from(self, i: int) -> Iterator[tuple[int, str]]:
        key = ""
        for j in range(i, len(self._tokens)):
            key += self._tokens[j].key
            if self._tokens[j].sense or len(key) > lexicon.longest_key():
                return
            yield j + 1, key

    def _unknown_ends(self, i: int) -> Iterator[int]:
        """A run of kanji or katakana is unknown only as a whole, or any name would fall apart."""
        tokens, script, end = self._tokens, self._tokens[i].script, i + 1
        if script not in _JAPANESE:
            if not i or tokens[i - 1].script != "elision":  # "L'Osteria" is one word
                yield i + 1 + (script == "elision" and i + 1 < len(tokens))
            return
        while self._continues(end, script):
            end += 1
        if script == "hiragana":
            yield from range(i + 1, min(end, i + lexicon.longest_key()) + 1)
        elif not self._continues(i, script) or tokens[i - 1].script != script:
            is_stem = script == "kanji" and end == i + 1 and self._continues(end, "hiragana")
            yield end + (is_stem and tokens[end].key not in _PARTICLES)

    def _continues(self, i: int, script: str) -> bool:
        tokens = self._tokens
        return (
            0 < i < len(tokens)
            and tokens[i].script == script
            and tokens[i].start == tokens[i - 1].end
        )

    def _near_area(self, i: int) -> Iterator[tuple[int, str]]:
        if i and any(sense.role == "radius" for _, sense in self._known[i - 1]):  # 1 km of home
            yield from (x for k in self._past_fillers(i) - {i} for x in self._area_from(k))
        for j, sense in self._known[i]:
            if sense.role in _NEAR:
                yield from (x for k in self._past_fillers(j) for x in self._area_from(k))
        if self._is_near_last:
            for j, name in self._area_from(i):
                ahead = (x for k in self._past_fillers(j) for x in self._known[k])
                yield from (
                    (end, name) for end, sense in ahead if self._is_postposition(end, sense)
                )

    def _is_postposition(self, end: int, sense: Sense) -> bool:
        return sense.role == "nearby" and self._tokens[end - 1].script in _JAPANESE

    def _past_fillers(self, i: int) -> set[int]:
        found = {i}
        for _ in range(MAX_FILLERS):
            found |= {j for k in found for j, sense in self._known[k] if sense.role == "filler"}
        return found

    def _area_from(self, i: int) -> Iterator[tuple[int, str]]:
        key = ""
        for j in range(i, len(self._tokens)):
            key += self._tokens[j].key
            if name := self._areas().get(key):
                yield j + 1, name
            if not any(x.startswith(key) for x in self._areas()):
                return


def _tokens(text: str) -> Iterator[_Token]:
    at = 0
    for start, end, sense in *quantities(text), (len(text), len(text), None):
        for match in _TOKEN.finditer(text, at, start):
            if match.lastgroup == "comma":
                yield _Token(*match.span(), "comma", "", Sense("comma"))
            elif key := key_of(match[0]):
                yield _Token(*match.span(), match.lastgroup or "", key)
        if sense:
            yield _Token(start, end, "word", key_of(text[start:end]), sense)
        at = end


def _area_keys(names: Collection[str]) -> dict[str, str]:
    """An area's own name comes before another word for home or work."""
    usual = {key: role for role in ("home", "work") for key in lexicon.keys_under("areas", role)}
    return usual | {key_of(name): name for name in names}


def _parts(text: str, phrase: Phrase) -> list[Phrase]:
    """An unknown word that is two known ones, as `Sushirestaurant` and `Freitagabend` are."""
    start, end, _ = phrase
    word = text[start:end]
    if phrase.role != "unknown" or not word.isalpha() or len(word) > lexicon.longest_key():
        return [phrase]
    for cut in range(MIN_PART + 1, 0 if is_japanese(word[0]) else len(word) - MIN_PART + 1):
        first, last = key_of(word[:cut]), key_of(word[cut:])
        for head in lexicon.senses(last)[:1]:
            for sense in (lexicon.senses(first) or lexicon.senses(first.removesuffix("s")))[:1]:
                is_time = (sense.role, head.role) == ("day", "hour")
                if is_time or (sense.role in _CONTENT and head.role == "thing"):
                    return [Phrase(start, start + cut, sense), Phrase(start + cut, end, head)]
    return [phrase]
