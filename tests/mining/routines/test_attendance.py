from nextstop.mining.forecast import next_arrivals
from nextstop.mining.routines import attendance_of
from tests.support.histories import CLUB, HOME, MONDAY, WORK, history, moment


def attendance(stays, days, area):
    known = history(stays, range(days)).until(moment(days))
    (pattern,) = [pattern for label, pattern in known.routines if label == area]
    return attendance_of(pattern, known.arrivals(area), known.observed), known


def test_a_day_spent_wholly_at_home_is_a_hit_and_no_arrival_is_due_on_it():
    stays = [(HOME, day, 18, 38 if day % 7 == 5 else 14) for day in range(55) if day % 7 < 6]
    found, known = attendance(stays, 55, HOME)
    assert list(found.calendar.values()) == ["hit"] * 21
    assert MONDAY + 48 in found.calendar and found.pattern.probability > 0.8
    assert next_arrivals(known, moment(55, 20))[0].time_s == moment(56, 18)


def test_the_words_follow_the_calendar():
    days = [day for day in range(70) if day % 7 < 5]
    found, _ = attendance([(WORK, day, 10, 6) for day in days], 87, WORK)
    assert list(found.calendar.values()).count("hit") == 9
    assert found.pattern.describe() == "some weekdays around 10:00"


def test_an_arrival_far_from_the_usual_time_is_no_hit():
    stays = [(CLUB, 1 + 7 * week, {8: 23.6, 9: 14}.get(week, 12), 0.2) for week in range(10)]
    found, _ = attendance(stays, 70, CLUB)
    assert list(found.calendar.values()) == ["hit"] * 8 + ["miss", "hit"]
    assert found.pattern.describe() == "most Tuesdays around 12:00"
