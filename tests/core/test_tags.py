"""Tags as people write them, and the places that conditions select."""

import random

import numpy as np
import pytest

from nextstop import InputError, Place
from nextstop.core.places.catalogue import Catalogue, columns_of
from nextstop.core.places.conditions import conditions_of
from nextstop.core.places.selection import Selector
from nextstop.core.places.tag_counts import count_tags
from nextstop.core.places.tags import checked_tags, read_tags


@pytest.mark.parametrize(
    ("key", "spellings", "value"),
    [
        ("price", ["$$", "€€", 2, "2", "2.0", 2.0, "Moderate", "$$-$$$"], 2),
        ("wifi", ["yes", "TRUE", True, "Y", 1, "free", " Ja ", ["yes"]], ["yes"]),
        ("fee", ["no", "FALSE", False, 0, "free"], ["no"]),
        (
            "cuisine",
            ["Sushi;Ice cream", "sushi | ice_cream", ["sushi", "Ice Cream"]],
            ["sushi", "ice_cream"],
        ),
        ("rating", [4.5, "4,5", "9", 9.0, "9/10", "4.5/5"], 4.5),
        ("ratings", [1200, "1,200", "1 200", "1200.0"], 1200),
        ("floor", [3, "3", "3.0"], 3),
        ("postcode", ["00100"], ["00100"]),
        ("brand", ["Salt, Pepper & Co"], ["Salt, Pepper & Co"]),
    ],
)
def test_each_spelling_gives_the_same_value(key, spellings, value):
    for given in spellings:
        assert checked_tags({key: given}) == read_tags({key.title(): given}) == {key: value}


@pytest.mark.parametrize(
    "tags",
    [
        *({"price": x} for x in (5, 2.5, "$12", "$$$$$", -1)),
        *({"rating": x} for x in (11, "good", "4/0", float("inf"))),
        {"wifi": "perhaps"},
        {"wifi": "yes;no"},
        {"confidence": 80},
        {"a": {"b": 1}},
        {"a": [["b"]]},
        {"kinds": "food"},
        {"": "x"},
    ],
)
def test_a_caller_is_told_of_what_a_file_only_loses(tags):
    with pytest.raises(InputError, match=r"tags|kinds"):
        checked_tags(tags)
    assert read_tags(tags) == {}


def test_limits():
    many = {f"a{i:02}": "x" for i in range(60)} | {"wifi": "yes"}
    long = {"a": ["x" * 101, *map(str, range(30))]}
    assert len(read_tags(many)) == 50 and "wifi" in read_tags(many)
    assert list(map(len, [found := read_tags(long)["a"], found[0]])) == [20, 100]
    for tags in many, long:
        with pytest.raises(InputError, match="at most"):
            checked_tags(tags)


def simulated_places(rng, ids):
    choices = {
        "cuisine": [["sushi"], ["thai", "sushi"], ["pizza"]],
        "price": [1, 2, 3],
        "indoor": [["yes"], ["no"]],
        "brand": [["Café X"], ["CAFE X"], ["Y"]],
        "categories": [["museum", "place_of_worship"]],
    }
    return [
        Place(
            str(i), 50 + rng.random(), 8, "UTC", rng.random() < 0.1, rng.random() < 0.1,
            category=rng.choice(["Restaurant", "Park", "Bank", None]),
            tags={x: rng.choice(y) for x, y in choices.items() if rng.random() < 0.5},
        )
        for i in ids
    ]  # fmt: skip


WHERES = [
    ({"cuisine": ["Sushi", "pizza"]}, lambda x: "cuisine" in x.tags),
    (
        {"cuisine": "thai", "price": {"max": "$$"}},
        lambda x: "thai" in x.tags.get("cuisine", "") and x.tags.get("price", 9) <= 2,
    ),
    ({"price": {"min": 2, "not": 3}}, lambda x: x.tags.get("price") == 2),
    ({"brand": {"not": "cafe x"}}, lambda x: x.tags.get("brand", ["Y"]) == ["Y"]),
    ({"indoor": False}, lambda x: x.tags.get("indoor", ["no"] * (x.category == "Park")) == ["no"]),
    ({"kinds": ["worship", "errand"]}, lambda x: "categories" in x.tags or x.category == "Bank"),
    ({"categories": ["Museum", "park"]}, lambda x: "categories" in x.tags or x.category == "Park"),
]


def test_a_selection_is_what_reading_each_place_gives_through_changes_and_a_snapshot():
    rng, catalogue = random.Random(3), Catalogue()
    for step in range(4):
        catalogue.put(columns_of(told := simulated_places(rng, rng.sample(range(400), 150))))
        catalogue = Catalogue.restored(catalogue.state()) if step == 2 else catalogue
        assert [catalogue[catalogue.ids.find(x.id)] for x in told] == told
        places = [catalogue[row] for row in range(len(catalogue))]
        for where, passes in WHERES:
            selection = Selector.of(catalogue).select(conditions_of(where))
            assert selection.passes(np.arange(len(places))).tolist() == list(map(passes, places))
            public = [i for i, x in enumerate(places) if passes(x) and not (x.private or x.closed)]
            assert selection.rows.tolist() == public != [], where


def test_each_count_is_what_its_filter_finds():
    catalogue = Catalogue()
    rows = catalogue.put(columns_of(simulated_places(random.Random(2), range(300))))
    counts = count_tags(catalogue, rows)
    assert {x.key for x in counts} >= {"cuisine", "price", "indoor", "brand", "kinds", "categories"}
    assert sum(x.key == "brand" for x in counts) == 2
    for each in counts:
        selection = Selector.of(catalogue).select(conditions_of({each.key: each.value}))
        assert selection.passes(rows).sum() == each.count


def test_erasing_a_place_leaves_no_tag_that_only_it_had():
    catalogue = Catalogue()
    tags = {"note": ["secret"], "wifi": ["yes"]}, {"wifi": ["yes"]}
    catalogue.put(
        columns_of([Place(str(i), 1, 1, "UTC", True, tags=x) for i, x in enumerate(tags)])
    )
    catalogue.erase(np.array([0]))
    assert b"secret" not in catalogue.tags.state()["names"]["names"]["bytes"].tobytes()
    assert catalogue[1].tags == {"wifi": ["yes"]}
