from datetime import date, datetime

import pytest

import nextstop

HELSINKI = 60.17, 24.94
FRIDAY = datetime.fromisoformat("2024-12-20T23:30")


@pytest.mark.parametrize(
    ("hours", "friday", "sunday"),
    [
        ("Mo-Fr 11:00-14:00,17:00-22:00", (["11:00-14:00", "17:00-22:00"], False), ([], False)),
        ("Fr-Sa 18:00-02:00", (["18:00-02:00"], False), ([], False)),
        ("24/7", (["00:00-24:00"], False), (["00:00-24:00"], False)),
        ('Fr 10:00-12:00; Su "by appointment"', (["10:00-12:00"], False), ([], True)),
    ],
)
def test_a_week_of_hours_starts_on_the_places_own_day(engine, hours, friday, sunday):
    engine.add_place("bar", *HELSINKI, "Bar", "bar", opening_hours=hours)
    days = engine.opening_days("bar", FRIDAY)
    assert [x.day for x in days] == [date(2024, 12, 20 + k) for k in range(7)]
    assert [(x.times, x.in_doubt) for x in (days[0], days[2])] == [friday, sunday]
    assert [days[0].holiday, days[5].holiday] == [None, "Christmas Day"]


def test_unknown_hours_give_no_days_and_a_private_place_none_at_all(engine):
    engine.add_place("bar", *HELSINKI, "Bar", "bar")
    engine.add_place("flat", *HELSINKI, private=True, opening_hours="24/7")
    assert engine.as_user("ann").opening_days("bar") == []
    with pytest.raises(nextstop.NotFoundError):
        engine.as_user("ann").opening_days("flat")
