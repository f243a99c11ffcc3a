"""Saved places, reviews and favourites are read as such, and nothing else is."""

import io
import json
import zipfile

import pytest

from nextstop.formats.saved import entries, favourites, google_maps
from tests.support.saved import (
    LINK,
    MADE,
    MADE_S,
    entry,
    features,
    google_list,
    placemarks,
    waypoints,
)

AT = (60.17, 24.94)
HERON = ("Heron", AT)
STAMP = f"<TimeStamp><when>{MADE}</when></TimeStamp>"
TRACK = f'<trk><trkseg><trkpt lat="1" lon="2"><time>{MADE}</time></trkpt></trkseg></trk>'
LINE = "<Placemark><LineString><coordinates>1,2 3,4</coordinates></LineString></Placemark>"


def older(location, **more):
    properties = {"Google Maps URL": LINK, "Location": location, "Published": MADE, **more}
    return entry("", (0, 0)) | {"properties": properties}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


DEGREES = {"Latitude": "60.17", "Longitude": "24.94"}
OLDER = older({"Business Name": "Heron", "Geo Coordinates": DEGREES})
FILES = {
    "starred": (features(entry(*HERON)), MADE_S, None),
    "older": (features(OLDER), MADE_S, None),
    "older landmark": (features(older(DEGREES, Title="Heron")), MADE_S, None),
    "review": (features(entry(*HERON, 4)), MADE_S, 4),
    "older review": (features(older(DEGREES, Title="Heron", **{"Star Rating": 2})), MADE_S, 2),
    "list": (f"Title,Note,URL\nHeron,,{LINK}!3d60.17!4d24.94\n", 0, None),
    "gpx": (waypoints(HERON), MADE_S, None),
    "kml": (placemarks(HERON), 0, None),
    "kmz": (zipped({"doc.kml": placemarks(HERON)}), 0, None),
    "bookmarks": (
        placemarks(HERON, each=f"<styleUrl>#placemark-red</styleUrl>{STAMP}"),
        MADE_S,
        None,
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_only_what_the_user_said(read, name):
    content, made_s, rating = FILES[name]
    batch = read(content, user="ann")
    assert [x[:-1] for x in batch.saved] == [("ann", "Heron", AT, None, made_s, rating)]
    assert (batch.places.height, batch.visits.height, batch.fixes.height) == (0, 0, 0)
    assert batch.skipped == []


@pytest.mark.parametrize("name", ["starred", "older", "list", "bookmarks"])
def test_with_no_user_they_are_still_no_catalogue(read, name):
    batch = read(FILES[name][0])
    assert ([x.user for x in batch.saved], batch.places.height) == (["me"], 0)


def test_entries_that_name_no_place_are_counted(read):
    def lost(query):
        url = f"http://maps.google.com/?q={query}"
        return entry("", (0, 0)) | {"properties": {"date": MADE, "google_maps_url": url}}

    address = older(DEGREES | {"Address": "1 Elm St, Town"}, Title="1 Elm St")
    rows = lost("Caf%C3%A9+Otter,+Quay+1&ftid=1"), lost("60.1719,24.9414"), address
    batch = read(features(*rows, entry(*HERON, 0), entry("Home", AT), entry("Far", (95, 200))))
    assert [(x.name, x.at) for x in batch.saved] == [("Café Otter", None)]
    assert [(x.reason, x.rows, x.first_line) for x in batch.skipped] == [
        (entries.UNNAMED, 2, 3),
        (google_maps.NO_STARS, 1, 5),
        (entries.PERSONAL, 1, 6),
        ("a coordinate is out of range", 1, 7),
    ]


@pytest.mark.parametrize(
    "header", ["Title,Note,URL,Tags,Comment", "Titel,Notiz,URL,Tags,Kommentar"]
)
def test_a_list_in_any_language(read, header):
    rows = [
        f'"Heron, The",a note,{LINK},,',
        'Gesetzte Markierung,,"https://www.google.com/maps/search/51.3,12.3",,',
        "A recipe,,https://example.org/soup,,",
        f"Otter,,{LINK}/@45.4,9.2,17z,,",
    ]
    batch = read("\n".join(["Places for the summer", "", header, ",,,,", *rows]))
    assert [(x.name, x.at, x.line) for x in batch.saved] == [
        ("Heron, The", None, 5),
        ("Otter", None, 8),
    ]
    assert [x.reason for x in batch.skipped] == [entries.UNNAMED, google_maps.NOT_A_PLACE]


def test_a_catalogue_may_link_to_google_maps(read):
    own = entry(*HERON) | {"properties": {"name": "Heron", "google_maps_url": LINK, "date": MADE}}
    for content in features(own), f"Title,Note,URL,lat,lon\nHeron,,{LINK},60,24\n":
        batch = read(content)
        assert (batch.places["name"].to_list(), batch.saved) == (["Heron"], [])


def test_tracks_and_an_operators_pins_are_no_favourites(read, refusal):
    for content in waypoints(HERON, more=TRACK), placemarks(HERON, each=STAMP):
        batch = read(content, user="ann")
        assert (batch.fixes.height, batch.saved) == (1, [])
    assert "only tracks are read" in refusal(waypoints(HERON))
    assert "a pin or a drawing" in refusal(placemarks(HERON))
    assert "only tracks" in refusal(
        waypoints(HERON, more='<rte><rtept lat="1" lon="2"/></rte>'), user="ann"
    )
    assert "a pin or a drawing" in refusal(
        placemarks(("Start", AT), ("End", AT), more=LINE), user="ann"
    )
    batch = read(placemarks(HERON, HERON, HERON, more=LINE), user="ann")
    assert (len(batch.saved), [x.reason for x in batch.skipped]) == (3, [favourites.DRAWING])


@pytest.mark.parametrize("has_history", [True, False])
def test_a_takeout_gives_all_its_saved_places(tmp_path, batches, has_history):
    fix = {"latitudeE7": 601700000, "longitudeE7": 249400000, "timestamp": MADE}
    files = {
        "Maps (Meine Orte)/Gespeicherte Orte.json": features(entry("A", AT)),
        "Maps (Meine Orte)/Bewertungen.json": features(entry("B", AT, 5)),
        "Maps (Meine Orte)/Nur Pins.json": features(entry("", AT)),
        "Gespeichert/Reise.csv": google_list("C"),
        "Gespeichert/Leer.csv": google_list(),
        "My Maps/Karte.kmz": zipped({"doc.kml": placemarks(("D", AT))}),
        "Drive/favourites.gpx": waypoints(("E", AT)),
        "Drive/shops.csv": f"Title,Note,URL,lat,lon\nShop,,{LINK},60,24\n",
        "Drive/broken.kml": "<kml><",
    }
    files |= {"Verlauf/Records.json": json.dumps({"locations": [fix]})} if has_history else {}
    (path := tmp_path / "a.zip").write_bytes(zipped({f"Takeout/{x}": y for x, y in files.items()}))
    found = batches(path)
    assert sorted(x.name for batch in found for x in batch.saved) == list("ABCDE")
    assert sum(x.fixes.height for x in found) == has_history
    assert not any(x.places.height or x.visits.height for x in found)
    assert list(found[-1].unread_files) == ["Takeout/Maps (Meine Orte)/Nur Pins.json"]


def test_a_stray_feature_among_saved_places_does_not_become_public(read):
    batch = read(features(entry(*HERON), entry(*HERON) | {"properties": {"name": "Mum"}}))
    assert (len(batch.saved), batch.places.height, batch.is_catalogue) == (1, 0, False)
