"""From a phone's posts to a push, through a real server. Its push clock is the test's."""

import socket
import threading
from contextlib import contextmanager
from datetime import timedelta

import httpx
import uvicorn

import nextstop
from nextstop.server.app import create_app
from nextstop.server.push.pusher import Pusher
from nextstop.server.settings import Settings
from tests.support.daily_life import START, WORK, life
from tests.support.push_receiver import Browser, verified_claims

FIRST_DAY = START + timedelta(weeks=2)
NOW = FIRST_DAY + timedelta(weeks=3, hours=8, minutes=30)  # the Monday after the clocks change
ANN = "/v1/users/ann"


@contextmanager
def serving(store, sender, secret):
    """Yields a client, and a way to wait for whole rounds of pushing."""
    ended = threading.Condition()

    class Watched(Pusher):
        def round(self):
            super().round()
            with ended:
                ended.notify_all()

    def rounds():
        with ended:
            assert all(ended.wait(60) for _ in range(3))

    settings = Settings(requests_per_s=10_000, mine_every_s=0.2, retrain=False)
    with (
        nextstop.open(store.home, database_url=store.database_url) as engine,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(engine, settings, lambda service: Watched(service, sender, NOW.timestamp))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        headers = {"Authorization": f"Bearer {secret}"}
        try:
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                yield client, rounds
        finally:
            server.should_exit = True
            thread.join()


def test_weeks_of_owntracks_lead_to_exactly_one_push(engine, receiver):
    engine.add_place("cafe", WORK[0] + 0.004, WORK[1], "Corner Café", "Café")
    engine.add_feedback("ann", "cafe", "save")
    secret, browser = engine._context.access.issue("user", "ann")[1], Browser(f"{receiver.url}/ann")
    choices = {"enabled": True, "quiet_from": "22:00", "quiet_until": "07:00", "daily_cap": 3}

    with serving(engine, receiver.sender, secret) as (client, rounds):
        for moment, lat, lon in life(21, FIRST_DAY)[12::24]:  # on the odd hours
            fix = {"_type": "location", "tst": int(moment.timestamp()), "lat": lat, "lon": lon}
            assert client.post("/v1/trackers/owntracks", json=fix | {"tid": "an"}).json() == []
        now = {"now": NOW.isoformat()}
        routines = client.get(f"{ANN}/routines", params=now).json()["items"]
        assert any(one["description"].endswith("weekdays around 09:00") for one in routines)
        arrival = client.get(f"{ANN}/forecast", params=now).json()["items"][0]
        assert (arrival["time"], arrival["lat"]) == ("2024-03-11T09:00:00-07:00", WORK[0])

        client.post(f"{ANN}/push-subscriptions", json=browser.json).raise_for_status()
        rounds()
        assert receiver.posts == []
        public_key = client.put(f"{ANN}/notifications", json=choices).json()["public_key"]
        rounds()

    [post] = receiver.posts
    message = browser.read(post)
    assert (message["title"], message["url"]) == (
        "Near your 09:00 stop: Corner Café",
        "/#/routines",
    )
    assert message["body"] == "You saved this place. 440 m from Work."
    assert (post.headers["TTL"], post.headers["Content-Encoding"]) == ("1800", "aes128gcm")
    assert verified_claims(post.headers["Authorization"], public_key)["aud"] == receiver.url

    with serving(engine, receiver.sender, secret) as (client, rounds):
        rounds()
        assert client.get(f"{ANN}/notifications").json()["public_key"] == public_key
        answer = {"code": message["code"], "answer": "not_interested"}
        client.post("/v1/push-answers", json=answer).raise_for_status()
    assert len(receiver.posts) == 1 and [x.id for x in engine.dismissals("ann")] == ["cafe"]
