import asyncio

import httpx
import pytest

from nextstop.core.errors import StoreError
from nextstop.engine.guide import lists
from nextstop.engine.history import recording
from nextstop.operations.caller import OPERATOR
from nextstop.operations.table import OPERATIONS
from nextstop.server.tasks.recommend_queue import MAX_TOGETHER
from nextstop.store.sql.database import Database
from tests.support.api import NOON, Api, as_fixes, items, ok, refusal, visit
from tests.support.daily_life import life

ASK, TELL = "/v1/recommendations", "/v1/visits"
on_sqlite = pytest.mark.only_on("sqlite")


def alone(client, question):
    body = {name: value for name, value in question.items() if name != "user"}
    return client.post(f"/v1/users/{question['user']}/recommendations", json=body).json()


def of(user, place_id, day=1, **more):
    return {"user": user, **visit(place_id, day), **more}


@on_sqlite
def test_each_question_gets_the_reply_that_it_would_get_alone(api, town_file):
    api.engine.import_file(town_file)
    users = api.engine._context.access.users()
    questions = [{"user": user, "n": 1 + i % 4, "now": NOON} for i, user in enumerate(users)]
    questions += [{"user": users[0], "only": "new", "offset": 2, "now": "2031-01-01T09:00"}]
    questions += [{"user": "nobody", "radius_km": 1}, {"user": "nobody", "near": [40.73, -73.99]}]
    questions = [{"now": "2031-01-01T09:00Z"} | question for question in questions * 3]
    replies = ok(api.operator.post(ASK, json=questions))
    assert replies == [alone(api.operator, question) for question in questions]
    assert replies[-2]["error"]["field"] == "radius_km"
    assert replies[-1]["items"] and len(replies[-3]["items"]) == 10
    assert ok(api.operator.post(ASK, json=[])) == []


@on_sqlite
def test_who_may_ask_and_how_much(api):
    ada, bob = {"user": "ada", "now": NOON}, {"user": "bob"}
    ok(api.ada.post("/v1/users/ada/visits", json=[visit("cafe")]))
    assert ok(api.ada.post(ASK, json=[ada, ada])) == [alone(api.ada, ada)] * 2
    assert refusal(api.ada.post(ASK, json=[ada, bob])) == (403, None)
    assert refusal(api.ada.post(ASK, json=[ada | {"viewer": "bob"}])) == (422, "0.viewer")
    assert refusal(api.ada.post(TELL, json=[of("ada", "cafe")])) == (403, None)
    for path in ASK, TELL:
        assert refusal(api.holding("device", "ada").post(path, json=[])) == (403, None)
        assert refusal(api.client().post(path, json=[])) == (401, None)
    for body, field in [
        ([ada, {"n": 3}], "1.user"),
        ([ada] * 99 + [bob | {"n": 0}], "99.n"),
        ([bob] * 1001, "body"),
        ([bob | {"n": 100}] * 201, "body"),
    ]:
        assert refusal(api.operator.post(ASK, json=body)) == (422, field)


@on_sqlite
def test_a_batch_is_no_way_round_the_rate_limit(api):
    slow = Api(api.engine, requests_per_s=0.2)  # bursts of 3, and of 30 for an operator key
    ada = {"user": "ada"}
    assert refusal(slow.ada.post(ASK, json=[ada] * 4)) == (422, "body")
    assert len(ok(slow.ada.post(ASK, json=[ada] * 2))) == 2
    refused = slow.ada.post(ASK, json=[ada] * 3)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "15")
    assert slow.ada.post("/v1/users/ada/recommendations").status_code == 429
    assert ok(slow.bob.post(ASK, json=[{"user": "bob"}] * 3))

    ok(slow.operator.post(TELL, json=[of(f"u{i}", "cafe", 1 + i % 2) for i in range(25)] * 2))
    assert slow.operator.post(TELL, json=[of(f"v{i}", "cafe") for i in range(30)]).is_error
    assert "v0" not in api.engine._context.access.users()


@on_sqlite
def test_a_batch_does_not_hold_up_another_users_answer(api, monkeypatch):
    answered, answer = [], lists.recommend_many

    def noting(context, requests):
        answered.extend(request.user for request in requests)
        return answer(context, requests)

    async def ask_during_a_batch():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(api.app)) as client:
            many, url = [{"user": f"u{i}"} for i in range(400)], "http://testserver"
            batch = asyncio.create_task(
                client.post(url + ASK, json=many, headers=dict(api.operator.headers))
            )
            while not (answered or batch.done()):
                await asyncio.sleep(0)
            before = len(answered)
            await api.service.recommend_queue.answer(
                OPERATOR, OPERATIONS["recommend"].bound({"user": "ada"})
            )
            assert len(ok(await batch)) == 400
            return before

    monkeypatch.setattr(lists, "recommend_many", noting)
    before = asyncio.run(ask_during_a_batch())
    assert before < 200
    assert answered.index("ada") - before <= 2 * MAX_TOGETHER


def test_many_users_visits_are_all_checked_first_and_can_be_sent_again(api, monkeypatch):
    monkeypatch.setattr(recording, "USERS_PER_TRANSACTION", 1)
    own = ok(api.ada.post("/v1/users/ada/places", json={"name": "Den", "lat": 40, "lon": -74}))[
        "id"
    ]
    ok(api.ada.post("/v1/users/ada/fixes", json=as_fixes(life(1))))
    batch = [of("cy", "bar"), of("ada", own), of("bob", "cafe", client_id="1"), of("cy", "cafe", 2)]
    for bad, expected in [
        (of("bob", "nowhere"), (404, "4.place_id")),
        (of("bob", own), (404, "4.place_id")),
        (of("bob", "bar") | {"time": "2099-01-01T00:00Z"}, (422, "4.time")),
        (visit("bar"), (422, "4.user")),
    ]:
        assert refusal(api.operator.post(TELL, json=[*batch, bad])) == expected
    assert api.engine._context.access.users() == ["ada"]

    store = recording._store

    def failing_for_bob(connection, caller, user, *more):
        if user == "bob":
            raise StoreError("The database is busy.")
        return store(connection, caller, user, *more)

    with monkeypatch.context() as patch:
        patch.setattr(recording, "_store", failing_for_bob)
        assert api.operator.post(TELL, json=batch).status_code == 503
    pauses = []
    monkeypatch.setattr(Database, "let_others_write", lambda _: pauses.append(1))
    assert ok(api.operator.post(TELL, json=batch)) == {"added": 1, "duplicate": 3, "skipped": 0}
    assert len(pauses) == 2  # between three users' transactions
    again = [of("bob", "cafe", 5, client_id="1"), of("cy", "park", 5, client_id="1")]
    assert ok(api.operator.post(TELL, json=again)) == {"added": 1, "duplicate": 1, "skipped": 0}

    known = ok(api.operator.post(ASK, json=[{"user": x, "only": "known"} for x in ("ada", "bob")]))
    assert own in [item["place_id"] for item in known[0]["items"]]
    assert [item["place_id"] for item in known[1]["items"]] == ["cafe"]
    assert items(api.operator.get("/v1/users/cy/visits"), "place_id") == ["bar", "cafe", "park"]
