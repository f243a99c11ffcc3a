import json
from datetime import UTC, datetime

import pytest

import nextstop
from nextstop.core.errors import InputError
from nextstop.core.frames import schema_of
from nextstop.core.places.kind_rules import rule_files
from nextstop.core.places.kinds import DESTINATIONS, KINDS, is_residential, kind_of, label_of


@pytest.mark.parametrize(
    "category",
    [
        "Home (private)",
        "Residential Building (Apartment / Condo)",
        "Housing Development",
        "College Residence Hall",
        "Community and Government > Residential Building > Apartment or Condo",
        "Home / Work / Other:Home",
        "Homes, Work, Others:Homes",
        "College & Education:Dorm",
        "Apartment",
        "Apartment / Condo",
        "Duplex",
        "Friend's House",
        "TYPE_HOME",
        "INFERRED_HOME",
        "apartment_complex",
        "building=apartments",
        "building=semidetached_house",
        "landuse=residential",
        "dormitory",
        "  HOME ",
    ],
)
def test_homes_are_residential(category):
    assert is_residential(category)


@pytest.mark.parametrize(
    "category",
    [
        None,
        "",
        "Funeral Home",
        "Furniture / Home Store",
        "Steakhouse",
        "Ramen /  Noodle House",
        "Home / Work / Other",
        "Home / Work / Other:Corporate / Office",
        "Homes, Work, Others:Corporate / Office",
        "Shops:Furniture / Home",
        "home_goods_store",
        "Home & Garden",
        "Opera House",
        "guest_house",
        "shop=houseware",
        "highway=residential",
        "咖啡馆",
    ],
)
def test_other_places_are_not(category):
    assert not is_residential(category)


EXAMPLES = [
    ("fast_food", "food", "Fast food"),
    ("amenity=fast_food", "food", "Fast food"),
    ("Food:Mongolian", "food", "Mongolian"),
    ("Dining and Drinking > Restaurant > Pizzeria", "food", "Pizzeria"),
    ("Coffee Shop", "cafe", "Coffee Shop"),
    ("Food:Bakeries", "cafe", "Bakeries"),
    ("cafe;bar", "cafe", "Café"),
    ("Caf\ufffd", "cafe", "Café"),
    ("shop=bakery", "cafe", "Bakery"),
    ("Hotel Bar", "nightlife", "Hotel Bar"),
    ("Beer Garden", "nightlife", "Beer Garden"),
    ("art_museum", "culture", "Art museum"),
    ("Parks & Outdoors:Dog Run", "outdoors", "Dog Run"),
    ("Home / Work / Other:Gym / Fitness", "sport", "Gym / Fitness"),
    ("shop=art", "shopping", "Art"),
    ("shop=yes", "shopping", "Shop"),
    ("Furniture / Home Store", "shopping", "Furniture / Home Store"),
    ("Gas Station", "errand", "Gas Station"),
    ("atm", "errand", "ATM"),
    ("Doctor's Office", "health", "Doctor's Office"),
    ("highway=residential", "transport", "Residential"),
    ("Office", "work", "Office"),
    ("College Academic Building", "education", "College Academic Building"),
    ("place_of_worship", "worship", "Place of worship"),
    ("Bed & Breakfast", "lodging", "Bed & Breakfast"),
    ("Home (private)", "home", "Home"),
    ("TYPE_HOME", "home", "Home"),
    ("Neighborhood", "other", "Neighborhood"),
    ("咖啡馆", "other", "咖啡馆"),
    (":;", "other", ":"),
    ("<b>Bold</b>", "other", "<b>Bold</b>"),
    ("Open from 9:00", "other", "Open from 9:00"),
    (" ", None, None),
    (None, None, None),
]


@pytest.mark.parametrize(("category", "kind", "label"), EXAMPLES)
def test_a_category_has_a_kind_and_a_label(category, kind, label):
    assert (kind_of(category), label_of(category)) == (kind, label)


def test_the_vocabulary_gives_kinds_in_its_languages():
    expected = {
        "cafe": ["Bäckerei", "Boulangerie", "喫茶店"],
        "culture": ["Musée", "museos", "美術館", "Freizeit > Kino"],
        "food": ["ラーメン屋", "Imbiss"],
        "health": ["Apotheke", "Dentiste", "薬局"],
        "home": ["Wohnung", "自宅", "Maison", "mi casa", "Wohnhaus > Kino"],
        "outdoors": ["Spielplätze", "公園"],
        # A kind makes a log's place public, so a doubtful word or a part of a label gives none.
        "other": ["Garten", "Küche", "Omas Bäckerei", "Kinder"],
    }
    labels = {label: kind for kind, some in expected.items() for label in some}
    assert {label: kind_of(label) for label in labels} == labels


def test_the_kinds_keep_the_order_that_models_number_them_by():
    assert tuple(dict.fromkeys(kind for _, kind, _ in EXAMPLES if kind)) == KINDS
    assert KINDS[:7] == DESTINATIONS


def test_records_frames_and_exports_show_them(tmp_path):
    feature = {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [17.8, 43.3]},
        "properties": {  # as Overture writes it
            "id": "grill",
            "type": "place",
            "names": {"primary": "Grill 7"},
            "categories": {"primary": "fast_food", "alternate": ["hotel"]},
        },
    }
    file = tmp_path / "places.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    with nextstop.open(tmp_path / "home") as engine:
        engine.import_file(file)
        engine.add_visit("ada", "grill", datetime(2024, 5, 1, 12, tzinfo=UTC))
        (suggested,), (visit,) = engine.recommend("ada"), engine.visits("ada")
        exported = json.loads(b"".join(engine.export("ada")))
    for x in suggested, visit:
        assert (x.name, x.category, x.kind, x.label) == (
            "Grill 7",
            "fast_food",
            "food",
            "Fast food",
        )
    assert {"kind", "label"} < set(schema_of(type(visit)))
    told = exported["features"][0]["properties"]
    assert (told["kind"], told["place_kind"], told["label"]) == ("visit", "food", "Fast food")


@pytest.fixture
def own_rules(tmp_path, monkeypatch):
    def forget():
        for cached in rule_files, kind_of, label_of:
            cached.cache_clear()

    monkeypatch.setenv("NEXTSTOP_KINDS", str(tmp_path / "kinds.toml"))
    forget()
    yield tmp_path / "kinds.toml"
    forget()


def test_an_operators_rules_come_first(own_rules):
    own_rules.write_text(
        """
        [categories]
        "Späti" = { kind = "errand", label = "Late shop" }
        Loft = { kind = "nightlife" }
        [kinds.cafe]
        words = "Bäckerei 咖啡馆 diner"
        [kinds.home]
        whole = "wohnung 住宅"
        """,
        encoding="utf-8-sig",
    )
    assert (kind_of("SPÄTI"), label_of("späti")) == ("errand", "Late shop")
    assert [kind_of(x) for x in ("Alte Bäckerei", "咖啡馆", "Diner")] == ["cafe"] * 3
    assert [kind_of(x) for x in ("Wohnung", "住宅", "Apartment")] == ["home"] * 3
    assert [kind_of(x) for x in ("Loft", "Pub")] == ["nightlife"] * 2


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "cannot be read"),
        (b"# caf\xe9", "UTF-8"),
        (b"\n[categories", "line 2|end of document"),
        (b'[categories]\nx = { kind = "fod" }', r"categories\.x\.kind"),
        (b'[categories]\nx = { name = "y" }', r"categories\.x\.name"),
        (b'[kinds.food]\nword = "x"', r"kinds\.food\.word"),
        (b'[kinds.food]\nwords = "x("', "not valid"),
        (b'[kinds.home]\nwords = "haus"', "only `whole`"),
    ],
)
def test_faulty_rules_are_refused_on_opening(own_rules, tmp_path, content, problem):
    if content:
        own_rules.write_bytes(content)
    with pytest.raises(InputError, match=rf"kinds\.toml.*({problem})"):
        nextstop.open(tmp_path / "home")
