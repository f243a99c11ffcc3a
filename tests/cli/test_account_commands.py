import json
from datetime import datetime, timedelta

import nextstop


def test_adding_a_user_prints_a_token_and_a_link(run):
    added = run("users", "add", "a/b", "--url", "https://stops.example/", "--json").json()
    address, code = added["link"].split("#sign-in=")
    assert address == "https://stops.example/"
    with nextstop.open() as engine:
        assert engine._context.access.check(added["token"]).user == "a/b"
        assert engine._context.access.sign_in(code)[0].user == "a/b"
    assert "█" in run("users", "add", "ada").out
    assert run("users", "list", "--json").json() == ["a/b", "ada"]


def test_tokens_are_made_listed_and_revoked(run):
    made = run("tokens", "add", "--user", "ada", "--device", "phone", "--json").json()
    assert (made["kind"], made["label"]) == ("device", "phone")
    assert run("tokens", "add", "--operator").out.startswith("ns_")
    listing = run("tokens", "list").out
    assert made["id"] in listing and made["token"] not in listing
    assert run("tokens", "revoke", made["id"]).code == 0
    assert [token["kind"] for token in run("tokens", "list", "--json").json()] == ["operator"]
    assert "no token" in run("tokens", "revoke", made["id"]).code
    key = run("tokens", "add", "--monitor", "--expires", "90d", "--json").json()
    lifetime = datetime.fromisoformat(key["expires"]) - datetime.fromisoformat(key["created"])
    assert (key["kind"], key["user"], round(lifetime / timedelta(days=1))) == ("monitor", None, 90)
    assert key["expires"][:10] in run("tokens", "list").out
    for wrong, said in ("90", "such as 90d"), ("0d", "ten years"), ("9999d", "ten years"):
        assert said in run("tokens", "add", "--monitor", "--expires", wrong).code
    assert "either" in run("tokens", "add", "--operator", "--monitor").code
    assert "either" in run("tokens", "add", "--operator", "--user", "ada").code


def test_export_forget_and_import_again(run, town_file, tmp_path):
    def visits():
        return run("status", "--json").json()["visits"]

    run("import", town_file)
    before, file = visits(), tmp_path / "ada.geojson"
    assert run("export", "ada", file).code == 0
    kinds = [feature["properties"]["kind"] for feature in json.loads(file.read_text())["features"]]
    assert run("forget", "ada", "--yes").code == 0
    assert visits() == before - kinds.count("visit") < before
    assert "no user" in run("export", "ada").code
    assert "no user" in run("forget", "ada", "--yes").code
    run("import", file)
    assert visits() == before


def test_ending_a_session_shows_what_it_made(run, engine):
    phone, laptop = (
        engine._context.access.issue("session", "ada", name)[0] for name in ("Pixel", "Mac")
    )
    tracker = engine._context.access.issue("device", "ada", "Overland", phone)[0]
    out = run("tokens", "revoke", phone.id, "--home", engine.home).out
    assert tracker.id in out and "Pixel (ended)" in out and laptop.id not in out
    assert tracker.id in run("tokens", "sign-out", "ada", "--home", engine.home).out
    assert [token.id for token in engine._context.access.tokens()] == [tracker.id]
    run("tokens", "sign-out", "ada", "--with-made", "--home", engine.home)
    assert engine._context.access.tokens() == []
