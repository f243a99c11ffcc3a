import asyncio
import threading
from functools import partial

import pytest

from nextstop.core.limits import MAX_DEVICES
from nextstop.engine.dispatch import FUNCTIONS
from nextstop.server import settings
from nextstop.server.http.turns import Turns
from tests.support.api import NOON, items, ok, refusal, upload
from tests.support.open_requests import OpenRequest, statuses, until

pytestmark = pytest.mark.only_on("sqlite")
ADA = "/v1/users/ada"
FIX = {"time": NOON, "lat": 40.7, "lon": -74}
POINT = {"_type": "location", "lat": 48.2, "lon": 16.37, "tst": 1_709_312_400}


@pytest.fixture
def slow_routines(api, monkeypatch):
    """The users whose calls have begun, and what lets them end."""
    begun, go = [], threading.Event()
    monkeypatch.setitem(
        FUNCTIONS, "routines", lambda *given: begun.append(given[-1].user) or (go.wait(60) and [])
    )
    yield begun, go
    go.set()


def test_a_burst_waits_for_itself_and_only_its_excess_is_refused(api, slow_routines, monkeypatch):
    monkeypatch.setattr(settings, "MAX_WAITING_REQUESTS", 50)
    (begun, go), call = slow_routines, partial(OpenRequest, api.app)
    ada, bob = (api.engine._context.access.issue("user", user)[1] for user in ("ada", "bob"))

    async def run():
        burst = [call("GET", f"{ADA}/routines", ada) for _ in range(55)]
        await until(lambda: sum(x.is_answered for x in burst) == 3 and len(begun) == 2)
        others = [
            call("POST", "/v1/trackers/owntracks", bob, POINT),
            call("GET", "/v1/users/bob/visits", bob),
            call("POST", "/v1/users/bob/recommendations", bob, {}),
            call("POST", "/v1/trackers/owntracks", ada, POINT),
        ]
        assert (await statuses(others), begun) == ([200] * 4, ["ada"] * 2)
        go.set()
        assert sorted(await statuses(burst)) == [200] * 52 + [429] * 3

    asyncio.run(run())


def test_a_backend_has_turns_for_each_user_and_is_not_refused(api, slow_routines, monkeypatch):
    monkeypatch.setattr(settings, "MAX_WAITING_REQUESTS", 1)
    (begun, go), key = slow_routines, api.engine._context.access.issue("operator")[1]

    async def run():
        users = ["ada"] * 10 + ["bob"]
        calls = [OpenRequest(api.app, "GET", f"/v1/users/{x}/routines", key) for x in users]
        await until(lambda: sorted(begun) == ["ada", "ada", "bob"])
        go.set()
        assert await statuses(calls) == [200] * 11

    asyncio.run(run())


def test_a_token_revoked_while_its_request_waits_is_refused(api, slow_routines):
    (begun, go), (token, secret) = slow_routines, api.engine._context.access.issue("user", "ada")

    async def run():
        calls = [OpenRequest(api.app, "GET", f"{ADA}/routines", secret) for _ in range(3)]
        await until(lambda: len(begun) == 2)
        api.engine._context.access.revoke(token.id)
        go.set()
        assert sorted(await statuses(calls)) == [200, 200, 401]

    asyncio.run(run())


def test_a_waiter_that_leaves_loses_no_turn():
    turns, order = Turns(), []

    async def work(name):
        async with turns.turn("ada", 1):
            order.append(name)

    async def run():
        async with turns.turn("ada", 1):
            tasks = [asyncio.create_task(work(name)) for name in "abcd"]
            await until(lambda: turns.waiting("ada") == 4)
            tasks[1].cancel()
        tasks[0].cancel()  # just as it was given the turn
        await asyncio.wait(tasks, timeout=60)

    asyncio.run(run())
    assert order == ["c", "d"]


def test_large_bodies_are_held_two_at_a_time_and_never_for_a_stranger(api, monkeypatch):
    secret, call = (
        api.engine._context.access.issue("user", "ada")[1],
        partial(OpenRequest, api.app, "POST"),
    )

    async def run():
        for path in f"{ADA}/fixes", "/v1/trackers/overland", "/v1/session", f"{ADA}/dismissals":
            for unknown in None, "ns_made_up":
                stranger = call(path, unknown, b"[", length=2**20)
                assert (await stranger.status(), stranger.parts_read) == (401, 0)
        undeclared = call("/v1/trackers/traccar", None, b"[", length=1)
        undeclared.add(b" " * settings.SMALL_BODY_BYTES, is_last=False)
        assert await undeclared.status() == 401

        own = [call(f"{ADA}/fixes", secret, b"[", length=2**20) for _ in range(5)]
        await until(lambda: sum(x.parts_read for x in own) >= 2)
        assert await call(f"{ADA}/fixes", secret, [FIX]).status() == 200
        assert sum(x.parts_read for x in own) == 2
        for request in own:
            request.add(b"]", is_last=True)
        assert await statuses(own) == [200] * 5

        monkeypatch.setattr(settings, "STALL_S", 0.01)
        paths = f"{ADA}/fixes", f"{ADA}/imports", "/v1/trackers/overland"
        assert await statuses(call(x, secret, b"[", length=99) for x in paths) == [408, 408, 503]
        assert api.engine._context.jobs.unfinished() == []
        unread = OpenRequest(api.app, "GET", f"{ADA}/export", secret)
        unread.is_reading.clear()
        await until(unread.task.done)

    asyncio.run(run())


def test_records_and_bodies_have_a_limit_on_their_values(api):
    def message(path, body):
        reply = api.ada.post(f"{ADA}/{path}", json=body)
        assert refusal(reply)[0] == 422
        return reply.json()["error"]["message"]

    wide = {f"field number {k}": 0 for k in range(5001)}
    assert message("fixes", [FIX, FIX | wide]) == "A record has more than 100 fields."
    assert message("visits", [0] * 500_001) == "The body holds more than 500,000 values."
    assert message("recommendations", wide) == "The body holds more than 5,000 values."
    assert message("fixes", [FIX] * 99 + [FIX | {"speed": 1}] * 99).startswith("99.speed: ")


@pytest.mark.only_on("sqlite", "postgresql")
def test_devices_are_limited_but_a_tracker_loses_no_points(api, quick_workers, monkeypatch):
    monkeypatch.setattr("nextstop.store.history.fixes.MAX_DEVICES", 3)

    def post(*names):
        return api.ada.post(f"{ADA}/fixes", json=[FIX | {"device": x} for x in names])

    assert refusal(post(*"abcd")) == (422, "device")
    assert api.engine.status()["fixes"] == 0
    ok(post("a", "b", None))
    file = f"time,lat,lon\n{NOON},41,-74\n"
    third = upload(api.ada, f"{ADA}/imports", file, device="c")
    assert "can have 3 devices" in upload(api.ada, f"{ADA}/imports", file, device="d")["error"]
    assert refusal(post("d")) == (422, "device")
    ok(post("a"))

    ok(api.holding("device", "ada", "watch").post("/v1/trackers/owntracks", json=POINT))
    assert 48.2 in items(api.ada.get(f"{ADA}/fixes"), "lat")
    (problem,) = filter(None, items(api.ada.get(f"{ADA}/tokens"), "last_problem"))
    assert f"{MAX_DEVICES} devices" in problem["message"]

    ok(api.ada.delete(f"/v1/imports/{third['id']}"))
    ok(post("d"))
