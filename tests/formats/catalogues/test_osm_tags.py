import pytest

from nextstop.formats.catalogues.osm import osm_place

NAMES = {f"name:{code}": "x" for code in ("de", "en", "fr", "ja", "ru", "sv", "zh-Hans")}
NOTED = {"wikidata": "Q1", "wikipedia": "en:X", **NAMES}


def place(text, outline=None, **more):
    tags = dict(pair.split("=") for pair in text.split())
    return osm_place("node/1", {"name": "X"} | tags | more, (60.0, 25.0), outline)


def fame(text, outline=None, **more):
    return (place(text, outline, **more).tags or {}).get("fame", 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cuisine=Sushi;ramen", {"cuisine": ["sushi", "ramen"]}),
        ("diet:vegan=only diet:halal=no diet:kosher=limited", {"diet": ["vegan", "vegetarian"]}),
        ("cuisine=vegetarian", {"cuisine": ["vegetarian"], "diet": ["vegetarian"]}),
        ("sport=darts brand=Tapworth", {"sport": ["darts"], "brand": ["Tapworth"]}),
        ("wheelchair=designated", {"wheelchair": ["yes"]}),
        ("wheelchair=limited", {"wheelchair": ["limited"]}),
        ("wheelchair=ask toilets:wheelchair=yes", None),
        ("outdoor_seating=garden;street", {"outdoor_seating": ["yes"]}),
        ("outdoor_seating=only", {"outdoor_seating": ["yes"], "indoor": ["no"]}),
        ("outdoor_seating=no takeaway=only", {"outdoor_seating": ["no"], "takeaway": ["yes"]}),
        ("internet_access=terminal;wlan", {"wifi": ["yes"]}),
        ("internet_access=terminal", {"wifi": ["no"]}),
        ("dog=leashed", {"dogs": ["yes"]}),
        ("dog=outside", {"dogs": ["limited"]}),
        ("kids_area=designated", {"kids": ["yes"]}),
        ("highchair=2", {"kids": ["yes"]}),
        ("highchair=0 kids_area=no", None),
        ("min_age=18 highchair=yes", {"kids": ["no"]}),
        ("fee=donation", {"fee": ["no"]}),
        ("charge=5EUR", {"fee": ["yes"]}),
        ("indoor=room", {"indoor": ["yes"]}),
        ("phone=123 rating=5", None),
    ],
)
def test_the_standard_tags_are_read_from_the_maps_own_words(text, expected):
    assert place(f"amenity=cafe {text}").tags == expected


@pytest.mark.parametrize(
    ("text", "categories"),
    [
        ("amenity=place_of_worship tourism=attraction", "place_of_worship attraction"),
        ("amenity=townhall tourism=museum", "townhall museum"),
        ("amenity=nightclub;restaurant", "nightclub restaurant"),
        ("amenity=cafe shop=art", "cafe art_shop"),
        ("amenity=cafe;place_of_worship", "place_of_worship cafe"),
        ("leisure=sauna healthcare=physiotherapist", "physiotherapist sauna"),
        ("amenity=place_of_worship building=cathedral", "place_of_worship cathedral landmark"),
        ("amenity=place_of_worship heritage=2 wikidata=Q1", "place_of_worship landmark"),
        ("amenity=place_of_worship wikidata=Q1", "place_of_worship"),
        ("amenity=place_of_worship religion=hindu;buddhist", "place_of_worship temple"),
        ("amenity=school religion=christian", "school"),
        ("tourism=attraction historic=castle", "attraction castle"),
        ("amenity=school historic=manor", "school"),
        ("amenity=cafe building=apartments", "cafe"),
        ("historic=house wikidata=Q1", "historic_house"),
    ],
)
def test_an_object_can_be_several_things_and_a_church_or_clinic_is_mainly_that(text, categories):
    found, expected = place(text), categories.split()
    assert (found.details["category"], found.private) == (expected[0], False)
    assert (found.tags or {}).get("categories") == (expected if expected[1:] else None)


def test_kind_and_size_count_towards_fame():
    ranked = [
        "tourism=museum",
        "amenity=theatre",
        "amenity=bar",
        "tourism=artwork",
        "amenity=prison",
    ]
    scores = [fame(text, **NOTED) for text in ranked]
    assert scores == sorted(set(scores), reverse=True)
    assert scores[0] < 9
    assert scores[-2] < fame("tourism=museum wikidata=Q1")
    park = "POLYGON ((25 60,25.01 60,25.01 60.01,25 60.01,25 60))"
    assert fame("leisure=park", park, **NOTED) > fame("leisure=park", **NOTED) + 1


def test_a_chains_articles_and_names_are_no_fame_but_a_flagships_own_are():
    assert not fame("amenity=cafe brand:wikidata=Q1", **NOTED)
    assert not fame("amenity=cafe brand=Chain", **NOTED)
    assert not fame("amenity=cafe", **NAMES)
    assert not fame("tourism=artwork wikidata=Q1 subject:wikidata=Q1")
    assert fame("shop=department_store brand:wikidata=Q2", **NOTED) > 2


@pytest.mark.parametrize(
    ("text", "is_closed"),
    [
        ("access=private", True),
        ("access=no", True),
        ("access=members;private", True),
        ("access=no foot=yes", False),
        ("access=customers", False),
        ("access=permissive", False),
        ("construction=yes", True),
        ("proposed=yes", True),
        ("building=construction", True),
        ("landuse=construction", True),
        ("construction:leisure=park", True),
        ("construction:leisure=pitch", False),
        ("construction=minor", False),
    ],
)
def test_what_is_private_or_unbuilt_is_closed_to_the_public(text, is_closed):
    found = place(f"leisure=park {text}")
    assert (found.closed, found.private) == (is_closed, False)
