import pandas as pd
import polars as pl
import pytest

import nextstop

TEXT = (
    "user,place,name,lat,lon,time\n"
    "007,12,Café,40.75,-73.5,2012-04-25 14:00:09\n"
    "7,,Bar,40.7,-73.6,2012-04-26 00:00:00\n"
    "7,13,,48.25,11.5,2012-12-03 00:00:00\n"
)


def polars(path):
    return pl.read_csv(path, schema_overrides={"user": pl.String}, try_parse_dates=True)


def pandas(path):
    return pd.read_csv(path, dtype={"user": str}, parse_dates=["time"])  # places become floats


FRAMES = {
    "polars": polars,
    "lazy": lambda path: polars(path).lazy(),
    "polars categories": lambda path: polars(path).cast({"name": pl.Categorical}),
    "pandas": pandas,
    "pandas text": lambda path: pd.read_csv(path, dtype=object),
    "pandas nullable": lambda path: pandas(path).convert_dtypes(),
    "pandas index": lambda path: pandas(path).set_index(["user", "time"]),
    "pandas mixed": lambda path: pandas(path).assign(place=[12, None, "13"], extra=object()),
}


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "visits.csv").write_text(TEXT)
    return path


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_stores_what_its_file_does(engine, path, kind):
    report = engine.import_frame(FRAMES[kind](path))
    assert (report.added, report.reasons) == (
        2,
        [nextstop.Skipped("the place id is missing", 1, 2)],
    )
    (visit,) = engine.visits("007")
    assert (visit.place_id, visit.name) == ("12", "Café")
    assert visit.time.isoformat() == "2012-04-25T14:00:09-04:00"
    again = engine.import_file(path)
    assert (again.added, again.duplicate, again.places_added) == (0, 2, 0)


def test_a_frame_of_fixes_with_zones_and_options(engine):
    times = pd.to_datetime(["2024-05-17 14:00:00.250", None]).tz_localize("Europe/Paris")
    frame = pd.DataFrame({"a": [48.8, 48.9], "b": [2.3, 2.3], "time": times})
    report = engine.import_frame(
        frame, user="ann", device="watch", columns={"lat": "a", "lon": "b"}
    )
    assert (report.fixes_added, report.skipped) == (1, 1)
    (fix,) = engine._context.days.fixes("ann", 0, 2**32, 9)
    assert (fix.device, fix.time.isoformat()) == ("watch", "2024-05-17T12:00:00.250000+00:00")


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ([{"user": "a"}], "Polars or pandas"),
        (
            pl.DataFrame({"user": ["a"], "place": ["b"]}),
            "the data frame: no column was found for time",
        ),
        (pd.DataFrame(columns=["lat", "lon", "time"]), "no rows"),
        (pd.DataFrame({"lat": [139.7], "lon": [35.6], "time": [1.7e9]}), "swapped"),
        (pl.DataFrame(), "no table"),
    ],
)
def test_a_frame_gets_the_checks_of_a_file(engine, frame, cause):
    with pytest.raises(nextstop.InputError, match=cause):
        engine.import_frame(frame)
    assert engine.status()["users"] == 0
