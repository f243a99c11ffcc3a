"""Tags from an operator's own table, frame or GeoJSON."""

import io
import json

import pandas as pd
import polars as pl
import pytest

from nextstop.core.errors import InputError
from nextstop.formats import ImportOptions, read_frame, tag_reader
from nextstop.formats.tables import data_frames


def placed(records):
    return [{"name": f"P{i}", "lat": 60 + i / 100, "lon": 24.0} | x for i, x in enumerate(records)]


def as_csv(records):
    return pl.DataFrame(placed(records)).write_csv()


def as_parquet(records):
    pl.DataFrame(placed(records)).write_parquet(file := io.BytesIO())
    return file.getvalue()


def as_geojson(records):
    """With each feature on the line that its row has in CSV."""
    features = (
        {
            "geometry": {"type": "Point", "coordinates": [x.pop("lon"), x.pop("lat")]},
            "properties": x,
        }
        for x in placed(records)
    )
    return '{"features": [\n' + ",\n".join(map(json.dumps, features)) + "]}"


def tags_of(batch):
    return [x.tags for x in batch.place_records()]


any_text = pytest.mark.parametrize("write", [as_csv, as_geojson])


@any_text
@pytest.mark.parametrize(
    ("header", "cells", "key", "value"),
    [
        ("Price level", ["$$", "€€", "2", "2.0", "Moderate", "PRICE_LEVEL_MODERATE"], "price", 2),
        ("Wheelchair accessible", ["yes", "TRUE", "1", "x", "Y"], "wheelchair", ["yes"]),
        ("takeaway", ["no", "FALSE", "0"], "takeaway", ["no"]),
        ("avg_rating", ["4.5", "4,5", "4.5/5", "9/10"], "rating", 4.5),
        ("review_count", ["1200", "1,200", "1200.0"], "ratings", 1200),
        (
            "Cuisines",
            ["Thai;Dim sum", "thai | dim_sum", "Thai, Dim Sum", "['thai', 'dim sum']"],
            "cuisine",
            ["thai", "dim_sum"],
        ),
        ("brand", ['["A, B", "C"]', '{"A, B",C}', "A, B|C"], "brand", ["A, B", "C"]),
        ("categories", ["Bar, Museum", "Bar;Museum"], "categories", ["Bar", "Museum"]),
        ("category", ["Bar | Museum"], "categories", ["Bar", "Museum"]),
    ],
)
def test_values_as_people_write_them(read, write, header, cells, key, value):
    batch = read(write([{header: x} for x in cells]))
    assert tags_of(batch) == [{key: value}] * len(cells)
    assert len(batch.notes) == 1


@any_text
def test_blanks_say_nothing_and_a_comma_may_be_part_of_a_category(read, write):
    rows = [{"category": "Arts, Crafts", "price": x, "rating": x} for x in ("", "-", "N/A", "0")]
    assert tags_of(batch := read(write(rows))) == [{}] * 4
    assert len(batch.notes) == 1


@any_text
def test_columns_for_single_diets_add_up(read, write):
    rows = [
        {"diet": x, "is_vegan": y, "Gluten-free": "TRUE"} for x, y in [("halal", "1"), ("", "0")]
    ]
    found = [sorted(x["diet"]) for x in tags_of(read(write(rows)))]
    assert found == [["gluten_free", "halal", "vegan"], ["gluten_free"]]


def test_typed_columns_give_the_same_everywhere(read):
    rows = [
        {"cuisine": ["thai", "sushi"], "wifi": True, "price": 2, "floors": [1, 2], "seats": 8.0},
        {"cuisine": [], "wifi": False, "price": None, "floors": None, "seats": None},
    ]
    names = ["floors", "seats"]
    frame = pl.DataFrame(placed(rows))
    with_arrays = pd.DataFrame(placed(rows)).assign(cuisine=frame["cuisine"].to_numpy())
    batches = [read(write(rows), tags=names) for write in (as_parquet, as_geojson)]
    for each in frame, pd.DataFrame(placed(rows)), with_arrays:
        batches += read_frame(each, ImportOptions(tags=names), lambda ids: [])
    first = {"cuisine": ["thai", "sushi"], "floors": ["1", "2"], "price": 2, "seats": 8}
    for batch in batches:
        assert tags_of(batch) == [first | {"wifi": ["yes"]}, {"wifi": ["no"]}]
        assert batch.places["tags"].equals(batches[0].places["tags"])


@any_text
def test_one_rating_above_five_makes_the_whole_file_out_of_ten(read, write):
    rows = [{"rating": x} for x in ("4", "3/5", "8.4")]
    batch = read(write(rows))
    assert [x["rating"] for x in tags_of(batch)] == [2, 3, 4.2]
    assert "'rating' was read as out of 10, and is kept out of 5." in batch.notes
    assert tags_of(read(write(rows), box=(59, 23, 60.005, 25))) == [{"rating": 2}]
    assert tags_of(read(write([{"Rating (1-10)": "4"}]))) == [{"rating": 2}]
    assert tags_of(read(write([{"rating": "4"}, {"rating": "45"}]))) == [{"rating": 4}, {}]


def test_each_distinct_cell_is_read_once_and_a_late_row_sets_the_scale(read, monkeypatch):
    monkeypatch.setattr(data_frames, "BLOCK_ROWS", 10)
    asked, tag_value = [], tag_reader.tag_value
    monkeypatch.setattr(tag_reader, "tag_value", lambda *x: asked.append(x) or tag_value(*x))
    rows = [{"cuisine": "thai", "rating": 4}] * 50 + [{"cuisine": "thai", "rating": 9}]
    assert tags_of(read(as_parquet(rows)))[0] == {"cuisine": ["thai"], "rating": 2}
    assert [key for key, _ in asked].count("cuisine") == 1


@any_text
def test_amounts_of_money_are_no_levels(read, write):
    batch = read(write([{"price": x, "wifi": "yes"} for x in ("12.50", "3", "€25")]))
    assert tags_of(batch) == [{"wifi": ["yes"]}] * 3
    assert len(batch.notes) == 2 and "'price' holds amounts" in batch.notes[1]


@any_text
def test_the_report_counts_what_was_unreadable_or_cut(read, write):
    many = ";".join(f"dish{i}" for i in range(30))
    rows = [("yes", "a"), ("ask", many), ("ring first", "b" * 101), ("no", "c")]
    batch = read(write([{"takeaway": x, "cuisine": y} for x, y in rows]))
    assert ["takeaway" in x for x in tags_of(batch)] == [True, False, False, True]
    assert len(tags_of(batch)[1]["cuisine"]) == 20
    assert sorted(batch.notes[1:]) == [
        "Values of 'cuisine' (2, first on line 3) were cut to 20 values of 100 characters.",
        "Values of 'takeaway' (2, first on line 3) were left out, since they are not "
        "yes, no or limited.",
    ]


@pytest.mark.parametrize("write", [as_csv, as_parquet, as_geojson])
def test_other_columns_are_kept_only_when_named(read, refusal, write):
    content = write([{"Loyalty card": "TRUE", "owner_note": "secret", "Score": "4", "zip": "007"}])
    batch = read(content, tags=["loyalty_card", "zip"], columns={"rating": "Score"})
    assert tags_of(batch) == [{"loyalty_card": ["yes"], "rating": 4, "zip": ["007"]}]
    assert "that were not used: 'owner_note'. To keep one" in batch.notes[1]
    assert tags_of(batch := read(content)) == [{}]
    assert "'Loyalty card', 'owner_note', 'Score', 'zip'." in batch.notes[1]
    assert "Did you mean 'Loyalty card'?" in refusal(content, tags=["loyalty_crad"])
    assert "It has 'name'" in refusal(content, tags="xyzzy")


@pytest.mark.parametrize("tags", [["kinds"], [""], [3], 3, [f"t{i}" for i in range(33)]])
def test_unusable_names_are_refused(tags):
    with pytest.raises(InputError, match="tag"):
        ImportOptions(tags=tags)


def test_a_visitors_own_values_never_become_tags(read):
    own = {"time": 1715947200, "rating": 1, "price": 2, "wheelchair": "yes", "cuisine": "thai"}
    log = as_csv([own | {"user": "ann"}, own | {"user": "ben"}])
    assert tags_of(batch := read(log)) == [{}, {}]
    assert "Columns that were not used: 'rating', 'price', 'wheelchair', 'cuisine'." in batch.notes
    batch = read(log, tags=["rating", "price", "cuisine", "user", "partner"])
    assert tags_of(batch) == [{"cuisine": ["thai"]}] * 2
    assert any("no column 'partner'" in x for x in batch.notes)


def test_openstreetmaps_features_keep_its_rules_and_gain_an_apps_own(read):
    osm = {"@id": "node/1", "amenity": "museum", "fee": "5 EUR", "rating": 4, "phone": "1"}
    batch = read(as_geojson([osm]))
    assert {x: tags_of(batch)[0][x] for x in ("fee", "rating")} == {"fee": ["yes"], "rating": 4}
    assert len(batch.notes) == 2 and "not used: 'phone'." in batch.notes[1]
