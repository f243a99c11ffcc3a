"""From an empty account to a named suggestion, with a stand-in for Overpass on loopback."""

import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import daily_life
from tests.support.accessibility import violations
from tests.support.overpass import node


@pytest.fixture
def osm(town):
    server = town[2]
    server.requests.clear()
    return server


def onward(app, name="Continue"):
    assert violations(app.page) == []
    app.page.get_by_role("link", name=name, exact=True).click()


def test_from_an_export_to_a_named_suggestion(town_app, osm, tmp_path):
    app, page = town_app, town_app.page
    today = datetime.now(daily_life.ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
    life = daily_life.life(28, today - timedelta(days=28))
    _, lat, lon = life[0]
    osm.elements = [node(1, lat + 0.004, lon, "Old Maps", tourism="museum")]
    page.goto(app.link())
    expect(page.locator("h1")).to_have_text("Welcome")
    page.get_by_label("Choose a file").set_input_files(
        daily_life.write_track(tmp_path / "a.csv", life)
    )
    app.sees("visits, from")
    onward(app)

    app.sees("sends 127.0.0.1 a box of 18 by 22 km")
    assert osm.requests == []
    osm.replies = [(200, "<html>")]
    app.button("Fetch places").first.click()
    expect(page.get_by_role("alert")).to_contain_text("Overpass")

    osm.may_answer.clear()  # a slow Overpass, a lost reply, a double tap and a reload: one request
    app.lose_reply("POST", "**/place-fetches")
    app.button("Fetch places").first.click()
    app.sees("cannot be reached")
    app.double_tap(app.button("Fetch places").first)
    app.sees("Asking Overpass")
    page.reload()
    app.sees("Asking Overpass")
    osm.may_answer.set()
    app.sees("Fetched 1 place")
    assert len(osm.requests) == 2
    assert re.search(r"\[bbox:(-?\d+(\.\d)?[],]){4}", osm.requests[1].query)  # only tenths
    onward(app)

    app.sees("Bring your saved places")
    with page.expect_response(lambda reply: reply.url.endswith("/feedback")):
        page.get_by_role("button", name="such as Old Maps").click()
    assert [x.place.name for x in app.engine.feedback(app.user, "like")] == ["Old Maps"]
    onward(app)

    app.sees("You are at Work")
    onward(app)
    expect(app.suggested).to_have_text(["Old Maps"])
    onward(app, "Discover more")
    expect(app.suggested).to_have_text(["Old Maps"])
    app.sees("No street map here")
    page.goto(app.url)
    expect(page.locator("h1")).to_have_text("Today")


def test_with_no_history_the_town_comes_from_the_devices_position(town_app, osm):
    app = town_app
    osm.elements = [node(2, -33.871, 151.207, "Quay Coffee", amenity="cafe")]
    app.record_at(-33.8688, 151.2093)
    app.page.goto(app.link())
    onward(app, "Go on without a history")
    app.button("Use my location").click()
    app.sees("from 34°S to 33.8°S")
    app.button("Fetch places").click()
    app.sees("Fetched 1 place")
    assert "[bbox:-34,151.1,-33.8,151.3]" in osm.requests[0].query
    onward(app)
    app.sees("such as Quay Coffee")
    onward(app)
    app.sees("No routines yet")
    onward(app)
    expect(app.suggested).to_have_text(["Quay Coffee"])
    expect(app.button("Like Quay Coffee").locator("svg")).to_be_visible()
    app.page.reload()
    for screen in "discover", "next":
        app.open(screen)
        expect(app.card("Quay Coffee")).to_contain_text("m from you")


def test_a_fetch_can_be_cancelled(town_app, osm):
    app = town_app
    osm.elements = [node(3, 60.171, 24.94, "Late Cafe", amenity="cafe")]
    osm.may_answer.clear()
    app.visit("mall", hours_ago=3)
    app.sign_in()
    app.page.goto(f"{app.url}/#/start/places")
    app.button("Fetch places").click()
    app.button("Cancel").click()
    expect(app.page.get_by_role("progressbar")).to_have_count(0)
    osm.may_answer.set()
    assert [job.state for job in app.engine.uploads(app.user, with_ended=True)] == ["failed"]


def test_nothing_can_be_fetched_until_the_operator_allows_it(app):
    app.visit("cafe", hours_ago=3)
    app.page.goto(app.link())
    expect(app.page.locator("h1")).to_have_text("Today")
    app.page.goto(f"{app.url}/#/start/places")
    app.sees("Fetching places is off on this server")
    expect(app.button("Fetch places")).to_have_count(0)
