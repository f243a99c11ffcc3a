"""The first screen's arrival and its box to ask in, for a simulated commuter."""

import re

from playwright.sync_api import expect

from tests.support.daily_life import WORK


def test_the_next_arrival_and_two_taps_to_directions_for_lunch(town_app, tmp_path):
    app, (lat, lon) = town_app, WORK
    for name, north, hours, diet in (
        ("Greens", 0.003, "24/7", "vegetarian"),
        ("Shut Greens", 0.002, "off", "vegetarian"),
        ("Grill", 0.004, "24/7", "halal"),
    ):
        more = {"opening_hours": hours, "tags": {"diet": diet}}
        app.engine.add_place(name, lat + north, lon, name, "Restaurant", **more)
    app.live(tmp_path, days=28)
    app.sign_in()
    expect(app.page.get_by_role("region", name="Next arrival")).to_contain_text(
        re.compile(r"\d% likely.*\d\d:\d\d")
    )
    app.ask("Ask for a place", "open vegetarian lunch near work")
    expect(app.page.locator("h1")).to_have_text("Discover")
    expect(app.suggested).to_have_text(["Greens"])
    expect(app.card("Greens")).to_contain_text("330 m from Work")
    link = app.page.get_by_role("link", name="Directions to Greens")
    expect(link).to_have_attribute("href", re.compile(f"{lat + 0.003}%2C{lon}$"))
