"""Catalogues and logs around the café of `lives`."""

import json

import polars as pl

from tests.support.lives import CAFE, moved, when


def place(id, name="Heron", east_m=0, category="cafe", **more):
    lat, lon = moved(CAFE, east_m)
    return {"id": id, "name": name, "category": category, "lat": lat, "lon": lon, **more}


def bring(engine, *rows, **options):
    return engine.import_frame(pl.DataFrame(rows), **options)


def bring_map(engine, tmp_path, id=1, **tags):
    node = {"type": "node", "id": id, "lat": CAFE[0], "lon": CAFE[1], "tags": tags}
    (tmp_path / "map.json").write_text(json.dumps({"elements": [node]}))
    return engine.import_file(tmp_path / "map.json")


def visit(user, at, day, hour=12, **more):
    """A log's row, at what `place` gives."""
    row = {"user": user, "place": at["id"], "time": when(day, hour).isoformat(), **more}
    return row | {name: value for name, value in at.items() if name != "id"}


def offered(engine, user):
    """The names of all that any list would suggest."""
    lists = engine.recommend(user, 50, near=CAFE), engine.discover(user, 50, near=CAFE)
    return sorted({item.name for each in lists for item in each})


def feedback(engine, user):
    return [*engine.feedback(user, "dismiss"), *engine.feedback(user)]


def said(engine, user):
    return sorted((each.place.name, each.kind) for each in feedback(engine, user))


def exported(engine, user, path):
    path.write_bytes(b"".join(engine.export(user)))
    return path
