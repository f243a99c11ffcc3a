import re
from datetime import datetime

import numpy as np
import pytest

from nextstop.core.local_time import zone_at, zone_named
from nextstop.core.places.catalogue import Catalogue, columns_of
from nextstop.core.records.places import Place

HELSINKI, BANGKOK, NEW_YORK = (60.17, 24.94), (13.75, 100.5), (40.7, -74.0)
LONDON = 51.51, -0.12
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
        (WEEKDAYS, BANGKOK, "2024-04-02T12:00+07:00", 0, 1),
        ("Fr 22:00-04:00", HELSINKI, "2024-04-06T02:30+03:00", 60, 1),
        ("24/7", HELSINKI, "2024-04-06T02:30+03:00", 10**6, 1),
        ("sunrise-sunset", HELSINKI, "2024-06-20T22:00+03:00", 0, 1),
        ("sunrise-sunset", HELSINKI, "2024-12-20T16:00+02:00", 0, -1),
        ("Mo\u2013Fr 10:00\u201318:00;", HELSINKI, "2024-04-02T20:00+03:00", 0, -1),
        ('10:00-18:00, Tu 18:00-20:00 "on request"', HELSINKI, "2024-04-02T17:00+03:00", 0, 1),
        ('10:00-18:00, Tu 18:00-20:00 "on request"', HELSINKI, "2024-04-02T17:00+03:00", 90, 0),
        ('11:00-15:00 open "Lunch"', HELSINKI, "2024-04-02T12:00+03:00", 0, 1),
        ("Mo-Fr 10-18 Sa10:00-14:00", HELSINKI, "2024-04-02T17:00+03:00", 0, 1),
        ("Mo-Fr 10-18 Sa10:00-14:00", HELSINKI, "2024-04-06T19:00+03:00", 0, -1),
        ("Mo-Fr 9-5", HELSINKI, "2024-04-02T20:00+03:00", 0, 0),
        ("10:00-18:00 Mo-Fr 10:00-14:00 Sa", HELSINKI, "2024-04-02T17:00+03:00", 0, 0),
        ("only in summer", HELSINKI, "2024-04-02T12:00+03:00", 0, 0),
        ("Mo 10:00-11:00; " * 40, HELSINKI, "2024-04-02T12:00+03:00", 0, 0),
    ],
)
def test_hours_are_read_in_the_places_own_time(hours, at, when, minutes, expected):
    assert states(catalogue_of(hours, None, at=at), when, minutes) == [expected, 0]


def told(hours, when, at=HELSINKI):
    """What a result says at a local time."""
    time_s = int(datetime.fromisoformat(when).replace(tzinfo=zone_named(zone_at(*at))).timestamp())
    catalogue = catalogue_of(hours, at=at)
    (place,) = catalogue.with_open_state([catalogue[0]], time_s)
    assert place == catalogue[0]
    assert (
        catalogue.open_at(np.arange(1), time_s)[0] == {True: 1, None: 0, False: -1}[place.is_open]
    )
    return place


# In 2024, 6 April was a Saturday, and 31 March was Easter Sunday.
MEANINGS = {
    "Fr-Sa 18:00-03:00; Su 13:00-21:00": {"04-07 02:30": True, "04-07 03:00": False},
    "Tu-Sa 18:00-27:00; Su,Mo off": {"04-07 00:30": True, "04-08 00:30": False},
    "18:00-03:00; Su off": {"04-07 01:00": True, "04-07 19:00": False, "04-08 01:00": None},
    "18:00-03:00; PH off": {"05-01 01:00": True, "05-01 19:00": False, "05-02 01:00": False},
    "08:00-18:00; PH Su off": {"04-07 10:00": True, "04-01 10:00": True, "03-31 10:00": False},
    "08:00-18:00; PH, Su off": {"04-07 10:00": False, "04-01 10:00": False},
    "08:00-18:00; Su PH off": {"04-07 10:00": None, "03-31 10:00": False, "04-02 10:00": True},
    "08:00-18:00; PH -1 day 08:00-12:00": {"04-30 13:00": False, "05-01 13:00": True},
    "08:00-18:00; Dec 27,Su off": {"12-27 10:00": False, "04-07 10:00": False},
    "08:00-18:00; PH,Dec 27 off": {"12-27 10:00": False, "05-01 10:00": False},
    "Mo-Fr 12:00-20:00; SH Mo-Fr 09:00-13:00": {
        "04-02 12:30": True,
        "04-02 16:00": None,
        "04-06 10:00": False,
    },
    "08:00-18:00; Dec 25, Jan 01 off": {"12-25 10:00": False, "01-02 10:00": True},
    "Apr-Jun, Sep-Oct 10:00-14:00": {
        "05-02 11:00": True,
        "05-02 15:00": False,
        "07-02 11:00": False,
    },
    "Sep 07-12,16: 11:00-19:00": {"09-16 12:00": True, "09-15 12:00": False},
    "Mo-Su 10:00-17:00; Nov Th[4] off": {"11-28 12:00": False, "11-21 12:00": True},
    "Nov-Mar off": {"07-02 12:00": None, "12-02 12:00": False},
    "12:00-13:00 off": {"07-02 11:00": None, "07-02 12:30": False},
    "08:00-18:00; We 12:00-13:00 off": {"04-03 11:00": True, "04-03 12:30": False},
    "off": {"07-02 12:00": False},
    'off "by appointment"': {"07-02 12:00": None},
    "Sa 23:00+": {"04-06 22:00": False, "04-06 23:30": True, "04-07 02:00": None},
    "10:00-18:00+": {"04-06 17:00": True, "04-06 21:00": None, "04-07 09:00": False},
    "2019 Jun-Aug 10:00-18:00": {"07-02 12:00": None, "01-02 02:00": None},
    "2024 Jun 01-2024 Aug 31 10:00-18:00": {"05-02 12:00": False, "09-02 12:00": None},
    "2024 Oct 01-2024 Mar 31 10:00-18:00; Su 10:00-12:00": {"11-04 12:00": None},
    "Sep 20-10 10:00-18:00": {"12-04 20:00": None},
    "Mo-Fr 9:00-5:00": {"04-02 12:00": True, "04-02 20:00": None, "04-07 12:00": False},
    "Tu 18:00-10:00": {"04-02 12:00": None, "04-04 12:00": False},
    "Sa 23:00-08:00": {"04-07 07:00": True, "04-06 12:00": False},
    "Tu dusk-19:00": {"04-02 18:00": None},
    "(sunset-01:00)-sunrise": {"04-02 19:30": True, "04-02 18:30": False, "04-03 06:00": True},
    'We 10:00-13:00 || "by appointment"': {"04-03 11:00": True, "04-03 15:00": None},
    'We 10:00-13:00||"by appointment"; PH off': {"05-01 11:00": False},
    'Mo-Fr 09:00-17:00 "Sa by appointment"': {"04-06 12:00": None},
    'Mo-Fr 09:00-17:00; Su "ring"': {"04-07 12:00": None, "04-06 12:00": False},
    '24/7 open "Store" || Mo-Fr 08:00-20:00; Sa 09:00-18:00 open "Drugs"': {"04-06 22:00": True},
    'Mo-Fr 11:00-15:00 open "Lunch"; We 17:00-22:00 open "Dinner"': {
        "04-03 12:00": None,
        "04-03 16:00": False,
    },
    "Mo-Fr 09:00-12:00; Mo-Fr 14:00-18:00": {"04-02 10:00": True, "04-02 13:00": False},
    "Mo-Fr 11:00-15:00; Mo-Su 17:00-22:00": {"04-02 12:00": True, "04-06 12:00": False},
    "Mo-Su 18:00-23:00; Su 10:00-14:00": {"04-07 19:00": False},
    "Dec-Mar": {"01-02 03:00": None, "04-02 12:00": False},
    "Mon - Fri 11am - 11pm, Sun 2pm - 10pm": {"04-02 22:00": True, "04-07 13:00": False},
    "Mo-Fr 5:00-10:00pm": {"04-02 08:00": None},
}


@pytest.mark.parametrize("hours", MEANINGS)
def test_hours_are_read_as_mappers_mean_them(hours):
    assert {x: told(hours, f"2024-{x}").is_open for x in MEANINGS[hours]} == MEANINGS[hours]


@pytest.mark.parametrize(
    ("hours", "when", "until"),
    [
        ("10:00-14:00,14:00-18:00", "2024-04-02 11:00", "2024-04-02T18:00:00+03:00"),
        ("Sa 18:00-23:59; Su 00:00-05:00", "2024-03-30 19:00", "2024-03-31T05:00:00+03:00"),
        ("Mo-Fr 00:00-24:00", "2024-04-02 11:00", "2024-04-06T00:00:00+03:00"),
        ("10:00-18:00+", "2024-04-02 11:00", "2024-04-02T18:00:00+03:00"),
        ("10:00+", "2024-04-02 10:30", None),
        ("24/7", "2024-04-02 11:00", None),
        ("10:00-18:00", "2024-04-02 19:00", None),
    ],
)
def test_a_result_says_until_when(hours, when, until):
    found = told(hours, when).open_until
    assert (found and found.isoformat()) == until


@pytest.mark.parametrize(
    ("at", "day", "name"),
    [
        (LONDON, "2027-12-25", "Christmas Day"),
        (LONDON, "2027-12-27", "Christmas Day (observed)"),
        (NEW_YORK, "2027-12-25", "Christmas Day"),
        (LONDON, "2024-04-01", "Easter Monday"),
        ((55.95, -3.19), "2024-04-01", None),  # Edinburgh
        ((48.14, 11.58), "2024-01-06", "Epiphany"),  # Munich
        ((52.52, 13.4), "2024-01-06", None),  # Berlin
        ((21.03, 105.85), "2024-09-02", "National Day"),  # Hanoi
        (BANGKOK, "2024-09-02", None),
        ((30.0, -40.0), "2024-12-25", None),  # at sea
    ],
)
def test_a_holiday_shuts_the_place_or_else_is_warned_of(at, day, name):
    shut, usual = (told(x, f"{day} 12:00", at) for x in ("09:00-17:00; PH off", "09:00-17:00"))
    assert (shut.is_open, shut.holiday) == (name is None, None)
    assert (usual.is_open, usual.holiday) == (True, name)


def test_hours_mention_a_holiday_by_its_date_but_not_by_its_season():
    assert told("24/7; Dec 24-26 10:00-14:00", "2024-12-25 12:00").holiday is None
    for hours in "Oct-Mar 10:00-14:00", "24/7; PH Su off":
        assert told(hours, "2024-12-25 12:00").holiday == "Christmas Day"


def test_school_holidays_count_where_their_dates_are_known():
    hours, munich = "Mo-Fr 15:00-20:00; SH Mo-Fr 09:00-13:00", (48.14, 11.58)
    days = "2024-01-23", "2024-08-13"
    assert [told(hours, f"{x} 16:00", munich).is_open for x in days] == [True, False]


def test_no_mixture_of_the_syntax_raises():
    words = re.findall(r'"[^"]*"|[\w:]+|.', " ".join(MEANINGS) + " easter week 53/2 9999 Feb 30")
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(words, rng.integers(1, 9))) for _ in range(3000)]
    assert set(states(catalogue_of(*texts), "2024-12-25T12:00+02:00")) == {-1, 0, 1}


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
