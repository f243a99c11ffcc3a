import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from nextstop.server.http.web_app import STATIC
from tests.support.daily_life import write_track


@pytest.fixture
def app(app):
    for hours_ago, place in enumerate(["cafe", "bar", "cafe", "bar", "cafe"], 3):
        app.visit(place, hours_ago)
    return app


def test_a_check_in_changes_the_list_and_can_be_undone(app):
    app.sign_in()
    app.button("New").click()
    expect(app.card("Corner Bar")).to_have_count(0)
    before = app.suggested.all_inner_texts()
    app.button("I'm here", app.card("Paper Books")).click()
    expect(app.suggested).to_have_count(len(before) - 1)
    assert "Paper Books" not in app.suggested.all_inner_texts()
    assert app.visited()[-1] == "books"

    app.button("Undo").click()
    expect(app.suggested).to_have_text(before)
    assert "books" not in app.visited()


def test_not_interested_lasts_until_it_is_taken_back(app):
    app.sign_in()
    app.button("Not interested", app.card("Corner Bar")).click()
    expect(app.card("Corner Bar")).to_have_count(0)
    app.open("settings")
    app.button("Suggest again").click()
    expect(app.button("Suggest again")).to_have_count(0)
    app.open("next")
    link = app.card("Corner Bar").get_by_role("link", name="Directions")
    expect(link).to_have_attribute("href", re.compile("34.061%2C-118.28$"))


def test_filters(app):
    app.sign_in()
    app.page.get_by_label("Category").select_option("Park")
    expect(app.suggested).to_have_text(["Long Park"])
    app.page.get_by_label("Distance").select_option("0.5")
    app.sees("Nothing matches")
    app.record_at(34.052, -118.297)
    app.button("Use my location").click()
    expect(app.card("Long Park")).to_contain_text("Park · 90 m from you")

    app.button("Now").click()
    app.page.get_by_label("Local time").fill("2020-05-05T19:00")
    app.button("Show places").click()
    app.sees("That time has passed.")
    app.page.get_by_label("Local time").fill("2090-05-05T19:00")
    with app.page.expect_request("**/recommendations") as asked:
        app.button("Show places").click()
    assert asked.value.post_data_json["at"] == "2090-05-05T19:00"
    expect(app.button("Remove Fri, 5 May 2090, 19:00")).to_be_visible()


def test_names_stay_text(app):
    name = "<script>alert(1)</script><img src=x>"
    app.engine.add_place("odd/?#", 34.0605, -118.281, name, "<b>Bold</b>", private=True)
    app.visit("odd/?#", hours_ago=2)
    app.visit("odd/?#", hours_ago=50)
    app.visit("cafe", hours_ago=2 - 1 / 3600)  # or the user would be there, and get no card for it
    app.sign_in()
    expect(app.card(name)).to_contain_text("<b>Bold</b>")
    for screen in "next", "history":
        app.open(screen)
        app.page.locator("[data-pin]", has_text=name).locator("button").first.focus()
        expect(app.page.locator(f".pin[data-title='{name}']")).to_have_count(1)
        expect(app.page.locator("main script, main img, main b")).to_have_count(0)


def test_streets_wait_for_a_tap_and_are_remembered(app):
    referers = []

    def tile(route):
        referers.append(route.request.all_headers()["referer"])
        route.fulfill(path=STATIC / "icon-192.png")

    app.sign_in()
    expect(app.page.locator("canvas.leaflet-tile").first).to_be_attached()
    app.check()
    app.context.route("https://tiles.invalid/**", tile)
    app.page.get_by_role("button", name="Show streets").click()
    expect(app.page.locator("img.leaflet-tile-loaded").first).to_be_attached()
    app.page.reload()
    expect(app.button("Hide streets")).to_be_visible()
    app.sees("© OpenStreetMap contributors")
    assert set(referers) == {f"{app.url}/"}
    app.page.wait_for_function(
        "() => !document.querySelector('img.leaflet-tile:not(.leaflet-tile-loaded)')"
    )


def test_a_check_in_whose_reply_was_lost_is_stored_once_even_after_a_reload(app):
    app.sign_in()
    app.lose_reply("POST", "**/visits")
    app.button("I'm here", app.card("Long Park")).click()
    app.sees("No reply came for your check-in at Long Park, just now.")
    app.page.wait_for_timeout(1000)  # so that a second check-in would have another time
    app.page.reload()
    app.button("Send again").click()
    app.sees("Checked in at Long Park.")
    expect(app.button("Send again")).to_have_count(0)
    assert app.visited().count("park") == 1


def test_a_double_tap_does_one_thing(app):
    app.sign_in()
    first = app.page.locator(".suggestion").first
    app.double_tap(app.button("I'm here", first))
    app.sees("Checked in at")
    app.settle()
    assert len(app.visited()) == 6

    count = app.suggested.count()
    app.double_tap(app.button("Not interested", first))
    app.sees("will not be suggested again")
    app.settle()
    assert len(app.engine.feedback(app.user, "dismiss")) == 1
    expect(app.suggested).to_have_count(count - 1)

    # Whatever lies behind the picker, it takes no tap.
    app.button("Check in somewhere else").click()
    app.page.evaluate("taps = 0; onclick = e => { taps += !!e.target.closest('a, button') }; 0")
    row = app.dialog.get_by_role("button", name="Office Deli")
    app.page.evaluate(
        """() => Object.assign(document.body.appendChild(document.createElement("button")).style,
            {position: "fixed", inset: 0, width: "100%", zIndex: 9})"""
    )
    app.double_tap(row)
    app.sees("Checked in at Office Deli.")
    assert (app.page.evaluate("taps"), len(app.visited())) == (1, 7)


def test_a_slow_check_in_shows_progress_and_other_cards_still_work(app):
    app.sign_in()
    button = app.button("I'm here", app.card("Long Park"))
    with app.stalled("POST", "**/visits") as waiting:
        button.click()
        expect(button).to_have_class(re.compile("busy"))
        button.click(force=True)
        app.button("Not interested", app.card("Paper Books")).click()
        app.sees("Paper Books will not be suggested again.")
        assert len(waiting) == 1
    app.sees("Checked in at Long Park.")
    expect(app.card("Long Park")).to_have_count(0)  # the user is there


def test_filters_outlast_back_and_a_failure_lists_nothing_under_them(app):
    app.sign_in()
    category = app.page.get_by_label("Category")
    category.select_option("Park")
    app.open("settings")
    app.page.go_back()
    app.page.reload()
    expect(category).to_have_value("Park")
    expect(app.suggested).to_have_text(["Long Park"])
    with app.failing("POST", "**/recommendations"):
        category.select_option("Bar")
        app.sees("Try again shortly.")
        expect(app.suggested).to_have_count(0)
    app.button("Try again").click()
    expect(app.suggested).to_have_text(["Corner Bar"])


@pytest.mark.parametrize("has_checked_in", [False, True])
def test_undoing_a_check_in_leaves_the_stay_that_it_joined(app, tmp_path, has_checked_in):
    now = datetime.now(UTC)
    fixes = [(now - timedelta(minutes=ago), 34.062, -118.280) for ago in range(60, -1, -5)]
    app.engine.import_file(write_track(tmp_path / "now.csv", fixes), user=app.user)
    if has_checked_in:
        app.visit("books", hours_ago=0.5)
    before = app.engine.visits(app.user)
    app.sign_in()
    app.button("Check in somewhere else").click()
    app.dialog.get_by_role("button", name="Paper Books").click()
    app.sees("Checked in at Paper Books.")
    joined = app.engine.visits(app.user)[-1]
    assert (joined.time, joined.sources) == (before[-1].time, ["fixes", "check_in"])
    app.button("Undo").click()
    app.sees("Undone.")
    assert app.engine.visits(app.user) == before


def test_a_second_tap_after_the_list_has_moved_is_no_second_check_in(app):
    app.page.clock.set_fixed_time(datetime.now(UTC))  # so the taps are close on any machine
    app.sign_in()
    app.button("I'm here", app.card("Long Park")).click()
    app.sees("Checked in at Long Park.")
    app.button("I'm here", app.card("Paper Books")).click()
    app.button("Not interested", app.card("Paper Books")).click()
    app.sees("will not be suggested again")
    assert app.visited()[5:] == ["park"]


def test_a_new_place_lies_where_the_user_is_now_and_a_retry_stores_it_once(app):
    app.record_at(34.052, -118.297)
    app.sign_in()
    app.button("Use my location").click()
    app.sees("From where you are")
    app.open("discover")
    app.page.reload()
    app.sees("Near where you are")
    app.open("next")
    app.button("Check in somewhere else").click()
    expect(app.dialog.get_by_role("listitem").first).to_contain_text("Park · 90 m from you")
    app.record_at(34.04, -118.29)
    app.page.get_by_label("Name or category").fill("Bench")
    app.lose_reply("POST", "**/visits")
    app.button("Add “Bench” as a new place").click()
    expect(app.dialog).to_contain_text("cannot be reached")
    app.record_at(34.0404, -118.29)
    app.button("Add “Bench” as a new place").click()
    app.sees("Checked in at Bench.")
    assert [(x.name, x.lat) for x in app.engine.visits(app.user)[5:]] == [("Bench", 34.04)]


def test_a_distance_filter_with_no_position_is_left_out(app):
    app.sign_in()
    # A question that is still on its way would be refused once the history has gone.
    with app.page.expect_response(
        lambda x: x.url.endswith("/recommendations") and "radius_km" in (x.request.post_data or "")
    ):
        app.page.get_by_label("Distance").select_option("25")
    app.engine.delete_history(app.user, datetime(2020, 1, 1, tzinfo=UTC), datetime.now(UTC))
    app.page.reload()
    app.sees("nextstop knows nothing of your habits yet.")
    expect(app.page.get_by_role("alert")).to_have_count(0)


def test_a_failing_tile_server_is_named(app):
    app.expected.append("status of 500")
    app.context.route("https://tiles.invalid/**", lambda route: route.fulfill(status=500))
    app.sign_in()
    app.page.get_by_role("button", name="Show streets").click()
    app.sees("Streets cannot be loaded from tiles.invalid.")
