import hashlib
import time

from tests.support.api import Api, items, ok, refusal, visit
from tests.support.stores import rows_in

SAME_SITE = {"X-Requested-With": "app"}


def new_token(api, kind, label=""):
    return ok(api.ada.post("/v1/users/ada/tokens", json={"kind": kind, "label": label}))


def sign_in(browser, code):
    return browser.post("/v1/session", json={"code": code}, headers=SAME_SITE)


def test_a_link_signs_in_once(api):
    issued, browser = new_token(api, "link"), api.client()
    code = issued["secret"]
    assert issued["link"] == f"http://testserver/#sign-in={code}"
    assert refusal(api.client(code).get("/v1/session")) == (401, None)
    reply = sign_in(browser, code)
    flags = set(reply.headers["set-cookie"].lower().split("; ")[1:])
    assert flags == {"httponly", "samesite=strict", "path=/", f"max-age={180 * 86_400}"}
    assert browser.cookies["nextstop_session"] not in reply.text
    me = ok(browser.get("/v1/session"))
    assert (me["user"], me["kind"]) == ("ada", "session")
    assert refusal(browser.get("/v1/users/bob")) == (403, None)
    assert refusal(sign_in(api.client(), code)) == (401, None)


def test_only_a_fresh_link_signs_in(api, monkeypatch):
    assert sign_in(api.client(), new_token(api, "device")["secret"]).status_code == 401
    code, tomorrow = new_token(api, "link")["secret"], time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert sign_in(api.client(), code).status_code == 401


def test_the_cookie_is_secure_behind_https(engine):
    api = Api(engine, url="https://stops.example")
    issued = new_token(api, "link")
    assert issued["link"].startswith("https://stops.example/#")
    assert "; Secure" in sign_in(api.client(), issued["secret"]).headers["set-cookie"]


def test_another_site_cannot_use_the_cookie(api):
    browser, code = api.client(), new_token(api, "link")["secret"]
    assert refusal(browser.post("/v1/session", json={"code": code})) == (403, None)
    ok(sign_in(browser, code))
    path = "/v1/users/ada/visits"
    assert refusal(browser.post(path, json=[visit("cafe")])) == (403, None)
    assert refusal(browser.delete("/v1/users/ada")) == (403, None)
    assert browser.get("/v1/trackers/osmand?lat=1&lon=2").status_code == 401
    asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in browser.options(path, headers=asking).headers
    assert ok(browser.post(path, json=[visit("cafe")], headers=SAME_SITE))["added"] == 1


def test_signing_out_ends_the_session_but_no_token(api):
    browser = api.client()
    ok(sign_in(browser, new_token(api, "link")["secret"]))
    secret = browser.cookies["nextstop_session"]
    ok(browser.delete("/v1/session", headers=SAME_SITE))
    assert not browser.cookies
    assert api.client(secret).get("/v1/session").status_code == 401
    ok(api.ada.delete("/v1/session"))
    assert ok(api.ada.get("/v1/session"))["kind"] == "user"


def test_tokens_are_hashed_listed_and_revoked(api):
    issued = new_token(api, "user", "laptop")
    secret, token_id = issued["secret"], issued["token"]["id"]
    stored = str(rows_in(api.engine.home, api.engine.database_url))
    assert secret not in stored
    assert hashlib.sha256(secret.encode()).hexdigest() in stored
    listing = api.ada.get("/v1/users/ada/tokens")
    assert sorted(items(listing, "label")) == ["", "laptop"] and secret not in listing.text
    assert refusal(api.bob.delete(f"/v1/users/bob/tokens/{token_id}")) == (404, "token_id")
    ok(api.client(secret).get("/v1/users/ada"))
    ok(api.ada.delete(f"/v1/users/ada/tokens/{token_id}"))
    assert refusal(api.client(secret).get("/v1/users/ada")) == (401, None)


def test_no_route_makes_an_operator_key(api):
    assert refusal(api.ada.post("/v1/users/ada/tokens", json={"kind": "operator"})) == (422, "kind")


def test_only_the_browser_that_used_a_link_can_ask_again(api):
    code = new_token(api, "link")["secret"]

    def use(client_id):
        body = {"code": code, "client_id": client_id}
        return api.client().post("/v1/session", json=body, headers=SAME_SITE)

    assert refusal(use("short")) == (422, "client_id")
    first, again = use("a" * 32), use("a" * 32)
    assert ok(first) == ok(again) and dict(first.cookies) == dict(again.cookies)
    assert refusal(use("b" * 32)) == refusal(use(None)) == (401, None)
    api.engine._context.access.revoke(first.json()["id"])
    assert refusal(use("a" * 32)) == (401, None)


def test_checking_a_session_and_a_link_uses_up_neither(api, monkeypatch):
    browser, codes = api.client(), [new_token(api, "link")["secret"] for _ in range(2)]

    def check(code=None):
        return list(ok(browser.post("/v1/session-check", json={"code": code})).values())

    assert check() == [None, False, None, None]
    assert check(codes[0]) == [None, False, "ada", None]
    session = ok(sign_in(browser, codes[0]))
    assert check(codes[1]) == ["ada", False, "ada", None]
    assert "used already, or was withdrawn" in check(codes[0])[3]
    assert "not a whole sign-in link" in check(codes[1][:-3])[3]
    assert check(new_token(api, "user")["secret"])[2] is None
    api.engine._context.access.revoke(session["id"])
    assert check() == [None, True, None, None]
    tomorrow = time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert "has expired." in check(codes[1])[3]


def test_a_token_that_expires_cannot_outlive_that_through_what_it_makes(api, monkeypatch):
    def made(client, kind, **more):
        return ok(
            client.post("/v1/users/ada/tokens", json={"kind": kind, **more}, headers=SAME_SITE)
        )

    now_s = time.time()
    monkeypatch.setattr(time, "time", lambda: now_s)
    key = api.client(api.engine._context.access.issue("operator", expires_in_s=60)[1])
    year_s, browser, lasting = 365 * 86_400, api.client(), api.client(made(key, "user")["secret"])
    issued = made(key, "user", expires_in_s=year_s)
    first = api.client(issued["secret"])
    ok(sign_in(browser, made(first, "link")["secret"]))
    others = [made(first, "user", expires_in_s=2 * year_s), made(browser, "user")]
    assert {x["token"]["expires"] for x in others} == {issued["token"]["expires"]}
    clients = [key, first, *(api.client(x["secret"]) for x in others), lasting]
    for passed_s, statuses in (59, [200] * 5), (60, [401, *[200] * 4]), (year_s, [*[401] * 4, 200]):
        monkeypatch.setattr(time, "time", lambda passed_s=passed_s: now_s + passed_s)
        assert [x.post("/v1/users/ada/recommendations").status_code for x in clients] == statuses
    body = {"kind": "user", "expires_in_s": 0}
    assert refusal(lasting.post("/v1/users/ada/tokens", json=body)) == (422, "expires_in_s")
