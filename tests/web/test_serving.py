"""How the app's files are served. These need no browser."""

import mimetypes

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from nextstop.core.errors import InputError
from nextstop.server.app import create_app
from nextstop.server.http import web_app
from nextstop.server.settings import Settings, Tiles


@pytest.fixture
def client(engine):
    tiles = Tiles("https://maps.example:8443/{z}/{x}/{y}.png?a=1&b=2", 'Maps "R" <Us>')
    return TestClient(create_app(engine, Settings(tiles=tiles)))


def test_the_tile_source_is_the_only_outside_origin(client):
    def sources(path):
        policy = client.get(path).headers["content-security-policy"]
        return {source for rule in policy.split("; ") for source in rule.split()[1:]}

    assert sources("/") == {"'none'", "'self'", "data:", "https://maps.example:8443"}
    assert sources("/docs") == sources("/worker.js") == {"'none'", "'self'", "data:"}
    assert 'content="Maps &quot;R&quot; &lt;Us&gt;"' in client.get("/").text


def test_the_app_adds_nothing_to_the_api(client):
    for path in "/v1/nothing", "/v1/", "/nothing.js", "/docs/more":
        for method in "GET", "POST":
            assert client.request(method, path).json()["error"]["code"] == "not_found"
    paths = client.get("/openapi.json").json()["paths"]
    assert {path for path in paths if not path.startswith("/v1/")} == {"/health", "/metrics"}


def test_a_page_is_found_with_a_closing_slash_too(client):
    assert client.get("/monitor/").text == client.get("/monitor").text
    assert "nextstop monitor" in client.get("/monitor/").text


def test_files_are_compressed_and_not_sent_twice(client):
    first = client.get("/app.js")
    assert first.headers["content-encoding"] == "gzip"
    assert first.content == (web_app.STATIC / "app.js").read_bytes()
    assert (
        client.get("/app.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    )


def test_a_files_type_does_not_depend_on_the_machine(client, monkeypatch):
    mimetypes.init()
    files = [x for x in web_app.STATIC.rglob("*.*") if x.suffix != ".html"]
    for file in files:
        monkeypatch.setitem(mimetypes.types_map, file.suffix, "text/x-registry")
    for file in files:
        reply = client.head(f"/{file.relative_to(web_app.STATIC).as_posix()}")
        assert reply.status_code == 200 and "registry" not in reply.headers["content-type"]
    assert client.get("/app.js").headers["content-type"].startswith("text/javascript")


def test_part_of_a_file_can_be_asked_for(client):
    part = client.get("/app.js", headers={"Range": "bytes=1000-2999"})
    assert part.status_code == 206
    assert part.content == (web_app.STATIC / "app.js").read_bytes()[1000:3000]


def test_the_manifests_icons_and_the_licences_are_there(client):
    for icon in client.get("/app.webmanifest").json()["icons"]:
        header = client.get(icon["src"]).content[16:24]
        assert f"{int.from_bytes(header[:4])}x{int.from_bytes(header[4:])}" == icon["sizes"]
    for library in (
        "preact",
        "@preact/signals",
        "openapi-fetch",
        "leaflet",
        "uqr",
        "swagger-ui-dist",
    ):
        assert f"== {library}/LICENSE ==" in client.get("/licences.txt").text


@pytest.mark.parametrize(
    "url",
    [
        "maps.example/{z}/{x}/{y}",
        "https://maps.example/{z}/{x}",
        "https://{s}.maps.example/{z}/{x}/{y}",
        "https://maps.example/{z}/{x}/{y}?key={key}",
        "https://maps.example; script-src */{z}/{x}/{y}",
    ],
)
def test_an_unusable_tile_source_is_refused(url):
    with pytest.raises(InputError, match="--tiles takes"):
        Tiles(url)


def test_an_unbuilt_app_says_how_to_build_it(tmp_path):
    app = FastAPI()
    web_app.install(app, Settings(), tmp_path)
    assert "make web" in TestClient(app).get("/").json()["error"]["message"]
