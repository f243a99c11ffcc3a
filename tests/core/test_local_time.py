from datetime import UTC, date, datetime

import pytest

from nextstop.core.local_time import EPOCH, is_day_off, offset_at, zone_at


def test_zone_and_offset_follow_the_place_and_the_season():
    zone = zone_at(34.05, -118.24)
    assert zone == "America/Los_Angeles"
    assert offset_at(zone, int(datetime(2024, 1, 5, tzinfo=UTC).timestamp())) == -8 * 3600
    assert offset_at(zone, int(datetime(2024, 7, 5, tzinfo=UTC).timestamp())) == -7 * 3600


@pytest.mark.parametrize(
    ("zone", "day", "off"),
    [
        ("America/New_York", date(2012, 7, 4), True),
        ("America/New_York", date(2012, 7, 5), False),
        ("America/New_York", date(2012, 7, 7), True),
        ("Europe/London", date(2012, 7, 4), False),
        ("Asia/Riyadh", date(2024, 3, 8), True),  # a Friday
        ("Etc/GMT+9", date(2024, 3, 9), True),
        ("Etc/GMT+9", date(2024, 3, 8), False),
    ],
)
def test_days_off(zone, day, off):
    assert is_day_off(zone, (day - EPOCH).days) is off
