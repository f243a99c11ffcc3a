"""Timing and delivery. Ann comes to her desk in New York daily at 09:00, and asks to hear of it."""

import hmac
import json
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import nextstop
from nextstop.engine.accounts.notifications import Preferences, quiet_ends
from nextstop.engine.accounts.push_keys import ntfy_topic
from nextstop.engine.accounts.push_log import PushLog, StoredPush
from nextstop.server.push.pusher import Pusher
from nextstop.server.service import Service
from nextstop.server.settings import PushSettings, Settings
from tests.support.push_receiver import Browser
from tests.support.stores import add_pairs

ZONE = ZoneInfo("America/New_York")
ON = Preferences(enabled=True, every_arrival=True)
BODY = "Nearby: Café X-Evil: 喫茶. You have not been there yet. 110 m from Desk."


def at(clock, days=0):
    """On the day that the clocks go forward."""
    return datetime.fromisoformat(f"2024-03-10T{clock}").replace(tzinfo=ZONE) + timedelta(days)


@pytest.fixture
def join(engine, receiver):
    engine.add_place("desk", 40.73, -73.99, "Desk", "Office")
    engine.add_place("cafe", 40.731, -73.99, "Café\r\nX-Evil: 喫茶", "Café")

    def join(user, preferences=ON):
        add_pairs(engine, user, [("desk", at("09:00", -day)) for day in range(1, 29)])
        engine.areas(user)  # gives them their ids, which counts as new data
        browser = Browser(f"{receiver.url}/{user}")
        engine._context.notifications.subscribe(user, browser.subscription)
        engine._context.notifications.change_preferences(user, **preferences._asdict())
        return browser

    return join


@pytest.fixture
def server(engine, receiver):
    def server(on=engine, **push):
        now = []
        pusher = Pusher(
            Service(on, Settings(push=PushSettings(**push))), receiver.sender, lambda: now[-1]
        )

        def rounds(*clocks, days=0):
            """How many posts each round makes."""
            counts = []
            for clock in clocks:
                now.append(at(clock, days).timestamp())
                before = len(receiver.posts)
                pusher.round()
                counts.append(len(receiver.posts) - before)
            return counts

        return rounds

    return server


def test_each_arrival_is_announced_once_at_the_lead(join, server, receiver):
    browser, rounds = join("ann"), server()
    assert rounds("07:30", "08:14", "08:15", "08:16", "09:01") == [0, 0, 1, 0, 0]
    assert browser.read(receiver.posts[0])["body"] == BODY
    assert receiver.posts[0].headers["TTL"] == "2700"
    assert rounds("08:14", "08:15", days=1) == [0, 1]
    assert browser.read(receiver.posts[1])["body"] == "You are usually there then."


def test_nothing_goes_without_opting_in_or_below_the_probability(join, server):
    join("ann", Preferences())
    assert server()("08:30") == [0]
    join("bob")
    assert server(min_probability=1)("08:30") == [0]


def test_nothing_goes_to_someone_far_away_or_long_silent(engine, join, server):
    join("ann"), join("bob")
    engine.add_place("piazza", 45.434, 12.338, "Piazza")
    engine.add_visit("ann", "piazza", at("07:00"))
    assert server()("08:30") == [1]  # Bob's
    assert server()("08:30", days=1) == [1]
    assert server()("08:30", days=30) == [0]


def test_a_retry_is_dropped_once_the_user_turns_up_far_away(engine, join, server, receiver):
    join("ann")
    receiver.statuses["/ann"], rounds = 503, server()
    assert rounds("08:15") == [1]
    engine.add_place("piazza", 45.434, 12.338, "Piazza")
    engine.add_visit("ann", "piazza", at("08:15:30"))
    assert rounds("08:17") == [0]


def test_a_retry_is_the_same_push_until_its_place_is_withdrawn(engine, join, server, receiver):
    browser = join("ann")
    receiver.statuses["/ann"], rounds = 503, server()
    assert rounds("08:15", "08:17") == [1, 1]
    assert browser.read(receiver.posts[0]) == browser.read(receiver.posts[1])
    engine.withdraw_place("cafe")
    assert rounds("08:30") == [0]


def test_a_second_server_repeats_nothing(engine, join, server):
    join("ann")
    with nextstop.open(engine.home, database_url=engine.database_url) as other:
        assert server()("08:30") + server(other)("08:30") == [1, 0]
        assert other._context.notifications.server_key(
            "vapid"
        ) == engine._context.notifications.server_key("vapid")


def test_a_claim_rests_on_all_earlier_pushes_and_keeps_to_the_local_days_cap(engine, join):
    join("ann", ON._replace(daily_cap=2))
    log, ann = PushLog(engine._context.database), engine._context.notifications.recipient("ann")

    def claim(now, known=None):
        push = StoredPush("arrival", "desk", int(now.timestamp()), int(now.timestamp()))
        known = log.sent_to(ann, now.timestamp()) if known is None else known
        return log.claim(ann, push, None, known, now)

    assert claim(at("09:00"))
    assert not claim(at("09:10"), known=[])  # as another server, which chose before that claim
    assert claim(at("09:10"))
    assert not claim(at("23:00"))  # already tomorrow in UTC
    assert claim(at("01:00", 1))


def test_quiet_hours_hold_a_push_until_they_end_or_it_is_too_late(join, server):
    join("ann", ON._replace(quiet_until="08:40"))
    join("bob", ON._replace(quiet_until="09:30"))
    assert server()("08:15", "08:39", "08:40", "09:30") == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("span", "now", "end"),
    [
        (("22:00", "07:00"), at("22:00"), at("07:00", 1)),
        (("22:00", "07:00"), at("01:00"), at("07:00")),
        (("22:00", "07:00"), at("07:00"), None),
        (("13:00", "14:00"), at("13:30"), at("14:00")),
        (("13:00", "14:00"), at("23:00"), None),
        (("13:00", "13:00"), at("13:00"), None),
    ],
)
def test_the_end_of_quiet_hours(span, now, end):
    assert quiet_ends(Preferences(True, *span), now) == end


def test_only_a_sure_refusal_is_retried_and_gone_unsubscribes(engine, join, server, receiver):
    for user, status in {"busy": 503, "unsure": 500, "gone": 410, "leaves": 503}.items():
        join(user)
        receiver.statuses[f"/{user}"] = status
    rounds = server()
    assert rounds("08:15", "08:15:30") == [4, 0]
    receiver.statuses.clear()
    engine.change_notifications("leaves", enabled=False)
    assert rounds("08:16", "08:30") == [1, 0]
    assert receiver.posts[-1].path == "/busy"
    left = {one.user: one.subscriptions for one in engine._context.notifications.opted_in()}
    assert left == {"busy": 1, "unsure": 1, "gone": 0}


def test_forecasts_are_rarely_made_and_a_fault_stops_nobody_else(
    engine, join, server, monkeypatch, caplog
):
    join("ann"), join("bob")
    asked, forecast, rounds = [], engine.forecast, server()

    def faulty(user, *arguments, **options):
        asked.append(user)
        if len(asked) == 3:
            raise RuntimeError(user.upper())
        return forecast(user, *arguments, **options)

    monkeypatch.setattr(engine, "forecast", faulty)
    assert rounds("07:30", "07:45", "08:00", "08:15", "08:16", "08:30") == [0, 0, 0, 1, 1, 0]
    assert asked == ["ann", "bob", "ann", "bob", "ann"]
    assert "RuntimeError" in caplog.text and "ANN" not in caplog.text


def test_a_routine_that_appears_after_opting_in_is_noticed(engine, join, server, receiver):
    engine._context.notifications.subscribe("ann", Browser(f"{receiver.url}/ann").subscription)
    engine._context.notifications.change_preferences("ann", **ON._asdict())
    rounds = server()
    assert rounds("08:20") == [0]
    join("ann")
    assert rounds("08:21") == [1]


def test_ntfy_and_the_signed_webhook(engine, join, server, plain_receiver):
    join("ann")
    url = plain_receiver.url
    server(ntfy_url=url, ntfy_token="tk_1", webhook_url=f"{url}/hook", webhook_secret="s")("08:15")
    ntfy, hook = sorted(plain_receiver.posts, key=lambda post: post.path)
    assert json.loads(ntfy.body) == {
        "topic": ntfy_topic(
            engine._context.notifications, engine._context.notifications.recipient("ann")
        ),
        "title": "Desk around 09:00",
        "message": BODY,
    }
    assert ntfy.headers["Authorization"] == "Bearer tk_1" and "X-Evil" not in str(ntfy.headers)
    stamp, sent = hook.headers["X-Nextstop-Timestamp"], json.loads(hook.body)
    signature = hmac.new(b"s", f"{stamp}.".encode() + hook.body, "sha256").hexdigest()
    assert hook.headers["X-Nextstop-Signature"] == f"sha256={signature}"
    assert int(stamp) == at("08:15").timestamp()
    assert (sent["user"], sent["arrival"]["time"]) == ("ann", "2024-03-10T09:00:00-04:00")
    assert [place["place_id"] for place in sent["arrival"]["places"]] == ["cafe"]


@pytest.mark.only_on("sqlite")
def test_a_refusal_is_logged_and_shown_until_a_push_goes(engine, join, server, receiver, caplog):
    join("ann")
    rounds, receiver.statuses["/ann"], receiver.reply = server(), 403, b'{"reason":"BadJwtToken"}'
    assert rounds("08:15") == [1]
    problem = "The service answered 403 (BadJwtToken)."
    assert caplog.messages == [f"A push to push.test (web_push): failed. {problem}"]
    assert [one.problem for one in engine._context.notifications.subscribed("ann")] == [problem]
    receiver.statuses.clear()
    assert rounds("08:15", days=1) == [1]
    assert [one.problem for one in engine._context.notifications.subscribed("ann")] == [None]


@pytest.mark.only_on("sqlite")
def test_pushes_are_urgent_and_share_a_token(join, server, receiver):
    join("ann"), join("bob")
    assert server()("08:15") == [2]
    first, second = (post.headers for post in receiver.posts)
    assert first["Urgency"] == "high" and first["Authorization"] == second["Authorization"]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("how", ["revoked", "expired"])
def test_a_waiting_push_ends_with_its_session(engine, join, server, receiver, monkeypatch, how):
    browser, rounds = join("ann"), server()
    session = engine._context.access.issue("session", "ann")[0]
    engine._context.notifications.subscribe("ann", browser.subscription, session)
    receiver.statuses["/ann"] = 503
    assert rounds("08:15", "08:16") == [1, 1]
    if how == "revoked":
        engine._context.access.revoke(session.id)
    else:
        monkeypatch.setattr(time, "time", session.expires.timestamp)
    assert rounds("08:30") + rounds("08:15", days=1) == [0, 0]
