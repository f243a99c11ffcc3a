from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from nextstop.core.limits import EARLIEST_TIME_S, LATEST_TIME_S
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.formats.times.zones import offsets_at, offsets_on_clock
from tests.support.times import MOMENT, SPELLINGS


def table(*times, header="time", position="40.7\t-74"):
    return f"user\tplace\tlat\tlon\t{header}\n" + "".join(f"8\ta\t{position}\t{x}\n" for x in times)


def local(batch, spelling="%Y-%m-%d %H:%M%z"):
    rows = batch.visits.select("time_s", "offset_s").rows()
    return [local_datetime(*row).strftime(spelling) for row in rows]


@pytest.mark.parametrize("text", [*SPELLINGS, "4/25/2012 2:00 PM", "41024.583333333"])
def test_spellings_of_one_moment(read, text):
    assert read(table(text)).visits.select("time_s", "offset_s").rows() == [(MOMENT, -14400)]


def test_spellings_can_be_mixed(read):
    assert read(table(*SPELLINGS)).visits["time_s"].to_list() == [MOMENT] * len(SPELLINGS)


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "2012-02-30 10:00", "2012-04-25 25:00", "1970-01-01 00:00", "14:00", "0"),
        *("9999-01-01 00:00", "9" * 40, "1.33538E+12", "2012-04-25 14:00 IST"),
        *("2012-04-25 14:00+99:00", "2012-04-25 14:00 Mars/Olympus", "soon Europe/Paris"),
    ],
)
def test_a_bad_time_costs_one_row(read, text):
    batch = read(table("2012-04-25T18:00:00Z", text))
    assert batch.visits["time_s"].to_list() == [MOMENT]
    assert [(skip.rows, skip.first_line) for skip in batch.skipped] == [(1, 3)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("date\ttime", "25/04/2012\t14:00"),
        ("date\ttime", "2012-04-25 00:00:00\t1899-12-31 14:00:00"),
        ("date\ttime", "2012-04-25\t1335376800"),
        ("date", "2012-04-25 14:00"),
        ("Time (UTC)", "2012-04-25 18:00"),
        ("Time (UTC+2)", "2012-04-25 20:00"),
        ("date\ttime", "41024\t0,583333333"),
        ("date\ttime", "20120425\t14.00"),
        ("date\ttime\tAM/PM", "4/25/2012\t2:00\tPM"),
        ("time\tAM/PM", "4/25/2012 2:00 PM\tPM"),
        ("time\toffset", "2012-04-25 20:00\t120"),
        ("time\toffset", "2012-04-25 23:30\t5.5"),
        ("time\toffset", "2012-04-25 20:00\t+0200"),
        ("time\ttimezone", "2012-04-25 20:00\tEurope/Paris"),
        ("utc_time\tlocal_time", "2012-04-25 18:00\t2012-04-25 14:00"),
    ],
)
def test_a_time_spread_over_columns(read, header, cells):
    assert read(table(cells, header=header)).visits["time_s"].to_list() == [MOMENT]


def test_hours_and_days_are_those_of_the_place(read):
    times = ["2024-03-02T04:00:00Z", "2024-03-04T17:00:00Z", "2024-03-11T16:00:00Z"]
    batch = read(table(*times, position="34.05\t-118.24"))
    assert local(batch, "%a %H:%M") == ["Fri 20:00", "Mon 09:00", "Mon 09:00"]


def test_zoneless_times_are_local_unless_a_zone_is_given(read):
    by_place, by_option = (read(table("2012-04-25 14:00"), timezone=x) for x in (None, "UTC"))
    assert local(by_place) == ["2012-04-25 14:00-0400"]
    assert "local time at each row's place" in by_place.notes[-1]
    assert local(by_option) == ["2012-04-25 10:00-0400"]
    assert "as UTC, as the timezone option (--timezone)" in by_option.notes[-1]
    assert read(table("2012-04-25T18:00Z"), timezone="Asia/Tokyo").visits["time_s"][0] == MOMENT


def test_times_that_a_clock_change_skips_or_repeats_are_kept(read):
    batch = read(table("2024-03-10 02:30", "2024-11-03 01:30"))
    assert local(batch) == ["2024-03-10 03:30-0400", "2024-11-03 01:30-0400"]


def test_one_row_settles_the_date_order(read):
    batch = read(table("3/4/2012 10:00", "25/4/2012 10:00"))
    assert local(batch, "%d %b") == ["03 Apr", "25 Apr"]
    assert "day first" in batch.notes[1]


def test_a_year_that_could_come_first_is_pointed_out(read):
    assert "'13-03-28' on line 2 is 2028-03-13" in read(table("13-03-28 10:00")).notes[2]


def test_a_month_in_another_language_is_named(read, refusal):
    for message in refusal(table("3 Mai 2012")), read(table("3 Mai 2012", "3 Apr 2012")).notes[-1]:
        assert "'3 Mai 2012' on line 2" in message and "English" in message


def test_an_unsettled_date_order_is_an_error(read, refusal):
    ambiguous = table("4/4/2012 10:00", "3/4/2012 10:00")
    assert "'3/4/2012' on line 3" in refusal(ambiguous)
    assert "--date-order" in refusal(table("25/4/2012 10:00", "4/26/2012 10:00"))
    assert local(read(ambiguous, date_order="mdy"), "%d %b") == ["04 Apr", "04 Mar"]


@pytest.mark.parametrize("other", ["local_time", "date"])
def test_time_columns_that_disagree_need_a_choice(read, refusal, other):
    content = table("2012-04-25 18:00Z\t2012-04-25 14:00+00:00", header=f"timestamp\t{other}")
    message = refusal(content)
    assert "'timestamp'" in message and f"'{other}'" in message and "--column time=" in message
    assert read(content, columns={"time": "timestamp"}).visits["time_s"][0] == MOMENT


@pytest.mark.parametrize("zone", ["EST", "EDT", "America/Toronto"])
def test_a_zone_in_the_header_must_fit_the_place(read, refusal, zone):
    rows = "2012-01-25 14:00", "2012-04-25 14:00"
    assert local(read(table(*rows, header=f"Time ({zone})")), "%H%z") == ["14-0500", "14-0400"]
    in_paris = table(*rows, header=f"Time ({zone})", position="48.9\t2.3")
    assert "line 2" in refusal(in_paris) and "--timezone" in refusal(in_paris)
    assert read(in_paris, timezone="America/New_York").visits["time_s"][1] == MOMENT


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Etc/GMT+12"]),
    st.integers(EARLIEST_TIME_S, LATEST_TIME_S),
)
def test_offsets_match_the_zone_database_through_a_year(zone, start):
    times = list(range(start, start + 366 * 86_400, 40_000))
    columns = pl.Series([zone] * len(times)), pl.Series(times)
    assert offsets_at(*columns).to_list() == [offset_at(zone, x) for x in times]
    clocks = [datetime.fromtimestamp(x, UTC).replace(tzinfo=ZoneInfo(zone)) for x in times]
    assert (columns[1] - offsets_on_clock(*columns)).to_list() == [x.timestamp() for x in clocks]
