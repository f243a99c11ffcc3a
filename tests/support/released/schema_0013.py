"""An invented town as commit 07bec09 stored it, and what that commit answered about it."""

import gzip
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import nextstop
from nextstop.core.records.ingest import Box
from tests.support.api import Api, items, ok
from tests.support.friends import befriend
from tests.support.lives import (
    CAFE,
    CLINIC,
    HOME,
    MINUTE,
    OFFICE,
    around,
    commuter,
    moved,
    when,
    write_csv,
    write_google,
)
from tests.support.overpass import node, overpass

FOLDER, BACKUP, EXPORT, ANSWERS = (
    Path(__file__).with_name(f"schema-0013.{x}")
    for x in ("tar.xz", "backup", "geojson.gz", "answers.json.gz")
)
USERS = "ann", "bob", "cat", "dan", "eve"
ANNEX = moved(OFFICE, 0, 150)
CHECK_IN = "ann", "heron", when(20, 12)  # sent with the client id "phone-1"


def spot(row, column):
    """A grid 600 m apart, away from everyone's home."""
    return moved(HOME, -1800 + 600 * column, 2000 + 600 * row)


GYM, POND = spot(0, 0), spot(0, 1)  # ann's stops that no source names
CATALOGUE = {
    "heron": ("Heron", "cafe", CAFE),
    "annex": ("Annex", "office", ANNEX),
    "library": ("Library", "library", moved(POND, 120)),
    "bistro": ("Bistro Sol", "restaurant", spot(1, 0)),
    "dive": ("The Dive", "bar", spot(1, 1)),
    "gallery": ("Gallery", "museum", spot(1, 2)),
    "grill": ("Grill", "restaurant", spot(1, 3)),
    "studio": ("Studio", "cafe", spot(2, 0)),
    "arena": ("Arena", "Apartment", spot(2, 1)),
    "tea": ("Tee Hous", "cafe", spot(2, 2)),
    "gone": ("Gone Fishing", "restaurant", spot(2, 3)),
}
SECOND_CATALOGUE = {
    "b-bistro": ("Bistro Sol", "restaurant", moved(spot(1, 0), 12)),
    "b-bakery": ("Bakery", "bakery", spot(1, 4)),
}
# By id: the name, the category, and who goes there.
LOG = {
    "log-known-1": ("Pizza Uno", "Pizza Place", ["bob"]),
    "log-known-3": ("Jazz Cellar", "Jazz Club", ["bob", "cat", "dan"]),
    "log-blank-1": ("Number Nine", "", ["cat"]),
    "log-blank-3": ("The Steps", "", ["bob", "cat", "dan"]),
    "log-unknown-1": ("Bei Dan", "Wohnung", ["dan"]),
    "log-unknown-3": ("Zum Anker", "Kneipe", ["bob", "cat", "dan"]),
    "log-home-1": ("Bob's", "Home (private)", ["bob"]),
}
SAID = "like", "dislike", "save", "dismiss"


def write_catalogues(folder):
    paths = folder / "places.csv", folder / "more-places.csv"
    for path, listed in zip(paths, (CATALOGUE, SECOND_CATALOGUE), strict=True):
        rows = (f"{id},{name},{kind},{at[0]},{at[1]}\n" for id, (name, kind, at) in listed.items())
        path.write_text("id,name,category,lat,lon\n" + "".join(rows))
    return paths


def write_history(folder):
    """Ann's GPS for twelve days, and Google's visits of the days after."""
    evenings = {CLINIC: (0, 2), GYM: (1, 3, 8), POND: (4, 9, 10)}
    evenings |= {spot(0, 3): (5, 6), spot(0, 4): (7, 11)}
    outings = [(at, when(x, 18), when(x, 19)) for at, days in evenings.items() for x in days]
    outings += [(CAFE, when(x, 11), when(x, 12)) for x in (5, 6)]
    outings += [(spot(0, 5), when(x, 14), when(x, 15)) for x in (5, 6)]
    outings += [(spot(0, 6), when(x, 21), when(x, 22)) for x in (5, 6)]
    google = [
        (spot(3, i), when(day, 9 + 2 * i), when(day, 10 + 2 * i), f"g-{said}", f"Google {said}")
        for day in (13, 14)
        for i, said in enumerate(SAID)
    ]
    fixes = commuter(12, outings=outings, every=15 * MINUTE, pace=10 * MINUTE)
    return write_csv(folder / "track.csv", fixes), write_google(folder / "google.json", google)


def write_log(folder):
    rows = [
        f"{user},{id},{name},{category},{spot(5, i)[0]},{spot(5, i)[1]},{when(day, 9 + i)}\n"
        for i, (id, (name, category, users)) in enumerate(LOG.items())
        for user in users
        for day in (1, 8)
    ]
    (path := folder / "log.csv").write_text(
        "user,place,name,category,lat,lon,time\n" + "".join(rows)
    )
    return path


def live(engine, folder):
    """Every kind of edit and feedback. Returns the secrets of the tokens."""
    for path in *write_catalogues(folder), write_log(folder):
        engine.import_file(path)
    engine.import_files(write_history(folder), user="ann")
    fetched = [node(i + 1, *spot(4, i), f"Map {x}", amenity="cafe") for i, x in enumerate(SAID)]
    with overpass(fetched) as server:
        engine.place_fetches.fetch(server.url, Box.around(HOME), "ann", folder)

    engine.correct_place("studio", private=True)
    engine.correct_place("arena", category="Stadium", private=False)
    engine.correct_place("tea", name="Tea House")
    engine.withdraw_place("gone")

    def visit_at(day, hour):
        return engine.visits("ann", when(day, hour - 0.2))[0].id

    engine.add_visit(*CHECK_IN, client_id="phone-1")
    engine.add_visit("ann", "b-bistro", when(21, 20), client_id="phone-2")
    engine.add_visit("ann", "heron", when(5, 11.5))
    engine.delete_visit("ann", visit_at(5, 11), check_in_only=True)
    engine.delete_visit("ann", visit_at(1, 9))
    engine.correct_visit("ann", visit_at(8, 9), "annex")  # at Work, so later days follow
    engine.correct_visit("ann", visit_at(9, 18), "library")
    engine.correct_visit("ann", visit_at(14, 9), "gallery")  # far off, so it teaches nothing
    engine.delete_history("ann", when(3, 12), when(3, 14))
    engine.edit_area("ann", around(engine.areas("ann"), GYM)[0].id, name="Our gym")
    engine.edit_area("ann", around(engine.areas("ann"), CLINIC)[0].id, hidden=True)

    def named(name):
        return engine.search_places(name, user="ann")[0].id

    for i, said in enumerate(SAID):
        public = ["b-bistro", "dive", "gallery", "grill"][i]
        stand_in = around(engine.visits("ann"), spot(0, 3 + i))[0].place_id
        for place_id in public, named(f"Google {said}"), named(f"Map {said}"), stand_in:
            if said == "dismiss":
                engine.add_feedback("ann", place_id, "dismiss")
            else:
                engine.add_feedback("ann", place_id, said)
    engine.add_feedback("ann", "bistro", "save")  # beside a like
    engine.add_feedback("ann", "dive", "dismiss")  # beside a dislike
    engine.add_feedback("ann", "gallery", "dismiss")  # beside a save
    engine.add_feedback("bob", "log-unknown-3", "like")
    engine.add_feedback("cat", "log-blank-1", "save")
    engine.add_feedback("dan", "log-known-3", "dismiss")

    befriend(engine, "ann", "bob", "dan")
    engine.add_friend("ann", "cat")
    engine.remove_friend("dan", "ann")
    code = engine.invite_friend("bob").code
    engine.accept_invitation("eve", code)
    kinds = {"operator": None, "monitor": None, "user": "ann", "device": "ann"}
    secrets = {kind: engine.access.issue(kind, user, kind)[1] for kind, user in kinds.items()}
    revoked, secrets["revoked"] = engine.access.issue("user", "ann", "lost phone")
    ok(Api(engine).client(secrets["user"]).delete(f"/v1/users/ann/tokens/{revoked.id}"))
    return secrets


def _fields(records, names):
    return [{name: record[name] for name in names.split()} for record in records]


def of_user(client, user):
    """What the API says of one user, in the fields that the release had."""

    def listed(route):
        return items(client.get(f"/v1/users/{user}/{route}", params={"limit": 200}))

    feedback = [x["place"] | x for x in listed("feedback")]
    return {
        "visits": _fields(listed("visits"), "id place_id time end name lat lon sources"),
        "edits": _fields(listed("edits"), "id kind made time end lat lon name"),
        "areas": _fields(listed("areas"), "id name hidden visits"),
        "feedback": _fields(feedback, "id name lat lon kind time"),
        "dismissals": _fields(listed("dismissals"), "id name lat lon"),
        "friends": _fields(listed("friends"), "user state"),
        "tokens": _fields(listed("tokens"), "id kind label created"),
        "imports": _fields(listed("imports"), "id name added"),
    }


def of_catalogue(client):
    places = [ok(client.get(f"/v1/places/{x}")) for x in CATALOGUE | SECOND_CATALOGUE]
    return {
        "places": _fields(places, "id name category lat lon private"),
        "corrections": items(client.get("/v1/place-corrections")),
    }


def freeze(folder):
    with nextstop.open(home := folder / "home") as engine:
        secrets = live(engine, folder)
        operator = Api(engine).client(secrets["operator"])
        answers = {user: of_user(operator, user) for user in USERS} | of_catalogue(operator)
        answers |= {"secrets": secrets, "fixes": engine.status()["fixes"]}
        ANSWERS.write_bytes(gzip.compress(json.dumps(answers, indent=1).encode()))
        EXPORT.write_bytes(gzip.compress(b"".join(engine.export("ann"))))
        engine.backup(BACKUP)
    with tarfile.open(FOLDER, "w:xz") as archive:
        archive.add(home, "home")


if __name__ == "__main__":
    if FOLDER.exists():
        sys.exit("The frozen files never change.")
    with tempfile.TemporaryDirectory() as scratch:
        freeze(Path(scratch))
