import time

import nextstop
from nextstop.engine.ingest.upload_jobs import ABANDONED_AFTER_S, INTERRUPTED
from tests.support.api import NOON, Api, as_fixes, items, ok, refusal, upload, visit
from tests.support.daily_life import life

ADA = "/v1/users/ada"
ROW = f"ada,deli,{NOON},40.7,-74\n"
FILE = f"user,place,time,lat,lon\n{ROW}{ROW}bob,deli,{NOON},40.7,-74\nbob,deli,never,40.7,-74\n"


def test_an_import_runs_in_a_process_and_reports(api):
    job = upload(api.operator, "/v1/imports", FILE, name="../../visits.csv")
    facts = [job[key] for key in ("state", "progress", "added", "duplicate", "skipped")]
    assert facts == ["done", 1, 2, 1, 1]
    assert any(note.startswith("Skipped 1") for note in job["notes"])
    assert items(api.ada.get(f"{ADA}/visits"), "place_id") == ["deli"]
    assert refusal(api.ada.get(f"/v1/imports/{job['id']}")) == (404, "job_id")
    api.service.subprocesses.stop()
    assert not list(api.engine.home.rglob("*.csv"))


def test_a_file_that_cannot_be_read_fails_with_a_reason(api, quick_workers):
    for content in (b"", b"\0\1\2\3" * 50, b"\x1f\x8b broken", b"a,b\n1,2\n"):
        job = upload(api.ada, f"{ADA}/imports", content, name="notes.txt")
        assert job["state"] == "failed" and job["error"] != INTERRUPTED
        assert str(api.engine.home) not in job["error"]
    assert refusal(api.ada.post(f"{ADA}/imports?timezone=Mars/Base")) == (422, "timezone")


def test_waiting_imports_are_limited_and_abandoned_ones_cleared(api, monkeypatch):
    jobs = [api.engine._context.jobs.create("ada") for _ in range(5)]
    assert refusal(api.ada.post(f"{ADA}/imports", content=FILE)) == (429, None)
    later = time.time() + ABANDONED_AFTER_S + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert ok(api.ada.get(f"/v1/imports/{jobs[0].id}"))["error"] == INTERRUPTED
    api.service.subprocesses.renew()
    assert not list(api.engine.home.glob("uploads/*"))


def test_an_export_imports_again(api, tmp_path, quick_workers):
    def history(client):
        visits = items(client.get(f"{ADA}/visits"))
        return (
            [(v["time"], v["end"], v["lat"], v["lon"], v["mined"]) for v in visits],
            items(client.get(f"{ADA}/fixes?limit=1000")),
            items(client.get(f"{ADA}/stays")),
        )

    ok(api.holding("device", "ada", "phone").post(f"{ADA}/fixes", json=as_fixes(life(2))))
    ok(api.ada.post(f"{ADA}/visits", json=[visit("cafe")]))
    exported, before = api.ada.get(f"{ADA}/export"), history(api.ada)
    assert exported.headers["content-type"] == "application/geo+json"
    again = upload(api.ada, f"{ADA}/imports", exported.content)
    assert (again["added"], again["duplicate"], history(api.ada)) == (0, 577, before)
    with nextstop.open(tmp_path / "other") as engine:
        other = Api(engine)
        assert upload(other.ada, f"{ADA}/imports", exported.content)["added"] == 577
        assert history(other.ada) == before
        other.service.subprocesses.stop()
    assert refusal(api.operator.get("/v1/users/nobody/export")) == (404, "user")


def test_a_user_lists_and_undoes_only_their_own_imports(api, quick_workers):
    shared = upload(api.operator, "/v1/imports", FILE, name="everyone.csv")["id"]
    diary = "place,time,lat,lon\nflat,2024-03-02T12:00:00Z,41,-74\n"
    own = upload(api.ada, f"{ADA}/imports", diary, name="diary.csv")["id"]
    listed = items(api.ada.get(f"{ADA}/imports"))
    assert [(x["id"], x["name"], x["user"], x["added"]) for x in listed] == [
        (own, "diary.csv", "ada", 1)
    ]
    assert items(api.bob.get("/v1/users/bob/imports")) == []
    assert items(api.operator.get("/v1/imports"), "id") == [shared, own]
    assert items(api.operator.get(f"{ADA}/imports"), "id") == [shared, own]

    def files(client):
        ids = items(client.get(f"{ADA}/visits"), "id")
        return [items(client.get(f"{ADA}/visits/{x}/sources"), "name") for x in ids]

    assert files(api.operator) == [["everyone.csv"], ["diary.csv"]]
    assert files(api.ada) == [[None], ["diary.csv"]]

    unknown = api.bob.delete("/v1/imports/nothing")
    assert refusal(unknown) == (404, "job_id")
    for client, import_id in (api.bob, own), (api.bob, shared), (api.ada, shared):
        reply = client.delete(f"/v1/imports/{import_id}")
        assert (reply.status_code, reply.text) == (404, unknown.text.replace("nothing", import_id))
    assert refusal(api.holding("device", "ada", "phone").delete(f"/v1/imports/{own}"))[0] == 403
    assert len(files(api.ada)) == 2

    ok(api.ada.delete(f"/v1/imports/{own}"))
    assert items(api.ada.get(f"{ADA}/visits"), "place_id") == ["deli"]
    assert refusal(api.ada.delete(f"/v1/imports/{own}")) == (404, "job_id")
    ok(api.operator.delete(f"/v1/imports/{shared}"))
    assert (items(api.operator.get("/v1/imports")), api.engine.status()["visits"]) == ([], 0)
