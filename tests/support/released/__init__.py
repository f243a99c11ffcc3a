"""What released versions stored, for invented people. The files never change.

Version 0.2.0 wrote `schema-0005.backup` and `export.geojson.gz` by running `live`, below.

Commit 07bec09 wrote the `schema-0013.*` files on SQLite: a data folder, its backup, ann's export,
and what its API answered about that store. With a checkout of that commit in RELEASED, the command
was `PYTHONPATH=RELEASED/src python -m tests.support.released.schema_0013`. The tokens' secrets
among the answers open nothing but this invented store.
"""

from pathlib import Path

from tests.support.lives import (
    CAFE,
    CLINIC,
    HOME,
    OFFICE,
    around,
    commuter,
    moved,
    when,
    write_csv,
    write_google,
)

BACKUP, EXPORT = (Path(__file__).with_name(x) for x in ("schema-0005.backup", "export.geojson.gz"))
PARK, BEACH = moved(HOME, 3000, -3000), moved(HOME, -9000, 0)


def write_files(folder):
    """GPS for ten days, Google's visits of the week after, a diary and a catalogue."""
    outings = [(CLINIC, when(day, 18), when(day, 19)) for day in (0, 2, 8)]
    outings += [(CAFE, when(day, 11), when(day, 12)) for day in (5, 6)]
    google = [(PARK, when(day, 10), when(day, 11), "park", "Riverside") for day in range(10, 14)]
    google += [(BEACH, when(day, 14), when(day, 16), "beach") for day in (12, 13)]
    places = {"heron": CAFE, "library": moved(PARK, 60), "annex": moved(OFFICE, 0, 150)}
    rows = "".join(f"{id},{id.title()},{lat},{lon}\n" for id, (lat, lon) in places.items())
    (folder / "places.csv").write_text("id,name,lat,lon\n" + rows)
    checkins = "".join(f"ann,heron,{when(day, 20).isoformat()}\n" for day in (14, 15))
    (folder / "checkins.csv").write_text("user,place,time\n" + checkins)
    return [
        write_csv(folder / "track.csv", commuter(10, outings=outings)),
        write_google(folder / "google.json", google),
        folder / "checkins.csv",
    ]


def live(engine, folder):
    """Every kind of edit, through the interface of 0.2.0."""
    files = write_files(folder)
    engine.import_file(folder / "places.csv")
    engine.import_files(files, user="ann")

    def visit_at(day, hour):
        return engine.history.visits("ann", int(when(day, hour - 0.2).timestamp()), 2**32)[0].id

    for day, hour in (1, 9), (10, 10), (14, 20):  # mined, Google's, and a check-in
        engine.history.delete_visit("ann", visit_at(day, hour))
    engine.history.move_visit("ann", visit_at(3, 9), "annex")
    engine.history.move_visit("ann", visit_at(11, 10), "library")
    engine.edit_area("ann", around(engine.areas("ann"), CLINIC)[0].id, hidden=True)
    engine.edit_area("ann", around(engine.areas("ann"), BEACH)[0].id, name="Our beach")
    engine.add_feedback("ann", "heron", "dismiss")
    engine.history.delete_span("ann", *(int(when(7, hour).timestamp()) for hour in (8, 18)))
