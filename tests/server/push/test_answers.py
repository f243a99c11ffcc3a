"""A push's link answers that push, and does nothing else."""

import json
import logging

import pytest

from nextstop.server.routes import push_answers
from tests.support.api import ok, refusal
from tests.support.lives import OFFICE, when
from tests.support.pushed import NTFY, TODAY, URL, Pushed, add_near, commute
from tests.support.stores import rows_in

pytestmark = pytest.mark.only_on("sqlite")
GONE = 404, "code"


@pytest.fixture
def server(engine):
    add_near(engine, "node-1", OFFICE, 100, "Café", name="Bica")
    commute(engine, days=range(14, TODAY), every_arrival=True)
    return Pushed(engine)


@pytest.fixture
def link(server):
    (push,) = server.at(TODAY, 8.5)
    return push["link"]


def said(engine, user="ann"):
    found = engine.feedback(user) + engine.feedback(user, "dismiss")
    return [(x.place.name, x.kind) for x in found]


def test_each_answer_replaces_the_last_and_a_repeat_changes_nothing(engine, server, link):
    kinds = {"save": "save", "not_interested": "dismiss", "fewer_like_this": "dislike"}
    for answer in [*kinds, "save", "fewer_like_this", "not_interested", "save"]:
        assert ok(server.answer(link, answer))["answer"] == answer
        assert said(engine) == [("Bica", kinds[answer])]
    engine.remove_feedback("ann", "node-1")  # in the app
    before = rows_in(engine.home)
    for answer in "save", None:
        assert ok(server.answer(link, answer))["answer"] == "save"
    assert rows_in(engine.home) == before


def test_a_link_tells_only_what_its_push_did(engine, server, link, caplog):
    caplog.set_level(logging.DEBUG, "nextstop")
    push, code = server.sent[0], link.removeprefix(f"{URL}/answer#")
    assert push["answers"] == {x: f"{link}/{x}" for x in push_answers.FEEDBACK}
    assert ok(server.answer(link)) == {x: push[x] for x in ("title", "body", "url")} | {
        "answers": list(push["answers"]),
        "answer": None,
    }
    as_token = server.stranger.get("/v1/users/ann", headers={"Authorization": f"Bearer {code}"})
    assert as_token.status_code == 401
    assert "push-answers" in caplog.text and code not in caplog.text
    assert code not in repr(rows_in(engine.home))
    export = b"".join(engine.export("ann"))
    assert code.encode() not in export
    assert json.loads(export)["features"][-1]["properties"]["name"] == "Bica"


def test_a_preview_or_a_guess_does_nothing(engine, server, link):
    code, before = link.partition("#")[2], rows_in(engine.home)
    server.stranger.get(server.sent[0]["answers"]["save"].removeprefix(URL))
    asked = {"code": code, "answer": "save"}
    assert server.stranger.get("/v1/push-answers", params=asked).status_code == 405
    for wrong in code[:-1], code.swapcase(), "é":
        assert refusal(server.answer(f"#{wrong}", "save")) == GONE
    for more in {"user": "bob"}, {"place_id": "office"}, {"answer": "like"}:
        assert server.stranger.post("/v1/push-answers", json=asked | more).status_code == 422
    assert rows_in(engine.home) == before


def test_two_users_links_to_one_place_are_each_their_own(engine, server):
    commute(engine, "bob", range(14, TODAY), every_arrival=True)
    links = {x["user"]: x["link"] for x in server.at(TODAY, 8.5)}
    ok(server.answer(links["bob"], "save"))
    assert (said(engine), said(engine, "bob")) == ([], [("Bica", "save")])


@pytest.mark.parametrize("how", ["a week", "erased", "signed out", "new topic", "span deleted"])
def test_a_link_ends(engine, server, link, how):
    server.now = when(TODAY + 6)
    ok(server.answer(link))
    if how == "a week":
        server.now = when(TODAY + 7, 8.5)
    elif how == "erased":
        engine.forget("ann")
        engine.add_token("ann")  # someone else, with that id
    elif how == "span deleted":
        engine.delete_history("ann", when(TODAY), when(TODAY + 1))
    else:
        (engine.sign_out_everywhere if how == "signed out" else engine.change_ntfy_topic)("ann")
    assert refusal(server.answer(link, "save")) == refusal(server.answer(link)) == GONE
    assert said(engine) == []


def test_an_answer_in_flight_does_not_bring_an_erased_user_back(engine, server, link, monkeypatch):
    found = push_answers.PushLog.link

    def erased_meanwhile(*arguments):
        result = found(*arguments)
        engine.forget("ann")
        return result

    monkeypatch.setattr(push_answers.PushLog, "link", erased_meanwhile)
    assert refusal(server.answer(link, "save")) == GONE
    assert engine.users() == []


@pytest.mark.parametrize("name", ["Bica", "Another"])
def test_an_answer_follows_the_place_and_not_its_id(engine, tmp_path, name):
    def listing(name):
        path = tmp_path / "places.csv"
        path.write_text(
            f"id,name,category,lat,lon\n1,{name},Café,{OFFICE[0] + 0.002},{OFFICE[1]}\n"
        )
        return engine.import_file(path)

    first, server = listing("Bica"), Pushed(engine)
    commute(engine, days=range(14, TODAY), every_arrival=True)
    (push,) = server.at(TODAY, 8.5)
    engine.undo_import(first.id)
    listing(name)
    assert server.answer(push["link"], "save").is_success == (name == "Bica")
    assert said(engine) == [("Bica", "save")] * (name == "Bica")


def test_ntfys_buttons_answer_and_need_the_servers_address(engine, server):
    ntfy = Pushed(engine, **NTFY)
    (push,) = ntfy.at(TODAY, 8.5)
    assert [x["label"] for x in push["actions"]] == ["Save", "Not interested", "Fewer like this"]
    button = push["actions"][2]
    path, sent = button["url"].removeprefix(URL), {"headers": button["headers"]}
    ok(ntfy.stranger.request(button["method"], path, content=button["body"], **sent))
    assert said(engine) == [("Bica", "dislike")]
    assert ok(ntfy.answer(push["click"]))["answer"] == "fewer_like_this"
    assert list(Pushed(engine, None, **NTFY).at(TODAY + 1, 8.5)[0]) == ["topic", "title", "message"]


def test_a_push_of_a_saved_place_does_not_take_save(engine, server):
    engine.add_feedback("ann", "node-1", "save")
    (push,) = server.at(TODAY, 8.5)
    assert list(push["answers"]) == ["not_interested", "fewer_like_this"]
    assert refusal(server.answer(push["link"], "save")) == (422, "answer")
