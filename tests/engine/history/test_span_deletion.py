"""Deleting a span changes nothing outside it. The lives here are simulated."""

import json
import os
from datetime import datetime, timedelta
from random import Random

import pytest

import nextstop
from nextstop.engine.history import deleting
from tests.support.lives import (
    CAFE,
    CLINIC,
    HOME,
    HOUR,
    MINUTE,
    OFFICE,
    around,
    commuter,
    diary,
    moved,
    track,
    when,
    workdays,
    write_csv,
    write_google,
)

DAYS = 9  # a block of stops ends on day 3
SLIVER = 8 * MINUTE
PLACES = {
    "heron": (moved(CAFE, 70), "Heron", "Cafe"),
    "otter": (moved(CAFE, -60), "Otter", "Bar"),
    "clinic": (moved(CLINIC, 0, 15), "Clinic", "Doctor"),
    "canteen": (moved(OFFICE, 20), "Canteen", "Cafe"),
    "kiosk": (moved(OFFICE, 180), "Kiosk", "Cafe"),
}
OUTINGS = [
    *workdays(DAYS),
    *((CAFE, when(day, 18), when(day, 19.5)) for day in (0, 2, 3, 5, 7)),
    *((CLINIC, when(day, 20.5), when(day, 21.2)) for day in (1, 3, 6)),
]
DIARY = diary(OUTINGS, 0, DAYS)
WEEKEND = when(5), when(7)


def add_catalogue(engine):
    for place, (spot, name, category) in PLACES.items():
        engine.add_place(place, *spot, name, category)


def live(engine, folder, random):
    """Brings a life with silences, other sources and edits, and returns files to import again."""
    add_catalogue(engine)
    fixes = track(DIARY, random.choice([5, 20]) * MINUTE)
    for _ in range(4):
        start = when(0, random.uniform(0, 24 * DAYS))
        end = start + random.choice([2, 10, 40]) * HOUR
        fixes = [fix for fix in fixes if not start < fix[0] < end]
    files = [write_csv(folder / "gps.csv", fixes)]
    if random.random() < 0.5:
        told = [
            (moved(spot, 25), start + 3 * MINUTE, end, None, "Luna" if spot == CAFE else None)
            for spot, start, end in random.sample(DIARY, 6)
        ]
        files.append(write_google(folder / "google.json", told))
    for file in files:
        engine.import_file(file, user="ann")
    if random.random() < 0.3:
        tablet = track([(moved(HOME, 8), when(0), when(DAYS))], HOUR)
        engine.import_file(write_csv(folder / "tablet.csv", tablet), user="ann", device="tablet")
    for spot, start, end in random.sample(OUTINGS, 3) * 2:
        place = random.choice({CAFE: ["heron", "otter"], CLINIC: ["clinic"]}.get(spot, ["kiosk"]))
        engine.add_visit("ann", place, start + (end - start) * random.randrange(10) / 10)
    if cafes := around(engine.visits("ann"), CAFE):
        engine.correct_visit("ann", random.choice(cafes).id, random.choice(["heron", "otter"]))
    if random.random() < 0.5:
        engine.delete_visit("ann", random.choice(engine.visits("ann")).id)
    if random.random() < 0.5:
        engine.edit_area("ann", random.choice(engine.areas("ann")).id, name="Mine")
    if random.random() < 0.25:
        engine.expire_fixes(1)
        return files[1:]  # expired fixes that come again are new evidence
    return files


def hours(engine, name=lambda visit: visit.place_id):
    return [(v.time, v.end, name(v)) for v in engine.visits("ann") if v.end]


def cut(visits, start, end):
    parts = [(a, b, x) for a, b, x in visits if b <= start or a >= end]
    for a, b, x in visits:
        if a < end and b > start:
            parts += [part for part in [(a, start, x), (end, b, x)] if part[1] - part[0] >= SLIVER]
    return sorted(parts)


def exported(engine, path):
    path.write_bytes(b"".join(engine.export("ann")))
    return path


def times_in(path):
    for feature in json.loads(path.read_text())["features"]:
        told = feature["properties"]
        first = told.get("time") or told.get("start")
        if first and told.get("edit") != "deleted_history":
            yield tuple(datetime.fromisoformat(x) for x in (first, told.get("end") or first))


@pytest.mark.parametrize("seed", range(int(os.environ.get("NEXTSTOP_LIVES", 8))))
def test_deleting_any_span_changes_no_visits_hours_or_place_outside_it(tmp_path, seed):
    random, spans = Random(seed), []
    with nextstop.open(tmp_path / "first") as engine, nextstop.open(tmp_path / "second") as copy:
        files = live(engine, tmp_path, random)
        for _ in range(3):
            visits = engine.visits("ann")
            start = random.choice(visits).time + random.randrange(-30, 240) * MINUTE
            end = start + timedelta(minutes=random.choice([5, 45, 300, 1440, 4000]))
            before = hours(engine)
            engine.delete_history("ann", start, end)
            spans.append((start, end))
            assert hours(engine) == cut(before, start, end)
            check_ins = [v for v in visits if not v.end and not start <= v.time < end]
            left = {(v.time, v.place_id) for v in engine.visits("ann")}
            assert {(v.time, v.place_id) for v in check_ins} <= left

        wanted, by_name = hours(engine), hours(engine, lambda visit: visit.name)
        for file in files:
            engine.import_file(file, user="ann")
        engine.delete_history("ann", *spans[0])
        engine.mine(rebuild=True)
        assert hours(engine) == wanted
        add_catalogue(copy)
        copy.import_file(export := exported(engine, tmp_path / "export.json"))
        assert hours(copy, lambda visit: visit.name) == by_name
        for first, last in times_in(export):
            assert not any(a <= first < b or first < a < last for a, b in spans)
        engine.expire_fixes(1)
        assert hours(engine) == wanted


@pytest.fixture
def silent_weekend(engine, tmp_path):
    fixes = [fix for fix in commuter(DAYS) if not when(4, 19) < fix[0] < when(7, 7)]
    return engine.import_file(write_csv(tmp_path / "gps.csv", fixes), user="ann")


def weekend_hours(engine):
    return sum(x.hours for x in engine.time_spent("ann", *WEEKEND))


@pytest.mark.both_databases
@pytest.mark.parametrize("day", [4, 7])
def test_a_silence_outlasts_the_day_at_either_end_of_it(engine, silent_weekend, day):
    engine.delete_history("ann", when(day), when(day + 1))
    assert weekend_hours(engine) == 48
    (stay,) = engine.stays("ann", since=when(5, 1), until=when(6, 23))
    assert stay.start <= WEEKEND[0] < WEEKEND[1] <= stay.end
    assert [edit.kind for edit in engine.edits("ann")] == ["deleted_history"]


def test_kept_hours_rest_on_their_import_and_go_with_it(engine, silent_weekend):
    engine.delete_history("ann", when(4), when(5))
    engine.delete_history("ann", when(7), when(8))
    (weekend,) = engine.visits("ann", *WEEKEND)
    assert [x.import_id for x in engine.visit_sources("ann", weekend.id)] == [silent_weekend.id]
    engine.undo_import(silent_weekend.id)
    assert engine.visits("ann") == []
    assert f"{HOME[1]:.3f}" not in b"".join(engine.export("ann")).decode()


def test_kept_hours_yield_to_later_evidence_and_can_be_deleted(engine, silent_weekend, tmp_path):
    engine.delete_history("ann", when(4), when(5))
    told = [(CLINIC, when(5, 10), when(5, 12))]
    engine.import_file(write_google(tmp_path / "google.json", told), user="ann")
    saturday, clinic, _ = engine.visits("ann", *WEEKEND)
    assert (clinic.time, clinic.end) == told[0][1:]
    engine.delete_visit("ann", saturday.id)
    assert weekend_hours(engine) == 38


def test_later_fixes_leave_no_kept_hours_between_their_stays(engine, silent_weekend, tmp_path):
    engine.delete_history("ann", when(4), when(5))
    errands = [(CLINIC, when(5, 10), when(5, 12)), (CAFE, when(5, 12.5), when(5, 14))]
    engine.import_file(write_csv(tmp_path / "late.csv", track(errands)), user="ann")
    assert len(engine.visits("ann", when(5, 10), when(5, 13))) == 2


def test_home_and_work_keep_their_names_with_one_day_left(engine, tmp_path):
    engine.import_file(write_csv(tmp_path / "gps.csv", commuter(5)), user="ann")
    engine.delete_history("ann", when(2), when(5))
    engine.delete_history("ann", when(0), when(1))
    assert [visit.name for visit in engine.visits("ann")] == ["Home", "Work", "Home"]


def test_an_area_that_would_merge_with_its_neighbour_stays_apart(engine, tmp_path):
    easts_m = 0, 0, 0, 0, 80, 80, 160, 160
    evenings = [(moved(CAFE, m), when(day, 18), when(day, 19)) for day, m in enumerate(easts_m)]
    engine.import_file(write_csv(tmp_path / "gps.csv", track(diary(evenings, 0, 8))), user="ann")
    before, span = hours(engine), (when(0), when(3))
    engine.delete_history("ann", *span)
    assert hours(engine) == cut(before, *span)


def test_an_interrupted_deletion_changes_nothing(engine, silent_weekend, monkeypatch):
    before = engine.visits("ann")
    monkeypatch.setattr(deleting.places, "remove_unused", None)
    with pytest.raises(TypeError):
        engine.delete_history("ann", when(4), when(5))
    monkeypatch.undo()
    assert (engine.visits("ann"), engine.edits("ann")) == (before, [])


@pytest.mark.parametrize("source", ["check-in", "export", "correction"])
def test_a_name_from_inside_the_span_stays_for_other_and_later_visits(engine, tmp_path, source):
    add_catalogue(engine)
    evenings = [(CAFE, when(day, 18), when(day, 19)) for day in range(4)]
    fixes = track(diary(evenings, 0, 4))
    early = [fix for fix in fixes if fix[0] < when(3)]
    engine.import_file(write_csv(tmp_path / "early.csv", early), user="ann")
    if source == "check-in":
        engine.add_visit("ann", "heron", when(0, 18.5))
    elif source == "export":
        told = [(*evenings[0], "g", "Heron")]
        engine.import_file(write_google(tmp_path / "google.json", told), user="ann")
    else:
        engine.correct_visit("ann", around(engine.visits("ann"), CAFE)[0].id, "heron")
    engine.delete_history("ann", when(0), when(1))
    engine.import_file(write_csv(tmp_path / "all.csv", fixes), user="ann")
    assert [visit.place_id for visit in around(engine.visits("ann"), CAFE)] == ["heron"] * 3


def test_a_given_name_goes_only_with_its_last_visit(engine, tmp_path):
    evenings = [(CAFE, when(day, 18), when(day, 19)) for day in range(2)]
    engine.import_file(write_csv(tmp_path / "gps.csv", track(diary(evenings, 0, 2))), user="ann")
    engine.edit_area("ann", around(engine.areas("ann"), CAFE)[0].id, name="Choir")
    engine.delete_history("ann", when(0), when(1))
    assert [visit.name for visit in around(engine.visits("ann"), CAFE)] == ["Choir"]
    engine.delete_history("ann", when(1, 18.05), when(1, 19))  # leaves too little to be a visit
    assert b"Choir" not in b"".join(engine.export("ann"))
