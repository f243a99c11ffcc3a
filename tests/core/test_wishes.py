"""Requests in plain words, from their text to their wishes."""

import json
import random
from importlib.resources import files

import pytest

from nextstop.core.places.conditions import either_of
from nextstop.core.places.vocabulary import LANGUAGES, listed, own_words
from nextstop.core.places.wishes import NAME_KEY, understand
from tests.support.plain_requests import AREAS, SETS, differences, is_silently_misread, labelled

ADDS_A_WISH = {"churros para merendar"}  # "food or drink", which the label lacks
KNOWN_MISSES = ADDS_A_WISH | {
    "pub with a garden that allows dogs",  # a hotel's garden is no outdoor seating
    "where should we take grandma for lunch, she's in a wheelchair",
    "my phone died where can i buy a charger",
}


@pytest.mark.parametrize("name", SETS)
def test_labelled_requests_are_understood_and_none_is_silently_misread(name):
    meanings = labelled(name)
    assert {x for x, means in meanings.items() if any(differences(x, means))} <= KNOWN_MISSES
    assert {x for x, means in meanings.items() if is_silently_misread(x, means)} <= ADDS_A_WISH


def test_the_scoring_notices_a_wrong_a_lost_and_an_added_wish():
    for means in ["is sushi"], ["is pizza", "open"], []:
        assert is_silently_misread("pizza", means)
    assert not is_silently_misread("zzyx pizza", ["is pizza"])


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("sushi bar", ["sushi"]),
        ("pas de bar à tapas", ["not tapas"]),
        ("not cheap", ["expensive"]),
        ("not tonight", ["named not tonight"]),
        ("smoke-free pub", ["named smoke-free", "pub"]),
        ("The Local", ["named The Local"]),
        ("park hotel", ["named park", "hotel"]),
        ("pizza near the station", ["pizza", "named near the station, which is none of the areas"]),
        ("pub within 500 m of home", ["pub", "within 0.5 km", "near home"]),
        ("pizza 1 km from work", ["pizza", "within 1 km", "near work"]),
        ("pub within half a mile", ["pub", "within 0.804 km"]),
        ("pub at 9", ["pub", "at 21:00"]),
        ("friday night at 1", ["on Saturday at 01:00"]),
        ("friday after midnight", ["on Saturday at 00:30"]),
        ("nothing too touristy", ["not used: nothing too touristy"]),
        ("Cosy Corner", ["named Cosy Corner"]),
        ("a walk in the park", ["not used: walk", "park"]),
        ("un musée d'art", ["art museum"]),
        ("recommanderiez-vous des cocktails", ["cocktail bar"]),
        ("am günstigsten", ["cheap"]),
        ("thé", ["tea"]),
        ("the", []),
    ],
)
def test_wordings_that_are_easily_misread(text, meanings):
    assert [x.meaning for x in understand(text, lambda: AREAS)] == meanings


def _phrases():
    own = own_words()
    entries = [x for table in ("grammar", "days", "hours", "areas") for x in own[table].values()]
    entries += [x.get("words", "") for y in ("things", "qualities") for x in own[y].values()]
    return sorted({phrase for entry in entries for _, phrase in listed(entry)})


def test_any_text_gives_wishes_that_are_valid_filters():
    rng, phrases = random.Random(0), _phrases()
    joints = [
        "not",
        "or",
        "and",
        ",",
        "de",
        "bar",
        "pizza",
        "at 5",
        "2 km",
        "以外",
        "zzyx",
        "'",
        "🍕",
    ]
    for _ in range(500):
        words = [rng.choice(rng.choice([phrases, joints])) for _ in range(rng.randrange(8))]
        for wish in understand(" ".join(words), lambda: AREAS):
            either_of({key: x for key, x in wish.any_of.items() if key != NAME_KEY})


def test_the_built_vocabulary_has_each_language_and_its_licence():
    built = json.loads(files("nextstop.core.places").joinpath("vocabulary.json").read_bytes())
    cinema = next(x for x in built["presets"] if x["id"] == "amenity/cinema")
    assert set(cinema["names"]) == set(LANGUAGES)
    assert "Copyright" in built["licence"]
