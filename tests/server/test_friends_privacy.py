"""The strangers' property, for those who are nearly friends, and for what friends never learn."""

import time
from datetime import UTC, datetime
from random import Random

import pytest

from nextstop.core.crowd import boundary_before
from tests.server.test_strangers import (  # noqa: F401 (a fixture)
    BUSY,
    QUIET,
    SPOTS,
    Stranger,
    api,
    replies,
    set_clock,
)
from tests.support.api import as_fixes, items, ok
from tests.support.friends import befriend, check_in
from tests.support.lives import CAFE, HOME, commuter, moved

pytestmark = pytest.mark.only_on("sqlite")
THURSDAYS = range(3, 45, 7)
LATER_S = 2 * 86_400  # by when anything that will show has shown


@pytest.fixture
def look(api, monkeypatch):  # noqa: F811
    """Ada sings with her friend Pal. Gives all her replies, as they are so long from now."""
    api.engine.add_place("hall", *moved(CAFE, 0, 900), name="Hall", category="Choir Hall")
    rows = [(user, "hall", day, 21) for user in ("ada", "pal") for day in THURSDAYS]
    check_in(api.engine, [*rows, ("pal", "quiet0", 4, 12)])
    befriend(api.engine, "ada", "pal")
    today_s = time.time()

    def look(after_s=LATER_S):
        set_clock(monkeypatch, today_s + after_s)
        found = replies(api, api.ada, "ada", friend="pal")
        set_clock(monkeypatch, today_s)
        return found

    assert items(api.ada.get("/v1/users/ada/shared-routines"), "users") == [["ada", "pal"]]
    return look


def test_a_request_a_former_friend_and_a_friends_friend_change_nothing(api, look):  # noqa: F811
    engine, rng, before = api.engine, Random(3), look()
    engine.add_friend("u0", "ada")
    befriend(engine, "u1", "ada")
    assert look() != before
    engine.remove_friend("u1", "ada")  # had she ended it, her own export would say so
    engine.add_friend("u1", "ada")
    befriend(engine, "pal", "u2")
    # No place gets a third visitor, who would count as one of the crowd.
    for user, place in zip(("u0", "u1", "u2"), QUIET, strict=True):
        stranger = Stranger(api, user, [place], rng)
        for _ in range(6):
            stranger.act()
    assert look() == before


def test_nothing_on_the_never_list_changes_a_byte(api, look):  # noqa: F811
    engine, pal, url = api.engine, api.holding("user", "pal"), "/v1/users/pal"
    never = {"clinic": "Clinic", "bank": "Bank", "flat": "Apartment", "den": "Bar", "nook": "Bar"}
    for i, (place, category) in enumerate(never.items()):
        engine.add_place(place, *moved(CAFE, 500 * i, -900), place, category, place == "den")
    meetings = [(place, day + 1, 8 + 2 * i) for i, place in enumerate(never) for day in THURSDAYS]
    check_in(engine, [("ada", *meeting) for meeting in meetings])
    before = look()

    # He meets her at all of those, hides one, and tracks his nights over a café and his work.
    check_in(engine, [("pal", *meeting) for meeting in meetings])
    nook = next(area for area in items(pal.get(f"{url}/areas")) if area["name"] == "nook")
    ok(pal.patch(f"{url}/areas/{nook['id']}", json={"hidden": True}))
    nights = [
        (t, *SPOTS["quiet1"]) for t, *spot in commuter(4, 50) if abs(spot[1] - HOME[1]) < 1e-3
    ]
    ok(pal.post(f"{url}/fixes", json=as_fixes(nights)))
    # His visit made alone was at another time, and he goes there and to the hall alone again.
    alone = next(visit for visit in engine.visits("pal") if visit.place_id == "quiet0")
    engine.delete_visit("pal", alone.id)
    check_in(engine, [("pal", "quiet0", 20, 9), ("pal", "quiet0", 61, 9), ("pal", "hall", 60, 9)])
    # And he arrives somewhere new, a minute before the last boundary at which she looks.
    arrival_s = boundary_before(int(time.time()) + LATER_S) - 60
    engine.add_visit("pal", "quiet2", datetime.fromtimestamp(arrival_s, UTC))
    assert look() == before
