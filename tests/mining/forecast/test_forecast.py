from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from nextstop.core.local_time import date_of
from nextstop.mining.forecast import (
    Backtest,
    backtest,
    doubts,
    expected_arrivals,
    explains,
    next_arrivals,
    score_of,
    visit_counts,
)
from nextstop.mining.forecast.backtesting import PAIR
from nextstop.mining.forecast.days_off import kept_holiday
from nextstop.mining.forecast.network import predict
from tests.support.histories import ABROAD, CLUB, HOME, MONDAY, WORK, commute, history, moment


def forecast(stays, day, hour=0, days=7, tracked=None):
    now_s = moment(day, hour)
    known = history(stays, range(day + (hour > 0)) if tracked is None else tracked).until(now_s)
    return expected_arrivals(known, now_s, days)


def days_at(area, found, least=0):
    return [x.day - MONDAY for x in found if x.label == area and x.probability >= least]


def test_a_commute_is_forecast_and_a_weekend_spent_at_home_has_no_arrival():
    found = forecast(commute(56), 56)
    assert days_at(WORK, found, 0.7) == days_at(HOME, found) == [56, 57, 58, 59, 60]
    assert {(x.label, x.time.hour, x.time.minute) for x in found} == {(WORK, 9, 0), (HOME, 18, 0)}
    assert [x.stay_minutes for x in found if x.label == HOME] == [870] * 4 + [3750]


@pytest.mark.parametrize(
    "is_due", [lambda day: date_of(MONDAY + day).day == 12, lambda day: day % 9 == 3]
)
def test_a_cycle_that_is_not_weekly_is_forecast_on_its_days_alone(is_due):
    stays = commute(280) + [(CLUB, day, 17.2, 0.5) for day in range(280) if is_due(day)]
    found = forecast(stays, 280, days=14)
    assert days_at(CLUB, found) == days_at(CLUB, found, 0.5) == [*filter(is_due, range(280, 294))]


def test_each_weekday_has_its_own_time_and_the_range_follows_the_spread():
    tuesdays = [(CLUB, 1 + 7 * week, 19 + (week % 3 - 1) * 1.0, 1) for week in range(12)]
    saturdays = [(CLUB, 5 + 7 * week, 10, 2) for week in range(12)]
    tuesday, saturday = forecast(tuesdays + saturdays, 84)
    assert (tuesday.time.hour, saturday.time.hour, saturday.stay_minutes) == (19, 10, 120)
    assert (tuesday.earliest.hour, tuesday.latest.hour) == (17, 20)
    assert (saturday.earliest.hour, saturday.latest.hour) == (9, 10)


def test_likely_stays_never_overlap_even_when_habits_do():
    hours = {HOME: 9, WORK: 12, CLUB: 15}
    found = forecast([(x, day, hours[x], 20) for day in range(56) for x in hours], 56, days=3)
    assert [x.stay_minutes for x in found] == [180, 180, 1080] * 3


def test_an_unlikely_arrival_cuts_no_stay_short():
    late = [(CLUB, day, 18.4, 1) for day in (2, 7, 11, 17, 22, 28, 32, 37, 43, 46, 49, 52)]
    found = forecast(commute(56) + late, 56, days=4)
    assert days_at(CLUB, found) and not days_at(CLUB, found, 0.5)
    assert {x.stay_minutes for x in found if x.label == HOME} == {870}


def test_an_area_has_an_arrival_for_each_time_and_the_routine_names_only_its_own():
    stays = [(CLUB, day, 11.5, 1) for day in range(56)]
    stays += [(CLUB, day, 19, 0.5) for day in range(56) if day % 3]
    lunch, dinner = forecast(stays, 56, days=1)
    assert (lunch.time.hour, lunch.stay_minutes, lunch.habits) == (11, 60, (0,))
    assert (dinner.time.hour, dinner.stay_minutes, dinner.habits) == (19, 30, ())
    assert lunch.latest < dinner.earliest and 0.4 < dinner.probability < 0.75 < lunch.probability
    assert visit_counts(history(stays, range(56)), dinner, MONDAY + 56)[0].startswith(
        "at about this time on "
    )
    assert [x.time.hour for x in forecast([*stays, (CLUB, 56, 11.5, 1)], 56, 13, 0)] == [19]


def test_a_day_with_its_own_time_is_the_routines_next_but_is_not_explained_by_its_words():
    stays = [(CLUB, day, 17 if day % 7 == 0 else 19, 1) for day in range(84)]
    known = history(stays, range(84))
    monday, tuesday = expected_arrivals(known, moment(84), 2)
    assert (monday.time.hour, tuesday.time.hour) == (17, 19)
    assert next_arrivals(known, moment(84)) == {0: monday}
    assert [explains(known.habits[0].pattern, x) for x in (monday, tuesday)] == [False, True]


def test_arrivals_at_all_hours_or_on_too_few_days_have_no_time():
    found = forecast([(CLUB, day, day * 7 % 23, 0.5) for day in range(56)], 56)
    assert len(found) == 7 and not any(x.is_timed for x in found)
    stays = [(CLUB, day, 19, 1) for day in range(2)]
    first = forecast(stays, 2)[0]
    assert not first.is_timed
    assert doubts(history(stays, range(2)), first, MONDAY + 2) == [
        "This rests on only 2 days of data"
    ]


def test_of_two_places_at_one_time_the_likelier_keeps_it_unless_they_go_together():
    either = [(CLUB if day % 5 in (0, 3) else WORK, day, 9, 1) for day in range(4, 60)]
    found = forecast(either, 60)
    timed = [x.day - MONDAY for x in found if x.is_timed]
    assert timed == list(range(60, 67)) and len(found) > 7
    assert all(x.rival.probability >= x.probability for x in found if not x.is_timed)
    both = forecast([(x, day, 9, 0) for day in range(56) for x in (WORK, CLUB)], 56, days=1)
    assert [x.is_timed for x in both] == [True, True] and both[1].time_s - both[0].time_s == 600


def test_an_arrival_around_midnight_is_listed_once_a_night():
    found = forecast([(HOME, day, 23.5 + day % 3 * 0.4, 8) for day in range(55)], 56)
    assert len(found) >= 6
    assert min(b.time_s - a.time_s for a, b in pairwise(found)) > 20 * 3600


def test_the_last_day_is_covered_to_its_end_and_nobody_arrives_twice():
    found = forecast([*commute(56), (WORK, 56, 8, 8)], 56, 8.5, days=1)
    assert [(x.label, x.day - MONDAY) for x in found] == [(HOME, 56), (WORK, 57), (HOME, 57)]


def test_confidence_fades_once_the_record_stops():
    def best(day):
        found = forecast(commute(56), day, tracked=range(56))
        return max((x.probability for x in found), default=0)

    assert best(56) > 0.8 and 0.2 < best(70) < 0.6 and best(136) == 0


def test_nothing_out_of_reach_is_forecast_and_home_is_unlikely_from_abroad():
    stays = [*commute(56), (ABROAD, 56, 6, 2)]
    found = forecast(stays, 56, 8, days=4)
    assert 56 not in days_at(WORK, found) + days_at(HOME, found)  # the flight takes until 18:50
    assert days_at(WORK, found, 0.5) == []
    known = history(stays, range(57)).until(moment(56, 8))
    assert "km away" in doubts(known, found[-1], MONDAY + 56)[0]


def test_reasons_count_the_days_with_data():
    stays = [(CLUB, day, 19, 1) for day in (1, 8, 22)]
    known = history(stays, [day for day in range(28) if day != 15])
    (tuesday,) = expected_arrivals(known, moment(28), 7)
    assert visit_counts(known, tuesday, MONDAY + 28) == [
        "on 3 of the last 3 Tuesdays with data",
        "on 1 of the last 14 days with data",
    ]
    assert doubts(known, tuesday, MONDAY + 40) == ["There has been no data for 13 days"]


def test_a_backtest_sees_no_future_and_scores_only_observed_days():
    stays = [stay for stay in commute(42) if stay[1] != 38] + [(CLUB, 36, 17.2, 0.5)]
    found = backtest(history(stays, [day for day in range(42) if day != 38]))
    score = score_of([found])
    assert (score.weeks, score.visits, score.forecasts) == (2, 19, 18)
    assert score.precision == score.last_week_precision == 1
    assert score.recall == score.last_week_recall == round(18 / 19, 4)
    assert score_of([backtest(history([], []))]).precision is None


def test_precision_at_the_recall_of_last_week():
    rows = [(0.9, 0, 1), (0.7, 1, 0), (0.5, 1, 1), (0.1, 1, 0), (0.1, 0, 0), (0, 1, 1)]
    score = score_of([Backtest(1, np.array(rows, PAIR))])
    assert (score.last_week_precision, score.precision_at_last_week_recall) == (0.5, 0.6667)
    assert [(x.high, x.forecasts, x.came_true) for x in score.calibration] == [
        (0.2, 2, 0),
        (0.6, 1, 1),
        (0.8, 1, 0),
        (1.0, 1, 1),
    ]


def test_the_network_clips_scales_applies_its_layers_and_averages_its_members():
    def logistic(x):
        return 1 / (1 + np.exp(-x))

    ones = np.ones((2, 1, 1))
    weights = {"low": 0, "high": 3, "mean": 1, "scale": 2, "last.bias": [[[-1]], [[0]]]}
    weights |= {"first.weight": ones, "second.weight": 2 * ones, "last.weight": 3 * ones}
    weights |= {"first.bias": 0, "second.bias": 0}
    second = 2 * logistic(1)
    logit = 3 * second * logistic(second)
    expected = (logistic(logit - 1) + logistic(logit)) / 2
    assert predict(weights, np.array([[9.0]])) == pytest.approx([expected])


@pytest.mark.parametrize("works_holidays", [False, True])
def test_work_is_forecast_on_christmas_day_only_for_someone_who_works_on_holidays(works_holidays):
    zone, christmas, veterans_day = "America/New_York", 359, 315
    stays = [x for x in commute(357) if works_holidays or not kept_holiday(zone, MONDAY + x[1])]

    def at_work(monday):
        known = replace(history(stays, range(monday)), zones=[zone] * 4).before(MONDAY + monday)
        found = expected_arrivals(known, moment(monday, 5), 5)
        return known, {x.day - MONDAY: x for x in found if x.label == WORK}

    known, week = at_work(357)
    assert (christmas in week) == works_holidays and week[357].probability > 0.6
    if works_holidays:
        assert doubts(known, week[christmas], MONDAY + 357) == [
            "It is a public holiday: Christmas Day"
        ]
    assert at_work(veterans_day)[1][veterans_day].probability > 0.4
