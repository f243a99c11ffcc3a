"""A server on the test's clock, whose pushes are kept and never sent."""

import json

from fastapi.testclient import TestClient

from nextstop.server.app import create_app
from nextstop.server.push.pusher import Pusher
from nextstop.server.push.sender import Result
from nextstop.server.settings import PushSettings, Settings
from tests.support.lives import HOME, OFFICE, moved, when
from tests.support.stores import add_pairs

URL = "https://stops.test"
WEBHOOK = {"webhook_url": "https://hook.test", "webhook_secret": "s" * 16}
NTFY = {"ntfy_url": "https://ntfy.test"}
TODAY = 28  # a Monday, after four weeks of history


class Pushed:
    def __init__(self, engine, url=URL, **channels):
        self.engine, self.now, self.outcome, self.sent = engine, when(TODAY), "sent", []
        settings = Settings(url, push=PushSettings(**channels or WEBHOOK))
        app = create_app(engine, settings, lambda x: Pusher(x, self, lambda: self.now.timestamp()))
        self.pusher, self.stranger = app.state.pusher, TestClient(app)
        self._metrics = app.state.service.metrics

    def post(self, messages):
        self.sent += [json.loads(x.body) for x in messages]
        return [Result(self.outcome)] * len(messages)

    def at(self, day, hour):
        """What a round sends then."""
        self.now, before = when(day, hour), len(self.sent)
        self.pusher.round()
        assert not self._metrics.registry.get_sample_value(
            "nextstop_faults_total", {"task": "push"}
        )
        return self.sent[before:]

    def answer(self, link, answer=None):
        code = link.partition("#")[2]
        return self.stranger.post("/v1/push-answers", json={"code": code, "answer": answer})


def add_near(engine, place_id, spot, east_m, category, hours=None, name=None, **tags):
    at = moved(spot, east_m, 150)
    engine.add_place(place_id, *at, name or place_id.title(), category, False, hours, tags=tags)


def commute(engine, user="ann", days=range(TODAY), **settings):
    """Check-ins at the office each morning, and at home each evening."""
    engine.add_place("office", *OFFICE, "Office", "Office")
    engine.add_place("flat", *HOME, "Flat", "Home (private)")
    stops = ("office", 9), ("flat", 18)
    add_pairs(engine, user, [(place, when(day, hour)) for day in days for place, hour in stops])
    engine.change_notifications(user, enabled=True, **settings)
