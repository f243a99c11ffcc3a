"""Kinds and tags from Overture and Foursquare."""

import io

import polars as pl
import pytest
import shapely


@pytest.fixture(params=["geojson", "parquet"])
def place_of(read, request):
    def place_of(record, **options):
        point = shapely.Point(24.94, 60.17)
        content = {"type": "Feature", "geometry": point.__geo_interface__, "properties": record}
        if request.param == "parquet":
            pl.DataFrame([record | {"geometry": point.wkb}]).write_parquet(file := io.BytesIO())
            content = file.getvalue()
        return read(content, **options).place_records()[0]

    return place_of


def overture(path, *alternates, **more):
    taxonomy = {
        "primary": path.split()[-1],
        "hierarchy": path.split(),
        "alternates": list(alternates),
    }
    return {"id": "a", "names": {"primary": "A"}, "taxonomy": taxonomy, **more}


@pytest.mark.parametrize(
    ("path", "kind", "label"),
    [
        (
            "services_and_business technical_service software_development",
            "work",
            "Software development",
        ),
        ("services_and_business agricultural_service farm", "work", "Farm"),
        ("services_and_business home_service pool_cleaning", "work", "Pool cleaning"),
        ("services_and_business housing_or_property_service apartment", "home", "Apartment"),
        ("food_and_drink restaurant unheard_of", "food", "Unheard of"),
        ("food_and_drink casual_eatery bakery", "cafe", "Bakery"),
        ("health_care medical_service medical_transportation", "health", "Medical service"),
        (
            "sports_and_recreation sport_or_recreation_club curling_club",
            "sport",
            "Sport or recreation club",
        ),
        ("a_new_branch museum", "culture", "Museum"),
    ],
)
def test_the_hierarchy_decides_the_kind(place_of, path, kind, label):
    place = place_of(overture(path))
    assert (place.kind, place.label, place.private) == (kind, label, kind == "home")


def test_overtures_tags(place_of):
    path = "food_and_drink restaurant asian_restaurant sushi_restaurant"
    more = {"confidence": 0.4321, "brand": {"names": {"primary": "Wave"}}, "phones": ["+358 1"]}
    record = overture(path, "bar", "halal_restaurant", "apartment", **more)
    assert place_of(record, tags=["phones"]).tags == {
        "brand": ["Wave"],
        "categories": [
            "sushi_restaurant",
            "asian_restaurant",
            "restaurant",
            "bar",
            "halal_restaurant",
        ],
        "confidence": 0.43,
        "cuisine": ["sushi", "asian"],
        "diet": ["halal"],
        "phones": ["+358 1"],
    }
    assert place_of(overture("health_care dentist", "shopping")).tags == {}
    older = {"names": {"primary": "A"}, "categories": {"primary": "hotel", "alternate": ["bar"]}}
    assert place_of(older).tags == {"categories": ["hotel", "bar"]}


def test_foursquares_tags(place_of):
    labels = [
        "Dining and Drinking > Restaurant > Pizzeria",
        "Dining and Drinking > Restaurant > Xyz",
    ]
    record = {"fsq_place_id": "a", "name": "A", "fsq_category_labels": labels, "tel": "012"}
    assert place_of(record).tags == {
        "categories": ["Pizzeria", "Restaurant > Xyz"],
        "cuisine": ["pizza"],
    }
