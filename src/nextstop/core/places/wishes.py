"""From a request in plain words to the wishes in it."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any

from nextstop.core.places import lexicon
from nextstop.core.places.lexicon import Sense, Thing
from nextstop.core.places.phrases import UNKNOWN, Phrase, is_japanese, phrases_in
from nextstop.core.places.tags import KINDS_KEY
from nextstop.core.places.vocabulary import key_of, listed, own_words
from nextstop.core.records.guide import Wish

NAME_KEY = "name"  # in `any_of`, where names are alternatives or are not wanted
NEARBY_KM = 2.0
WEEKDAYS = "mo", "tu", "we", "th", "fr", "sa", "su"
_DAY_NAMES = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
_FOOD_AND_DRINK = {"food", "cafe", "nightlife"}
_JOINING = "filler", "at", "with", "and", "or", "comma"
_TIMES = "day", "hour", "clock"
_LISTED = "thing", "unknown"
_NO_AREA, _NO_OPPOSITE = Sense("unknown", "near"), Sense("unknown", "not")
_IN_A_TOWN, _ASIDE = Sense("unknown", "in"), Sense("aside")
_IN = re.compile(r"(?:^| )(?:in|à|en|sur) $", re.IGNORECASE)
_INSIDE_A_NAME = "", "-", "of", "of the", "de", "du", "des", "de la", "del"
NOT_USED = "not used"
EARLIEST_HOUR = 7  # "at 5" is in the afternoon
END_OF_NIGHT_HOUR = 5


@dataclass(eq=False)
class _Item:
    """A stretch of the request that becomes one wish."""

    start: int
    end: int
    sense: Sense
    before: set[str]  # the roles of the joining words since the last item
    things: list[Thing] = field(default_factory=list)  # with `names`, one of which is enough
    names: list[str] = field(default_factory=list)
    qualities: list[str] = field(default_factory=list)
    is_negated: bool = False
    is_optional: bool = False
    landmark: str | None = None

    @property
    def role(self) -> str:
        return self.sense.role

    def take_in(self, other: "_Item") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)


def understand(text: str, areas: Callable[[], Collection[str]] = tuple) -> list[Wish]:
    """Every word that matters is in one wish. `areas` gives the names of the user's areas."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    phrases = phrases_in(text, areas)
    if _is_a_title(text, phrases):
        return [Wish(text, f"named {text}", name=text)]
    return _Reading(text, phrases).wishes()


def unused(words: str, why: str) -> Wish:
    return Wish(words, f"{NOT_USED}: {words}", note=why)


def _is_a_title(text: str, phrases: Sequence[Phrase]) -> bool:
    """Such as "The Local" or "Best Buy". In German, "Suche Restaurant" is an ordinary request."""
    if len(phrases) < 2 or not (text.istitle() and text.isascii()):
        return False
    fillers = {text[x.start : x.end].lower() for x in phrases if x.role == "filler"}
    german = {x for language, x in listed(own_words()["grammar"]["filler"]) if language == "de"}
    return bool(fillers - german) and all(x.role != "area" for x in phrases)


class _Reading:
    def __init__(self, text: str, phrases: Sequence[Phrase]) -> None:
        self._text, self._items = text, list[_Item]()
        self._is_sentence = any(x.role in ("filler", "with") for x in phrases)
        before: set[str] = set()
        for phrase in phrases:
            words = text[phrase.start : phrase.end].lower()
            last = {x.kind for item in self._items[-1:] for x in item.things}
            if words == "to go" and (before or not last & _FOOD_AND_DRINK):
                before.add("filler")  # only after a dish is it "to take away"
            elif words == "noch" and "weder" in text.lower():
                before.add("or")  # elsewhere it is "still"
            elif phrase.role in _JOINING:
                before.add(phrase.role)
            else:
                self._items.append(self._item(phrase, before))
                before = set()

    def wishes(self) -> list[Wish]:
        for step in (
            self._settle_asides,
            self._join_compounds,
            self._place_near,
            self._place_in,
            self._look_up_terms,
            self._negate,
            self._join_alternatives,
            self._settle_outdoors,
            self._settle_rivals,
            self._join_names,
            self._loosen_names,
        ):
            step()
        times = self._times()
        found = [(x.start, self._wish(x)) for x in self._items if x not in times]
        if times:
            found.append((times[0].start, self._time_wish(times)))
        return [wish for _, wish in sorted(found, key=lambda x: x[0])]

    def _item(self, phrase: Phrase, before: set[str]) -> _Item:
        item = _Item(*phrase, before)
        if item.role == "thing":
            item.things = [lexicon.thing(item.sense)]
            # A map may have only "place of worship", and the name then tells which is a church.
            item.names = [self._words(item)] * bool(item.things[0].parent)
        elif item.role == "quality":
            item.qualities = [item.sense.value]
        elif item.role == "unknown":
            item.names = [self._words(item)]
        return item

    def _words(self, item: _Item) -> str:
        return self._text[item.start : item.end].strip(".")

    def _as_name(self, item: _Item, *others: _Item, sense: Sense = UNKNOWN) -> None:
        for other in others:
            self._absorb(item, other)
        item.sense, item.names, item.things, item.qualities = sense, [self._words(item)], [], []

    def _pairs(self) -> list[tuple[_Item, _Item]]:
        """From the last, so that the second of each may be joined to the first."""
        return list(pairwise(self._items))[::-1]

    def _absorb(self, item: _Item, other: _Item) -> None:
        item.take_in(other)
        self._items.remove(other)

    def _settle_asides(self) -> None:
        """Such a word may be part of a name, as in "Cosy Corner"."""
        for item in [x for x in self._items if x.role == "aside"]:
            words, after = self._words(item), self._text[item.end :].split()[:1]
            if words == self._text or (words.istitle() and after and after[0].istitle()):
                self._as_name(item)
                item.is_optional = True

    def _join_compounds(self) -> None:
        for first, second in self._pairs():
            is_head_first = self._text[first.end : second.start] in (" de ", " à ")
            if {first.role, second.role} == {"open", "now"}:
                first.sense = Sense("open", "today")
                self._absorb(first, second)
            elif not second.before and self._is_head_of(second, first):
                self._absorb(first, second)  # "sushi bar"
            elif is_head_first and self._is_head_of(first, second):
                second.before = first.before
                self._absorb(second, first)  # "bar de tapas"
            elif (first.qualities or first.role == "aside") and first.sense == second.sense:
                self._absorb(first, second)  # "accessible en fauteuil roulant"
            elif self._are_one_name(first, second):
                self._as_name(first, second)

    def _is_head_of(self, head: _Item, item: _Item) -> bool:
        is_dish_or_game = any(x.key in ("cuisine", "sport") for x in item.things)
        return is_dish_or_game and key_of(self._words(head)) in lexicon.keys_under("other", "heads")

    def _are_one_name(self, first: _Item, second: _Item) -> bool:
        one, other = self._words(first), self._words(second)
        between, roles = self._text[first.end : second.start], {first.role, second.role}
        if second.before:  # "Pret A Manger"
            is_title = all(x.istitle() for x in (one, between, other))
            is_listed = "unknown" in roles and roles <= set(_LISTED)
            return is_title and is_listed and second.before == {"filler"}
        if other.lower() == "free" and _is_about_places(first):  # a lack, as in "smoke-free"
            return between == "-" or not first.things
        if second.role == "unknown" and first.things:  # "Burger King"
            return one.istitle() and other.istitle() and " " not in one
        if first.role == "unknown" and second.sense.value == "shopping":  # "record store"
            return bool(lexicon.related(key_of(one + other)))
        # 辛くない says "not spicy", which no name can stand for.
        return roles == {"unknown"} or (roles == {"unknown", "not_after"} and one.endswith("く"))

    def _place_near(self) -> None:
        """No station is wanted by "near the station". The engine may know the landmark."""
        for first, second in self._pairs():
            is_japanese_order = is_japanese(self._text[second.start]) and second.role == "nearby"
            if is_japanese_order and self._text[first.end : second.start] in ("", "の"):
                landmark, is_alone = first, second is self._items[-1]
            elif first.role == "near" and second.before <= {"filler"}:
                landmark, is_alone = second, not any(x.things for x in self._items if x != second)
            else:
                continue
            if landmark.role == "unknown" or (landmark.things and not is_alone):
                rest = [] if landmark is first or is_alone else self._rest_of_name(second)
                name = self._text[landmark.start : (rest or [landmark])[-1].end].strip(".")
                first.landmark = name if rest or not landmark.things else None
                self._as_name(first, second, *rest, sense=_NO_AREA)

    def _rest_of_name(self, item: _Item) -> list[_Item]:
        """As "park" is in "pizza near central park"."""
        at = self._items.index(item)
        if not any(x.things for x in self._items[:at]):
            return []

        def goes_on(pair: tuple[_Item, _Item]) -> bool:
            between = self._text[pair[0].end : pair[1].start].strip()
            return pair[1].role in _LISTED and between in _INSIDE_A_NAME

        return [x for _, x in takewhile(goes_on, pairwise(self._items[at:]))]

    def _place_in(self) -> None:
        for item in self._items:
            if item.sense == UNKNOWN and _IN.search(self._text, 0, item.start):
                item.sense, item.landmark = _IN_A_TOWN, item.names[0]

    def _look_up_terms(self) -> None:
        """Terms are only associated with a thing, so they give way to one that was named."""
        named = [x for x in self._items if x.things and x.things[0].key != KINDS_KEY]
        is_listed = {x for pair in self._pairs() if pair[1].before & {"or", "and"} for x in pair}
        for item in self._items:
            key = key_of(item.names[0]) if item.sense == UNKNOWN else ""
            if (
                key
                and key not in lexicon.keys_under("areas", "home")
                and (found := lexicon.related(key))
            ):
                is_dish = all(x.key == "cuisine" for x in found) and all(
                    x.things[0].value == "restaurant" for x in named
                )
                if not named or is_dish or item in is_listed:
                    item.sense, item.things = Sense("thing"), found

    def _negate(self) -> None:
        for word in [x for x in self._items if x.role in ("not", "not_after")]:
            if word not in self._items:
                continue
            scope = self._scope_of(word)
            if scope and scope[0].role == "aside":
                self._absorb(scope[0], word)
                continue
            if not scope or not self._can_negate(scope):
                self._as_name(word, *scope[:1], sense=_NO_OPPOSITE)  # such as "not tonight"
                continue
            for item in scope:
                item.is_negated = True
            self._absorb(scope[0], word)

    def _can_negate(self, scope: Sequence[_Item]) -> bool:
        first, ahead = scope[0], self._items[self._items.index(scope[-1]) + 1 :]
        if first.role == "unknown" and ahead and ahead[0].before <= {"filler"}:
            # In "not keen on sushi" the "not" may reach past the unknown word.
            return first.sense == UNKNOWN and ahead[0].role not in ("thing", "quality", "radius")
        if {x.kind for x in first.things} == {"shopping"}:  # "pizza without cheese"
            return all(x.kind not in _FOOD_AND_DRINK for y in self._items for x in y.things)
        return _is_about_places(first)

    def _scope_of(self, word: _Item) -> list[_Item]:
        """The item next to the word, and those that are listed with it."""
        at, is_ahead = self._items.index(word), word.role == "not"
        rest = self._items[at + 1 :] if is_ahead else self._items[:at][::-1]
        if not rest or "comma" in (rest[0] if is_ahead else word).before:
            return []
        has_object = len(rest) > 1 and rest[1].role in _LISTED and rest[1].before <= {"filler"}
        if is_ahead and has_object and any(x.key == KINDS_KEY for x in rest[0].things):
            rest = rest[1:]  # "I don't eat fish"
        scope, after_commas = rest[:1], list[_Item]()
        for last, item in pairwise(rest):
            joint = (item if is_ahead else last).before
            is_alike = _is_about_places(item) and bool(item.qualities) == bool(last.qualities)
            if not is_alike or not joint & {"or", "and", "comma"}:
                break
            if "or" in joint or ("and" in joint and not item.qualities):
                scope, after_commas = [*scope, *after_commas, item], []
            else:
                after_commas.append(item)
        return scope

    def _join_alternatives(self) -> None:
        for first, second in self._pairs():
            if _are_alternatives(first, second):
                first.things += second.things
                first.names += second.names
                first.qualities += second.qualities
                first.sense = Sense("either")
                self._absorb(first, second)

    def _settle_outdoors(self) -> None:
        """Alone it is a kind of place, and otherwise it says where one sits or swims."""
        for item in self._wanted():
            others = {x.things[0].kind for x in self._wanted() if x is not item}
            if [x.tags for x in item.things] == [{KINDS_KEY: ["outdoors"]}] and others - {
                "outdoors"
            }:
                item.qualities = ["outdoor seating" if others <= _FOOD_AND_DRINK else "in the open"]
                item.things = []

    def _settle_rivals(self) -> None:
        """No place is both a park and a hotel, so one of the two can only be in its name."""
        kept: list[_Item] = []
        for item in self._wanted():
            rival = next((x for x in kept if not _go_together(x.things, item.things)), None)
            kept.append(item)
            if rival is None:
                continue
            broad = [x for x in (rival, item) if x.things[0].key == KINDS_KEY]
            if {rival.things[0].value, item.things[0].value} == {"park", "walk"}:
                loser = rival if rival.things[0].value == "walk" else item
                loser.sense, loser.things = _ASIDE, []  # "a walk in the park"
            elif broad and {x.kind for x in rival.things + item.things} <= _FOOD_AND_DRINK:
                loser = broad[0]  # "pub lunch", "drink coffee"
                wider = {KINDS_KEY: sorted(_FOOD_AND_DRINK)}
                loser.things[0] = loser.things[0]._replace(label="food or drink", tags=wider)
            else:
                is_head_last = not item.before or is_japanese(self._text[item.start])
                self._as_name(loser := rival if is_head_last else item)
            kept.remove(loser)

    def _wanted(self) -> list[_Item]:
        return [x for x in self._items if x.things and not x.is_negated]

    def _join_names(self) -> None:
        for first, second in self._pairs():
            if first.sense == second.sense == UNKNOWN and not (
                first.is_negated or second.is_negated
            ):
                first.names = [f"{first.names[0]} {second.names[0]}"]
                self._absorb(first, second)

    def _loosen_names(self) -> None:
        """A sentence has many words that are no names, and no list can hold them all."""
        for item in self._items if self._is_sentence and self._wanted() else ():
            words = self._words(item)
            is_name = words[item.start == 0 :] != words[item.start == 0 :].lower()
            if item.sense in (UNKNOWN, _IN_A_TOWN) and not (is_name or words.endswith("free")):
                item.is_optional = True

    def _times(self) -> list[_Item]:
        """A list is for one moment, so a second day or time cannot be met."""
        found: dict[str, _Item] = {}
        for item in [x for x in self._items if x.role in _TIMES]:
            if found.setdefault(item.role, item) is not item:
                self._as_name(item)
        return list(found.values())

    def _time_wish(self, items: Sequence[_Item]) -> Wish:
        said = {x.role: x.sense for x in items}
        day, _, clock = said["hour"].value.rpartition(" ") if "hour" in said else ("", "", "")
        day = said["day"].value if "day" in said else day
        things = [x for item in self._wanted() for x in item.things]
        usual = clock or next((x.hour for x in things if x.hour), "")
        is_night = "" < clock < f"{END_OF_NIGHT_HOUR:02}"
        if stated := said.get("clock"):
            hour = int(stated.value[:2])
            is_late = usual >= "12:00" if usual else any(x.kind == "nightlife" for x in things)
            is_night = is_late and hour < END_OF_NIGHT_HOUR and not "12:00" <= usual < "18:00"
            if not stated.key and hour < 12 and not is_night:
                is_noon = "12:00" <= usual < "15:00" and hour >= 10
                hour += 12 * ((is_late and not is_noon) or (not usual and hour < EARLIEST_HOUR))
            usual = f"{hour:02}{stated.value[2:]}"
        if is_night and clock and day != "tomorrow":
            # Friday night at 1 is on Saturday.
            day = WEEKDAYS[(WEEKDAYS.index(day) + 1) % 7] if day in WEEKDAYS else ""
        on = f"on {_DAY_NAMES[WEEKDAYS.index(day)]}" if day in WEEKDAYS else day
        meaning = f"{on} at {usual}".strip() if usual else on
        return Wish(
            " ".join(map(self._words, items)), meaning, day=day or None, clock=usual or None
        )

    def _wish(self, item: _Item) -> Wish:
        words, (role, value, *_) = self._words(item), item.sense
        if role == "area":
            return Wish(words, f"near {value}", near=value)
        if role in ("near", "nearby", "radius"):
            km = float(value or NEARBY_KM)
            return Wish(words, f"within {km:g} km", radius_km=km)
        if role == "open":
            return Wish(words, "open now" if value else "open", open_only=True, day=value or None)
        if role == "now":
            return Wish(words, "now", day="today")
        if role == "best":
            return Wish(words, "the best first")
        if role == "aside":
            return unused(words, "No tag stands for this.")
        if role == "unknown" and not item.is_negated:
            why = ", which is none of the areas" if item.sense == _NO_AREA else ""
            name, near = item.names[0], item.landmark
            return Wish(
                words, f"named {name}{why}", name=name, near=near, optional=item.is_optional
            )
        return _tag_wish(words, item)


def _is_about_places(item: _Item) -> bool:
    return item.role in ("thing", "quality", "either") or item.sense == UNKNOWN


def _are_alternatives(first: _Item, second: _Item) -> bool:
    if any(x.is_negated or not _is_about_places(x) for x in (first, second)):
        return False
    if "or" in second.before or ("comma" in second.before and second.role == "either"):
        return (
            "or" in second.before or bool(first.names and second.names) or _are_sorts(first, second)
        )
    # "Museums and parks" asks for both sorts, but "vegan and halal" for both at once.
    return bool(second.before & {"and", "comma"}) and _are_sorts(first, second)


def _are_sorts(first: _Item, second: _Item) -> bool:
    if not (first.things and second.things):
        return False
    keys = [x.things[0].key for x in (first, second)]
    return "diet" not in keys and ("and" in second.before or keys.count(KINDS_KEY) != 1)


def _go_together(some: Sequence[Thing], others: Sequence[Thing]) -> bool:
    return any(_fits(x, y) or _fits(y, x) for x in some for y in others)


def _fits(one: Thing, other: Thing) -> bool:
    if one.key == "diet":
        return True
    if one.key == "cuisine" and other.key != KINDS_KEY:
        return other.kind in _FOOD_AND_DRINK
    if one.key == "sport" and other.key != KINDS_KEY:
        return other.kind in ("sport", "outdoors")
    return one.key == KINDS_KEY and one.kind == other.kind


def _tag_wish(words: str, item: _Item) -> Wish:
    known, qualities, is_negated = own_words()["qualities"], item.qualities, item.is_negated
    if is_negated and qualities and (opposite := known[qualities[0]].get("opposite")):
        qualities, is_negated = [opposite], False
    any_of: dict[str, Any] = {}
    in_english = [x.label for x in item.things if x.parent]  # as a famous place's other name is
    names = [*item.names, *in_english]
    for tags in *(x.tags for x in item.things), {NAME_KEY: names} if names else {}:
        for key, values in tags.items():
            any_of[key] = list(dict.fromkeys([*any_of.get(key, ()), *values]))
    for key, asked in (x for name in qualities for x in known[name]["where"].items()):
        if isinstance(asked, str):
            any_of[key] = [*any_of.get(key, ()), asked]
        elif is_negated:  # of a least rating or fame
            any_of[key] = {"max": asked["min"]}
        else:  # "cheap or expensive" is any known price
            any_of[key] = {"min": 0} if any_of.get(key, asked) != asked else dict(asked)
    if is_negated:
        any_of = {key: {"not": x} if isinstance(x, list) else x for key, x in any_of.items()}
    shown = [] if len(in_english) == len(item.names) == len(item.things) else item.names
    meanings = [*(x.label for x in item.things), *qualities, *(f"named {x}" for x in shown)]
    meaning = (" nor " if is_negated else " or ").join(dict.fromkeys(meanings))
    return Wish(words, "not " * is_negated + meaning, any_of)
