import math
import time

import pytest
from fastapi.testclient import TestClient

from nextstop.core.errors import StoreError
from nextstop.engine.ingest.upload_jobs import NO_ROOM
from nextstop.server.tasks.metrics_history import MetricsHistory
from nextstop.store import monitoring
from tests.support.api import Api, as_fixes, ok, upload, visit
from tests.support.lives import commuter
from tests.support.stores import rows_in

USER = "/v1/users/zelda"


def report(api, **asked):
    return ok(api.holding("monitor").get("/v1/monitoring", params=asked))


def test_counts_add_up_across_servers_restarts_and_hours(api, monkeypatch):
    start_s, other = time.time() // 86_400 * 86_400 + 100, Api(api.engine)
    monkeypatch.setattr(time, "time", lambda: start_s)
    for server, day in (api, 1), (other, 2):
        with TestClient(server.app):  # it stores its counts as it stops
            batch = [visit("cafe", 1), visit("cafe", day + 1)]
            ok(server.ada.post("/v1/users/ada/visits", json=batch))
            ok(server.ada.post("/v1/users/ada/recommendations", json={"among": []}))

    monkeypatch.setattr(time, "time", lambda: start_s + 7200)
    later = Api(api.engine)
    history, tracker = (
        MetricsHistory(api.engine, later.service.metrics),
        later.holding("device", "ada"),
    )
    ok(later.operator.post("/v1/visits", json=[{"user": "bob", **visit("bar")}]))
    ok(later.operator.post("/v1/recommendations", json=[{"user": "ada"}, {"user": "new"}]))
    assert tracker.post("/v1/trackers/owntracks", content=b"{").is_error
    ok(tracker.get("/v1/trackers/osmand?lat=95&lon=2"))
    ok(tracker.post("/v1/trackers/owntracks", json={"_type": "lwt"}))
    for outcome in "sent", "failed", "blocked", "deferred":
        later.service.metrics.pushes.labels("webpush", outcome).inc()
    with monkeypatch.context() as patch:
        patch.setattr(monitoring, "add_counts", lambda *_: (_ for _ in ()).throw(StoreError("")))
        with pytest.raises(StoreError):
            history.store()
        assert report(later)["total"]["sent_pushes"] == 1  # though it could not be stored
    revision = api.engine.revision()
    history.store()
    history.store()
    assert api.engine.revision() == revision

    found = report(later)
    names = "visits", "answers", "empty_answers", "new_user_fallbacks", "unreadable_reports"
    steps = [[step[x] for x in names] for step in found["steps"]]
    assert len(steps) == 24 and steps[-3:] == [[3, 2, 2, 0, 0], [0] * 5, [1, 2, 0, 1, 2]]
    assert (found["total"]["sent_pushes"], found["total"]["refused_pushes"]) == (1, 2)
    assert [x["code"] for x in found["problems"]] == ["unreadable_reports", "refused_pushes"]
    monkeypatch.setattr(time, "time", lambda: start_s + 3 * 86_400)
    assert report(later)["total"]["visits"] == 0
    found = report(later, span="month")
    assert [x["visits"] for x in found["steps"][-4:]] == [4, 0, 0, 0] and not found["problems"]
    monkeypatch.setattr(time, "time", lambda: start_s + 92 * 86_400)
    api.engine._context.monitoring.journal.add({}, {})
    assert rows_in(api.engine.home, api.engine.database_url)["hourly_counts"] == []


def test_events_are_not_counted_as_check_ins(api):
    api.engine.add_place("luna", 40.73, -73.99, "Luna", "Restaurant")
    clicks = [{"place_id": x, "kind": "click"} for x in ("luna", "unknown")]
    ok(api.ada.post("/v1/users/ada/events", json=clicks))
    ok(api.operator.post("/v1/events", json=[{"user": "bob", **clicks[0]}]))
    MetricsHistory(api.engine, api.service.metrics).store()
    total = report(api)["total"]
    assert (total["visits"], total["events"], total["skipped_events"]) == (0, 2, 1)


@pytest.mark.only_on("sqlite")
def test_it_tells_of_all_that_went_wrong_and_of_no_user(api, quick_workers):
    def age_s():
        return api.service.metrics.registry.get_sample_value("nextstop_model_age_seconds")

    zelda, scoring = (
        api.holding("user", "zelda", "Zelda's laptop"),
        api.engine._context.monitoring.live_scoring(),
    )
    ok(zelda.post(f"{USER}/fixes", json=as_fixes(commuter(1))))
    ok(zelda.post(f"{USER}/visits", json=[visit("cafe"), visit("bar", 2)]))
    ok(zelda.post(f"{USER}/recommendations", json={"near": [40.7654, -73.9876]}))
    diary = "place,time,lat,lon\nhideaway,2024-01-03T12:00:00Z,47.2345,8.8765\n"
    jobs = [upload(zelda, f"{USER}/imports", x, name="secret.csv") for x in (diary, "hideaway")]
    api.engine._context.jobs.update(
        api.engine._context.jobs.create("zelda", name="secret.csv").id,
        state="failed",
        error=NO_ROOM,
    )
    api.engine._context.jobs.update(
        api.engine._context.jobs.create("zelda").id,
        state="running",
        step="secret.csv",
        progress=0.5,
    )
    api.service.metrics.add_scores(scoring.round())
    assert math.isnan(age_s())
    api.engine.train("popular")
    assert 0 <= age_s() < 600
    api.engine._context.monitoring.note_failed_training("popular")
    api.engine._context.access.issue("operator", expires_in_s=3600)
    history = MetricsHistory(api.engine, api.service.metrics)
    history.note_round("mining", ValueError("zelda"))
    history.note_round("push")
    history.store()

    found = report(api)
    codes = [x["code"] for x in found["problems"]]
    assert codes == ["training_failed", "task_failed", "disk_full", "key_expiring"]
    states = [x["state"] for x in found["imports"]]
    assert states[0] == "running" and sorted(states[1:]) == ["done", "no_room", "refused"]
    assert [(x["task"], x["error"]) for x in found["tasks"]] == [
        ("mining", "ValueError"),
        ("push", None),
    ]
    assert [found["held"][x] for x in ("users", "public", "named", "with_hours")] == [1, 3, 3, 0]
    assert found["total"]["replaced_scored"] == api.counted("sampled_visits", outcome="scored") == 4

    monitor, stored = api.holding("monitor"), rows_in(api.engine.home)
    told = [monitor.get(path).text for path in ("/metrics", "/v1/status", "/v1/monitoring")]
    told += [str(stored[name]) for name in ("hourly_counts", "training_runs", "task_rounds")]
    secrets = "zelda", "hideaway", "secret", "cafe", "40.7654", "47.2345", "2024-0", "2023-0"
    for secret in (*secrets, *(job["id"] for job in jobs)):
        assert secret not in "".join(told).lower()
    history.note_round("mining")
    history.store()
    assert "task_failed" not in str(report(api)["problems"])
