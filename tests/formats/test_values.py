"""Tables, JSON and XML accept the same spellings, because they share their parsers."""

from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from nextstop.core.limits import EARLIEST_TIME_S, LATEST_TIME_S
from nextstop.formats.times.clock import Clock
from nextstop.formats.times.parser import parse_times
from tests.support.times import MOMENT, SPELLINGS


def each_format(times, lat="40.7", lon="-74"):
    yield "lat\tlon\ttime\n" + "".join(f"{lat}\t{lon}\t{time}\n" for time in times)
    yield [{"_type": "location", "lat": lat, "lon": lon, "tst": time} for time in times]
    points = (f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>' for time in times)
    yield f"<gpx><trk>{''.join(points)}</trk></gpx>"


def test_every_format_reads_every_spelling_of_a_time(read):
    times = [*SPELLINGS, "\u00a02012-04-25T18:00:00Z\u00a0"]
    for content in each_format(times):
        fixes = read(content, timezone="America/New_York").fixes
        assert (fixes["time_ms"] // 1000).to_list() == [MOMENT] * len(times)


@pytest.mark.parametrize(
    "position",
    [
        ("40,75", "\u221273,5"),
        ("40.75 N", "073.5W"),
        ("40°45\u203200\u2033N", "W 73° 30.0\u2032"),
        ("\u00a040.75\u00a0", "\u202f-73.5"),
    ],
)
def test_every_format_reads_every_spelling_of_a_position(read, position):
    for content in each_format(["2012-04-25T18:00:00Z"], *position):
        assert read(content).fixes.select("lat", "lon").rows() == [(40.75, -73.5)]


def test_no_format_guesses_the_order_of_a_date(read, refusal):
    for content in each_format(["3/4/2012 10:00"]):
        assert "--date-order" in refusal(content)
        assert read(content, date_order="mdy", timezone="UTC").fixes["time_ms"][0] == 1330855200000


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(EARLIEST_TIME_S * 1000, LATEST_TIME_S * 1000 - 10**8),
    st.sampled_from(["%FT%TZ", "%F %T.%f-03:30", "%FT%T.%f+05:45", "%a %b %d %T +0000 %Y", "%s"]),
)
def test_the_quick_way_for_columns_agrees_with_the_parser(time_ms, spelling):
    text = datetime.fromtimestamp(time_ms / 1000, UTC).strftime(spelling)
    clock_ms, offset_s, date, *_ = parse_times(pl.Series([text])).row(0)
    assert date is None and clock_ms - offset_s * 1000 == Clock().time_ms(text, None, None)
