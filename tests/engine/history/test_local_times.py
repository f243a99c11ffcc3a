"""A time with no zone is read by the clocks of where the user then was, by the locked rules."""

import pickle
import zoneinfo
from datetime import UTC, datetime
from importlib import resources

import numpy as np
import pytest
import tzfpy

from nextstop.core.local_time import offset_at, zone_named
from nextstop.core.places.catalogue import Catalogue, columns_of
from nextstop.core.records.places import Place
from nextstop.formats.options import is_zone
from tests.support.lives import CAFE, ZONE, commuter, when, write_csv

TOKYO = 35.68, 139.77


def test_every_operation_reads_a_past_time_as_where_the_user_then_was(engine, tmp_path):
    engine.import_file(write_csv(tmp_path / "gps.csv", commuter(26)), user="ann")
    engine.add_place("heron", *CAFE, "Heron", "Cafe", opening_hours="09:00-12:00")
    engine.add_place("tokyo", *TOKYO)
    assert engine.add_visit("ann", "tokyo", datetime.fromisoformat("2023-05-01T12:00"))
    assert engine.visits("ann")[-1].time == datetime(2023, 5, 1, 3, tzinfo=UTC)
    for ask in [
        lambda time: engine.visits("ann", time),
        lambda time: engine.stays("ann", until=time),
        lambda time: engine.time_spent("ann", time),
        lambda time: engine.routines("ann", now=time),
        lambda time: engine.forecast("ann", 1, now=time),
        lambda time: engine.recommend("ann", now=time),
        lambda time: engine.recommend("ann", at=time),
        lambda time: engine.discover("ann", now=time),
        lambda time: engine.plan("ann", time, ["cafe"]),
    ]:
        meant = when(24, 10)  # the clocks have gone forward
        assert ask(meant.astimezone(ZONE).replace(tzinfo=None)) == ask(meant)


@pytest.fixture
def host_with_wrong_rules(tmp_path):
    """Its files say that Nairobi keeps UTC."""
    (tmp_path / "Africa").mkdir()
    utc = resources.files("tzdata").joinpath("zoneinfo/UTC").read_bytes()
    (tmp_path / "Africa" / "Nairobi").write_bytes(utc)
    before = zoneinfo.TZPATH
    zoneinfo.reset_tzpath([tmp_path])
    zoneinfo.ZoneInfo.clear_cache(only_keys=["Africa/Nairobi"])
    zone_named.cache_clear()
    yield
    zoneinfo.reset_tzpath(before)
    zoneinfo.ZoneInfo.clear_cache(only_keys=["Africa/Nairobi"])


def test_the_hosts_zone_files_are_neither_used_nor_displaced(host_with_wrong_rules):
    morning = datetime(2024, 1, 8, 7, tzinfo=UTC)
    time_s, catalogue = int(morning.timestamp()), Catalogue()
    assert offset_at("Africa/Nairobi", time_s) == 3 * 3600
    shop = Place("shop", -1.29, 36.82, "Africa/Nairobi", False, opening_hours="09:00-11:00")
    catalogue.put(columns_of([shop]))
    states = [catalogue.open_at(np.arange(1), time_s + hours * 3600, 0)[0] for hours in (0, 3, 12)]
    assert states[0] != states[1] == states[2]
    assert morning.astimezone(zoneinfo.ZoneInfo("Africa/Nairobi")).hour == 7


def test_every_position_has_rules_that_survive_pickling():
    assert all(map(is_zone, tzfpy.timezonenames()))
    assert not any(map(is_zone, ["", "Europe", "../zones", "zone.tab"]))
    assert pickle.loads(pickle.dumps(zone_named("Asia/Tokyo"))) is zone_named("Asia/Tokyo")
