"""Whatever happens to a simulated person's data, in whatever order, their timeline stays true,
and all that they and the operator have said of places holds."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial
from itertools import count, pairwise
from pathlib import Path
from random import Random
from unittest.mock import patch

import polars as pl
from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import nextstop
from nextstop.core.records.ingest import Box
from nextstop.engine.history import mining
from nextstop.engine.ingest import overpass, place_fetches
from nextstop.formats import RawFix
from nextstop.mining import pipeline
from nextstop.store.sql.database import Database
from tests.support.catalogues import exported, feedback
from tests.support.lives import (
    CAFE,
    CLINIC,
    HOME,
    HOUR,
    MINUTE,
    OFFICE,
    around,
    diary,
    metres,
    moved,
    track,
    when,
    workdays,
    write_csv,
    write_google,
)
from tests.support.overpass import node
from tests.support.stores import add_readings

DAYS = 8  # a block of stops ends on day 3
OUTINGS = [
    *workdays(DAYS),
    *((CAFE, when(day, 18), when(day, 19)) for day in (0, 2, 3, 5)),
    *((CLINIC, when(day, 20), when(day, 20.7)) for day in (1, 3, 6)),
]
DIARY = diary(OUTINGS, 0, DAYS)
CATALOGUE = {
    "heron": (moved(CAFE, 10), "Heron", "Cafe"),
    "otter": (moved(CAFE, -45), "Otter", "Bar"),
    "clinic": (moved(CLINIC, 0, 15), "Clinic", "Doctor"),
    "kiosk": (moved(OFFICE, 180), "Kiosk", "Cafe"),
    "canteen": (moved(OFFICE, 20), "Canteen", "Cafe"),
    "far": (moved(HOME, 30_000), "Lighthouse", None),
}
AT_FIRST = "heron", "kiosk", "far"

days = st.tuples(st.integers(0, DAYS - 1), st.integers(1, 4)).map(
    lambda pair: (when(pair[0], 6), when(sum(pair), 10))
)
moments = st.builds(when, st.integers(0, DAYS - 1), st.sampled_from([2, 8.9, 12, 18.1, 18.6, 20.3]))
choice = st.integers(0, 1000)


@cache
def fixes_of(device):
    stays_at_home = [(moved(HOME, 8), when(0), when(DAYS))]
    every = {"phone": 10, "watch": 13, "tablet": 60}[device] * MINUTE
    return track(stays_at_home if device == "tablet" else DIARY, every)


def bring_fixes(device, span, door, engine, path):
    fixes = [fix for fix in fixes_of(device) if span[0] <= fix[0] < span[1]]
    if door == "tracker":
        readings = [RawFix(device, int(t.timestamp() * 1000), *at, 12) for t, *at in fixes]
        add_readings(engine, "ann", readings)
        return None
    options = {"user": "ann", "device": device, "confined": door == "upload"}
    if door == "frame":
        return engine.import_frame(pl.read_csv(write_csv(path, fixes)), **options).id
    return engine.import_file(write_csv(path, fixes), **options).id


def bring_export(span, shift_s, off_m, edition, confined, engine, path):
    shift = timedelta(seconds=shift_s)
    visits = [
        (moved(spot, off_m), start + shift, end + shift, f"{spot} {edition}", name)
        for spot, start, end in DIARY
        for name in ["Heron Café" if spot == CAFE and edition else None]
        if end > span[0] and start < span[1]
    ]
    rides = [(a[2], b[1], "IN_BUS", 6000) for a, b in pairwise(visits) if edition]
    file = write_google(path, visits, rides)
    return engine.import_file(file, user="ann", confined=confined).id


def bring_diary(time, spot, confined, engine, path):
    path.write_text(
        f"place,name,time,lat,lon\nmine,My table,{time.isoformat()},{spot[0]},{spot[1]}\n"
    )
    return engine.import_file(path, user="ann", confined=confined).id


def bring_check_in(time, place, engine, path):
    engine.add_visit("ann", place, time)


def bring_place(place, engine, path):
    spot, name, category = CATALOGUE[place]
    engine.add_place(place, *spot, name, category)


def story(engine):
    """All but ids."""
    visits = [(v.time, v.end, v.name, v.lat, v.lon, v.sources) for v in engine.visits("ann")]
    areas = [(a.name, a.lat, a.lon, a.visits, a.hidden) for a in engine.areas("ann")]
    return visits, areas, engine.trips("ann")


def is_during(visit, start, end):
    if visit.end is None:
        return start <= visit.time < end
    return 2 * (min(visit.end, end) - max(visit.time, start)) >= min(
        end - start, visit.end - visit.time
    )


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.numbers = Path(tempfile.mkdtemp()), count()
        self.engine = self.new_engine()
        self.brought = []  # how to bring each piece of evidence again, and its import's id
        self.promises = {}  # by the id of an edit, what must hold while it stands

    def path(self):
        return self.folder / str(next(self.numbers))

    def new_engine(self):
        engine = nextstop.open(self.path())
        for place in AT_FIRST:
            bring_place(place, engine, None)
        return engine

    def bring(self, how, *arguments):
        again = partial(how, *arguments)
        self.brought.append((again, again(self.engine, self.path())))

    def pick(self, items, number):
        return items[number % len(items)]

    def has_visits(self):
        return bool(self.engine.visits("ann"))

    def promise(self, before, check):
        for edit in self.engine.edits("ann"):
            if edit.id not in before:
                self.promises[edit.id] = edit, check

    def edit_ids(self):
        return {edit.id for edit in self.engine.edits("ann")}

    @initialize(span=days)
    def start(self, span):
        self.bring(bring_fixes, "phone", span, "file")

    @rule(
        device=st.sampled_from(["phone", "phone", "watch", "tablet"]),
        span=days,
        door=st.sampled_from(["file", "frame", "upload", "tracker"]),
    )
    def fixes(self, device, span, door):
        self.bring(bring_fixes, device, span, door)

    @rule(
        span=days,
        shift_s=st.sampled_from([0, 1, -200]),
        off_m=st.sampled_from([0, 20, 220]),
        edition=st.integers(0, 1),
        confined=st.booleans(),
    )
    def export(self, span, shift_s, off_m, edition, confined):
        self.bring(bring_export, span, shift_s, off_m, edition, confined)

    @rule(time=moments, spot=st.sampled_from([CAFE, HOME]), confined=st.booleans())
    def diary(self, time, spot, confined):
        self.bring(bring_diary, time, spot, confined)

    @rule(time=moments, place=st.sampled_from(AT_FIRST))
    def check_in(self, time, place):
        self.bring(bring_check_in, time, place)

    @rule(place=st.sampled_from(sorted(CATALOGUE)))
    def catalogue(self, place):
        self.bring(bring_place, place)

    @rule(number=choice)
    def repeat(self, number):
        if self.brought:
            before, again = self.engine.visits("ann"), self.pick(self.brought, number)[0]
            trips = self.engine.trips("ann")
            self.brought.append((again, again(self.engine, self.path())))
            assert (self.engine.visits("ann"), self.engine.trips("ann")) == (before, trips)

    @rule(number=choice)
    def undo_import(self, number):
        if undoable := [each for each in self.brought if each[1]]:
            self.brought.remove(chosen := self.pick(undoable, number))
            self.engine.undo_import(chosen[1])

    @rule()
    def restart(self):
        before = self.engine.visits("ann"), self.engine.areas("ann")
        self.engine.close()
        self.engine = nextstop.open(self.engine.home)
        assert (self.engine.visits("ann"), self.engine.areas("ann")) == before

    @precondition(has_visits)
    @rule(number=choice)
    def delete_visit(self, number):
        visits, before = self.engine.visits("ann"), self.edit_ids()
        gone = self.pick(visits, number)
        self.engine.delete_visit("ann", gone.id)
        after = self.engine.visits("ann")
        assert not [v for v in after if (v.time, v.place_id) == (gone.time, gone.place_id)]
        # Nothing goes with it but other parts of the same stay.
        for visit in visits:
            if metres(visit, (gone.lat, gone.lon)) > 400 and "edit" not in gone.sources:
                assert any(v.time <= visit.time <= (v.end or v.time) for v in after)
        if gone.end and "edit" not in gone.sources:
            self.promise(before, partial(self.is_not_back, gone))

    def is_not_back(self, gone, visits):
        same = [
            v for v in around(visits, (gone.lat, gone.lon), 30) if v.end and "edit" not in v.sources
        ]
        return not any(is_during(visit, gone.time, gone.end) for visit in same)

    @precondition(has_visits)
    @rule(number=choice, place=st.sampled_from(AT_FIRST))
    def correct_visit(self, number, place):
        visit, before = self.pick(self.engine.visits("ann"), number), self.edit_ids()
        self.engine.correct_visit("ann", visit.id, place)
        there = [
            v
            for v in self.engine.visits("ann")
            if v.time - HOUR / 4 <= visit.time <= (v.end or v.time) + HOUR / 4
        ]
        assert place in {v.place_id for v in there}
        if visit.end and "edit" not in visit.sources and visit.place_id != place:
            self.promise(before, partial(self.is_not_wrong_again, visit))

    def is_not_wrong_again(self, wrong, visits):
        same = [
            v for v in visits if v.place_id == wrong.place_id and "edit" not in v.sources and v.end
        ]
        # A stay over four times as long, as of a tablet left at home, is another stop.
        alike = (v for v in same if v.end - v.time <= 4 * (wrong.end - wrong.time))
        return not any(is_during(visit, wrong.time, wrong.end) for visit in alike)

    @rule(number=choice, mode=st.sampled_from(["walk", "tram"]))
    def correct_mode(self, number, mode):
        if trips := self.engine.trips("ann"):
            trip = self.pick(trips, number)
            self.engine.correct_mode("ann", trip.start, mode, "trip")
            (after,) = self.engine.trips("ann", trip.start, trip.end)
            assert [(x.start, x.end, x.detail or x.mode) for x in after.legs] == [
                (trip.start, trip.end, mode)
            ]

    @rule(start=moments, hours=st.sampled_from([0.5, 3, 30]))
    def delete_history(self, start, hours):
        end, before = start + hours * HOUR, self.edit_ids()
        self.engine.delete_history("ann", start, end)

        def is_empty(visits):
            is_travelled = any(x.start < end and x.end > start for x in self.engine.trips("ann"))
            return not is_travelled and not any(
                v.time < end and (v.end > start if v.end else v.time >= start) for v in visits
            )

        self.promise(before, is_empty)
        assert is_empty(self.engine.visits("ann"))

    @rule(number=choice, hide=st.booleans())
    def edit_area(self, number, hide):
        if areas := self.engine.areas("ann"):
            area, before = self.pick(areas, number), self.edit_ids()
            name = None if hide else f"Spot {next(self.numbers)}"
            self.engine.edit_area("ann", area.id, name=name, hidden=hide or None)
            (after,) = (each for each in self.engine.areas("ann") if each.id == area.id)
            assert after.hidden if hide else after.name == name
            if hide:
                self.promise(before, partial(self.is_not_suggested, (area.lat, area.lon)))

    def is_not_suggested(self, spot, visits):
        return not around(self.engine.recommend("ann", 50, now=when(DAYS)), spot, 50)

    @rule(number=choice)
    def undo_edit(self, number):
        # Undoing a deleted span brings nothing back, so the evidence would no longer be `brought`.
        if edits := [edit for edit in self.engine.edits("ann") if edit.kind != "deleted_history"]:
            self.engine.undo_edit("ann", self.pick(edits, number).id)

    @invariant()
    def no_two_visits_overlap(self):
        visits = self.engine.visits("ann")
        assert all((a.end or a.time) <= b.time for a, b in pairwise(visits))
        assert len({visit.id for visit in visits}) == len(visits)
        names = [area.name for area in self.engine.areas("ann")]
        assert len(set(names)) == len(names)

    @invariant()
    def trips_lie_between_visits(self):
        trips, visits = self.engine.trips("ann"), self.engine.visits("ann")
        spans = [*((x.start, x.end) for x in trips), *((x.time, x.end or x.time) for x in visits)]
        assert all(a[1] <= b[0] for a, b in pairwise(sorted(spans)))
        assert all(a.start < a.end == b.start for x in trips for a, b in pairwise(x.legs))

    @invariant()
    def every_edit_holds(self):
        visits = self.engine.visits("ann")
        for edit in self.engine.edits("ann"):
            if (promise := self.promises.get(edit.id)) and promise[0].time == edit.time:
                assert promise[1](visits), edit

    def teardown(self):
        try:
            with self.engine:
                self.equals_one_rebuilt()
        finally:
            shutil.rmtree(self.folder)

    def equals_one_rebuilt(self):
        wanted, export = story(self.engine), self.path()
        if "ann" not in self.engine._context.access.users():
            return
        export.write_bytes(b"".join(self.engine.export("ann")))
        features = json.loads(export.read_text())["features"]
        edits = [each for each in features if each["properties"]["kind"] == "edit"]
        with self.new_engine() as copy:
            for again, _ in self.brought:
                if again.func is bring_place:
                    again(copy, None)
            if features:
                copy.import_file(export)
            assert story(copy) == wanted
        with (  # as when many users are mined together
            self.new_engine() as shuffled,
            patch.object(mining, "PART_USERS", 0),
            patch.object(pipeline, "RESTARTS_S", ()),  # and whole histories are read
        ):
            steps = [again for again, _ in self.brought]
            if edits:
                (said := self.path()).write_text(json.dumps({"features": edits}))
                steps.append(lambda engine, path: engine.import_file(said))
            for step in Random(len(steps)).sample(steps, len(steps)):
                step(shuffled, self.path())
            assert story(shuffled) == wanted


SHOPS = {
    "Heron": (CATALOGUE["heron"][0], "cafe"),  # `add_place` has it, and Ann goes there
    "Mink": (moved(CLINIC, 5), "pub"),  # only her phone says that she goes there
    "Stoat": (moved(HOME, 700), "bar"),
    "Vole": (moved(HOME, 0, 700), "cafe"),
}
shops = st.sampled_from(sorted(SHOPS))
some_shops = st.lists(shops, min_size=2, unique=True)


def bring_catalogue(names, edition, user, engine, path):
    """Each edition has its own ids, spellings and pins."""
    rows = [
        (f"{edition}{name}", [name, f"The {name}", name.upper()][edition], category, *at)
        for name in names
        for spot, category in [SHOPS[name]]
        for at in [moved(spot, 4 * edition)]
    ]
    frame = pl.DataFrame(rows, ["id", "name", "category", "lat", "lon"], orient="row")
    return engine.import_frame(frame, user=user).id


def bring_fetch(names, engine, path):
    def download(url, box, path, *_):
        nodes = [node(sorted(SHOPS).index(x), *SHOPS[x][0], x, amenity=SHOPS[x][1]) for x in names]
        path.write_text(json.dumps({"elements": nodes}))

    path.mkdir()
    with patch.object(overpass, "download", download):
        return place_fetches.fetch(engine._context, "", Box(40, -8.6, 40.4, -8.2), "ann", path).id


def at_shop(items, shop):
    return around(items, SHOPS[shop][0], 20)


class LifeAmongPlaces(Life):
    """The order of catalogues decides which id and name a place has, so nothing is rebuilt."""

    catalogue = repeat = None

    def __init__(self):
        super().__init__()
        self.said = set()  # of shop and kind
        self.kept_from_all = set()

    def known(self, shop, user="ann"):
        return at_shop(self.engine.search_places(near=SHOPS[shop][0], user=user), shop)

    @initialize(edition=st.integers(0, 2))
    def stock(self, edition):
        self.bring(bring_catalogue, sorted(SHOPS), edition, None)

    @rule(names=some_shops, edition=st.integers(0, 2), user=st.sampled_from([None, None, "ann"]))
    def another_catalogue(self, names, edition, user):
        self.bring(bring_catalogue, names, edition, user)

    @rule(names=some_shops)
    def fetch(self, names):
        self.brought = [x for x in self.brought if x[0].func is not bring_fetch]  # it replaces them
        self.bring(bring_fetch, names)

    @rule(
        said=st.lists(
            st.tuples(shops, st.sampled_from(["save", "dislike", "dismiss"])),
            min_size=1,
            max_size=3,
        )
    )
    def give_feedback(self, said):
        for shop, kind in said:
            for place in [x for x in self.known(shop) if x.category][:1]:
                self.engine.add_feedback("ann", place.id, kind)
                self.said.add((shop, kind))
                if kind == "save":
                    self.said.discard((shop, "dislike"))

    @rule(number=choice)
    def take_feedback_back(self, number):
        if said := feedback(self.engine, "ann"):
            each = self.pick(said, number)
            self.engine.remove_feedback("ann", each.place.id, each.kind)
            self.said.remove((next(x for x in SHOPS if at_shop([each.place], x)), each.kind))

    @rule(shop=st.sampled_from(["Stoat", "Vole"]), is_withdrawn=st.booleans())
    def keep_from_all(self, shop, is_withdrawn):
        for place in self.known(shop, None):
            if is_withdrawn:
                self.engine.withdraw_place(place.id)
            else:
                self.engine.correct_place(place.id, private=True)
            self.kept_from_all.add(shop)

    @rule(number=choice, writes=st.integers(1, 6))
    def interrupt_an_undo(self, number, writes):
        if not (undoable := [each for each in self.brought if each[1]]):
            return
        self.brought.remove(chosen := self.pick(undoable, number))
        write, done = Database.write, count()

        def until_interrupted(*arguments, **options):
            if next(done) == writes:
                raise KeyboardInterrupt
            return write(*arguments, **options)

        with suppress(KeyboardInterrupt), patch.object(Database, "write", until_interrupted):
            self.engine.undo_import(chosen[1])
        if number % 2:
            self.bring(chosen[0].func, *chosen[0].args)
        if chosen[1] in {each.id for each in self.engine.imports()}:
            self.engine.undo_import(chosen[1])

    @rule(catalogues_first=st.booleans())
    def move_to_a_new_store(self, catalogues_first):
        if self.kept_from_all or not self.said:  # the operator's word is in no user's export
            return
        export = exported(self.engine, "ann", self.path())
        listed = [x.args for x, _ in self.brought if x.func is bring_catalogue and not x.args[2]]
        self.engine.close()
        self.engine, self.brought = self.new_engine(), []
        steps = [partial(self.bring, bring_catalogue, *each) for each in listed]
        steps.insert(len(steps) * catalogues_first, partial(self.engine.import_file, export))
        for step in steps:
            step()

    @invariant()
    def all_that_was_said_holds(self):
        listed = feedback(self.engine, "ann")
        lists = [ask("ann", 50, near=HOME) for ask in (self.engine.recommend, self.engine.discover)]
        for shop, kind in self.said:
            is_behind = kind == "save" and (shop, "dislike") in self.said
            found = at_shop([x.place for x in listed if x.kind == kind], shop)
            assert len(found) == (not is_behind) or (shop in self.kept_from_all and not found)
            if kind != "save" and shop not in self.kept_from_all:
                assert not [x for each in lists for x in at_shop(each, shop) if x.category], shop
        for shop in SHOPS:
            assert len([x for x in self.known(shop) if x.category]) <= 1, shop
            assert len(self.known(shop, "bob")) <= (shop not in self.kept_from_all), shop

    def equals_one_rebuilt(self):
        wanted = story(self.engine), feedback(self.engine, "ann")
        self.engine.mine(rebuild=True)
        assert (story(self.engine), feedback(self.engine, "ann")) == wanted


TestLife, TestLifeAmongPlaces = Life.TestCase, LifeAmongPlaces.TestCase
TestLife.settings = TestLifeAmongPlaces.settings = settings(
    max_examples=int(os.environ.get("NEXTSTOP_LIVES", 8)),
    stateful_step_count=20,
    derandomize=True,
    phases=[Phase.generate],  # shrinking a life takes many minutes
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
