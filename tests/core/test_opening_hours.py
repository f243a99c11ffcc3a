from datetime import datetime

import numpy as np
import pytest

from nextstop.core.local_time import zone_at
from nextstop.core.places.catalogue import Catalogue, columns_of
from nextstop.core.records.places import Place

HELSINKI, BANGKOK, NEW_YORK = (60.17, 24.94), (13.75, 100.5), (40.7, -74.0)
WEEKDAYS = "Mo-Fr 10:00-18:00; PH off"


def catalogue_of(*hours, at=HELSINKI):
    catalogue = Catalogue()
    catalogue.put(
        columns_of(
            [Place(str(i), *at, zone_at(*at), False, opening_hours=x) for i, x in enumerate(hours)]
        )
    )
    return catalogue


def states(catalogue, when, minutes=0):
    time_s = int(datetime.fromisoformat(when).timestamp())
    found = catalogue.open_at(np.arange(len(catalogue)), time_s, minutes * 60)
    assert found.dtype == np.int8
    return found.tolist()


@pytest.mark.parametrize(
    ("hours", "at", "when", "minutes", "expected"),
    [
        (WEEKDAYS, HELSINKI, "2024-04-02T10:00+03:00", 0, 1),
        ("Tu, Fr 10:00-18:00", HELSINKI, "2024-04-02T19:00+03:00", 0, -1),
        ("Mo-Tu, Fr 10:00-18:00, Sa 11:00-12:00", HELSINKI, "2024-04-02T17:00+03:00", 0, 1),
        (WEEKDAYS, HELSINKI, "2024-04-02T09:59+03:00", 30, -1),
        (WEEKDAYS, HELSINKI, "2024-04-02T17:30+03:00", 30, 1),
        (WEEKDAYS, HELSINKI, "2024-04-02T17:30+03:00", 31, -1),
        (WEEKDAYS, HELSINKI, "2024-04-02T18:00+03:00", 0, -1),
        (WEEKDAYS, HELSINKI, "2024-04-01T12:00+03:00", 0, -1),  # Easter Monday
        (WEEKDAYS, NEW_YORK, "2024-04-01T12:00-04:00", 0, 1),
        (WEEKDAYS, NEW_YORK, "2024-04-02T12:00+03:00", 0, -1),
        (WEEKDAYS, BANGKOK, "2024-04-02T12:00+07:00", 0, 1),  # no calendar of holidays
        ("Fr 22:00-04:00", HELSINKI, "2024-04-06T02:30+03:00", 60, 1),
        ("24/7", HELSINKI, "2024-04-06T02:30+03:00", 10**6, 1),
        ("sunrise-sunset", HELSINKI, "2024-06-20T22:00+03:00", 0, 1),
        ("sunrise-sunset", HELSINKI, "2024-12-20T16:00+02:00", 0, -1),
        ("Mo\u2013Fr 10:00\u201318:00;", HELSINKI, "2024-04-02T20:00+03:00", 0, -1),
        ('10:00-18:00, Tu 18:00-20:00 "on request"', HELSINKI, "2024-04-02T17:00+03:00", 0, 1),
        ('10:00-18:00, Tu 18:00-20:00 "on request"', HELSINKI, "2024-04-02T17:00+03:00", 90, 0),
        ('11:00-15:00 open "Lunch"', HELSINKI, "2024-04-02T12:00+03:00", 0, 1),
        ("Mo-Fr 10-18 Sa10:00-14:00", HELSINKI, "2024-04-02T17:00+03:00", 0, 1),
        ("Mo-Fr 10-18 Sa10:00-14:00", HELSINKI, "2024-04-06T17:00+03:00", 0, -1),
        ("Mo-Fr 9-5", HELSINKI, "2024-04-02T20:00+03:00", 0, 0),
        ("10:00-18:00 Mo-Fr 10:00-14:00 Sa", HELSINKI, "2024-04-02T17:00+03:00", 0, 0),
        ("only in summer", HELSINKI, "2024-04-02T12:00+03:00", 0, 0),
        ("Mo 10:00-11:00; " * 40, HELSINKI, "2024-04-02T12:00+03:00", 0, 0),
    ],
)
def test_hours_are_read_in_the_places_own_time(hours, at, when, minutes, expected):
    assert states(catalogue_of(hours, None, at=at), when, minutes) == [expected, 0]


def test_a_remembered_answer_is_never_a_stale_one():
    hours = WEEKDAYS, "Sa-Su 20:00-05:00", "24/7", '08:00-12:00; Su "ring"', None
    catalogue, rng = catalogue_of(*hours), np.random.default_rng(0)
    rows, time_s = np.arange(len(hours)), 1_711_670_400  # the clocks change two days later
    for step, length in rng.integers((-8, 0), (12, 20), (300, 2)) * 1800:
        time_s += step
        fresh = catalogue_of(*hours).open_at(rows, time_s, length)
        assert catalogue.open_at(rows, time_s, length).tolist() == fresh.tolist()


def test_closing_a_public_place_counts_as_a_change():
    catalogue = catalogue_of(None, None, None)
    before = catalogue.changes
    catalogue.put(columns_of([Place("own", *HELSINKI, "UTC", True)]))
    assert catalogue.changes == before
    catalogue.put(columns_of([Place("0", *HELSINKI, "UTC", False, closed=True)]))
    catalogue.put(columns_of([Place("1", *HELSINKI, "UTC", False, withdrawn=True)]))
    assert catalogue.changes == before + 2
    assert catalogue.table["closed"].tolist() == [True, True, False, False]
