"""What the client does besides the operations: its imports, time limits, retries and errors."""

import socket
import subprocess
import sys
from datetime import UTC, datetime

import httpx
import pytest

import nextstop
from nextstop.client import transport
from tests.support.serving import serving

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def test_it_loads_no_heavy_library():
    code = (
        "import sys, nextstop\n"
        "try: nextstop.connect('http://127.0.0.1:9', 'x').as_user('').visits()\n"
        "except nextstop.InputError: print({'numba', 'polars', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("fault", "reading", "once"),
    [
        (httpx.ConnectError(""), 3, 3),
        (httpx.ReadTimeout(""), 3, 1),
        (503, 3, 1),
        (429, 3, 3),
        (500, 1, 1),
    ],
)
def test_only_what_is_safe_is_sent_again(monkeypatch, fault, reading, once):
    monkeypatch.setattr(transport, "FIRST_PAUSE_S", 0)
    sent = []

    def answer(request):
        sent.append(request.method)
        if isinstance(fault, Exception):
            raise fault
        return httpx.Response(fault, text="<html>")

    client = nextstop.connect("http://server.test", "secret")
    client._transport._http = httpx.Client(
        base_url="http://server.test", transport=httpx.MockTransport(answer)
    )
    for call in client.visits, client.invite_friend:
        with pytest.raises(nextstop.StoreError):
            call("ann")
    assert sent == ["GET"] * reading + ["POST"] * once


def test_a_silent_server_is_an_error_and_not_a_wait():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with (
            nextstop.connect(url, "secret", timeout_s=0.05) as client,
            pytest.raises(nextstop.StoreError, match=r"ReadTimeout.*may have acted"),
        ):
            client.invite_friend("ann")


def test_with_a_real_server(engine, tmp_path):
    odd = ["a/b", "..", "ü ?#%2F"]
    engine.add_place("..", 40.73, -73.99, "Dots", "Café")
    (tmp_path / "log.csv").write_text("place,time\n..,2024-02-01T12:00Z\n")
    with (
        serving(engine.home) as server,
        nextstop.connect(
            f"http://127.0.0.1:{server.port}/", engine.add_key("operator").secret
        ) as api,
    ):
        for user in odd:
            me = api.as_user(user)
            assert (me.add_visit("..", NOON), me.add_visit("..", NOON)) == (True, False)
            assert me.visits() == engine.visits(user) != []
        assert me.import_file(tmp_path / "log.csv").added == 1
        assert b"".join(me.export()) == b"".join(engine.export(user))
        assert api.place("..") == engine.place("..")
        questions = [{"user": user, "now": NOON} for user in odd]
        assert api.recommend_many(questions) == engine.recommend_many(questions)
        for door in api, engine:
            with pytest.raises(nextstop.NotFoundError) as unknown:
                door.add_visit("ann", "nowhere", NOON)
            with pytest.raises(nextstop.InputError) as bad:
                door.recommend("ann", n=0)
            assert (unknown.value.field, bad.value.field) == ("place_id", "n")


@pytest.mark.parametrize(
    "url", ["localhost:8000", "http://127.0.0.1:abc", "http://a.test/v1", None]
)
def test_a_wrong_address_is_named(url):
    with pytest.raises(nextstop.InputError, match="url must be"):
        nextstop.connect(url, "secret")


def test_a_users_import_takes_only_what_an_upload_does(engine):
    with pytest.raises(nextstop.ForbiddenError, match="import_id"):
        engine.as_user("ann").import_file("track.csv", import_id="chosen")
