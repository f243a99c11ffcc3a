import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations

HERE = 60.170, 24.940
# Simulated. Only the first two state their hours.
PLACES = {
    "Night Bar": ("Bar", {"opening_hours": "24/7", "website": "https://www.night.example/menu"}),
    "Shut Cafe": ("Café", {"opening_hours": "off"}),
    **{f"Cafe {x}": ("Café", {}) for x in "ABCDEF"},
    **{f"Diner {x}": ("Restaurant", {}) for x in "ABC"},
    "Diner D": ("Restaurant", {"tags": {"cuisine": "thai", "price": 1, "wheelchair": "yes"}}),
    "<img src=x> Museum": ("Museum", {"address": "1 <b>Quay</b>"}),
}


@pytest.fixture
def app(town_app):
    for number, (name, (category, more)) in enumerate(PLACES.items(), 1):
        town_app.engine.add_place(
            f"d/{name}", HERE[0] + number / 2000, HERE[1], name, category, **more
        )
    town_app.visit("mall", hours_ago=3)
    town_app.sign_in("discover")
    return town_app


def said(app):
    return sorted((x.kind, x.place.name) for x in app.engine.feedback(app.user))


def view(app, name):
    app.page.get_by_role("navigation", name="Views").get_by_role("link", name=name).click()


def test_filters_details_more_and_similar_places(app):
    expect(app.suggested).to_have_count(10)
    app.button("Show more").click()
    expect(app.suggested).to_have_count(12)
    assert set(app.suggested.all_text_contents()) == set(PLACES) - {"Shut Cafe"}
    expect(app.card("Diner D")).to_contain_text("Hours unknownThai · Cheap · Step-free")
    app.button("Open", app.card("Night Bar")).click()
    expect(app.dialog.get_by_role("cell", name="All day")).to_have_count(7)
    assert violations(app.page) == []
    app.button("Close").click()
    assert violations(app.page) == []

    app.button("Open now").click()
    expect(app.suggested).to_have_text(["Night Bar"])
    with app.failing("POST", "**/discoveries"):
        app.button("Food").click()
        app.sees("Try again shortly.")
        expect(app.suggested).to_have_count(0)  # and not a bar under "Food"
    app.button("Try again").click()
    app.sees("Nothing matches")
    app.button("Open now").click()
    expect(app.suggested).to_have_count(4)
    app.page.get_by_role("link", name="Similar to Diner A").click()
    app.sees("Places like Diner A")
    expect(app.suggested.first).to_have_text("Diner B")
    app.page.go_back()
    expect(app.button("Food")).to_have_attribute("aria-pressed", "true")


def test_a_place_has_a_page_with_the_users_visits(app):
    app.visit("d/Night Bar", hours_ago=50)
    app.page.goto(f"{app.url}/#/place/d%2FNight%20Bar")
    expect(app.page.get_by_role("list", name="Visits").get_by_role("link")).to_have_count(1)
    link = app.page.get_by_role("link", name="night.example")
    expect(link).to_have_attribute("href", "https://www.night.example/menu")

    def with_script(route):
        route.fulfill(json=route.fetch().json() | {"website": "javascript:alert(1)"})

    app.page.route("**/v1/places/*Museum", with_script)
    app.page.goto(f"{app.url}/#/place/d%2F%3Cimg%20src%3Dx%3E%20Museum")
    app.sees("1 <b>Quay</b>")
    app.sees("javascript:alert(1)")
    expect(app.page.locator("a[href^=javascript]")).to_have_count(0)
    app.expected.append("status of 404")
    app.page.goto(f"{app.url}/#/place/gone%E0")
    app.sees("That place is not known")


def test_what_was_understood_shows_as_chips_that_can_be_removed(app):
    app.ask("Ask for a place", "step-free museum")
    app.sees("Nothing is left with")
    chips = app.page.get_by_role("group", name="Understood").get_by_role("button")
    expect(chips).to_have_count(2)
    chips.filter(has_text="Wheelchair").click()
    expect(app.suggested).to_have_text(["<img src=x> Museum"])
    chips.click()
    app.button("Thai").click()
    expect(app.suggested).to_have_text(["Diner D"])


def test_back_and_a_reload_keep_the_list_and_the_scroll(app):
    app.button("Show more").click()
    expect(app.suggested).to_have_count(12)
    order, last = app.suggested.all_text_contents(), app.suggested.last
    with app.page.expect_request(lambda x: "/events" in x.url and order[-1] in x.post_data):
        last.scroll_into_view_if_needed()
    app.page.get_by_role("link", name=f"Similar to {order[-1]}").click()
    app.sees("Places like")
    for come_back in app.page.go_back, app.page.reload:
        come_back()
        expect(app.suggested).to_have_text(order)
        expect(last).to_be_in_viewport()


def test_feedback_holds_against_double_taps_slow_and_lost_replies(app):
    expect(app.suggested).to_have_count(10)
    order = app.suggested.all_text_contents()
    first, second = order[:2]
    with app.stalled("POST", "**/feedback"):
        app.double_tap(app.button(f"Dislike {first}"))
        app.button(f"Save {second}").click()  # neither dropped nor kept waiting
        expect(app.button(f"Save {second}")).to_have_attribute("aria-pressed", "true")
        assert said(app) == []
    view(app, "Saved")  # it waits for the taps
    expect(app.suggested).to_have_text([second])
    assert said(app) == [("dislike", first), ("save", second)]
    assert violations(app.page) == []
    app.button("Disliked").click()
    app.button(f"Dislike {first}").click()
    expect(app.suggested).to_have_text([first])  # so that a slip can be mended

    view(app, "Places")
    expect(app.suggested).to_have_count(10)
    order = app.suggested.all_text_contents()
    third, fourth = [name for name in order if name != second][:2]
    app.lose_reply("POST", "**/feedback")
    with app.page.expect_response(lambda reply: "/feedback?" in reply.url):
        app.button(f"Dislike {third}").click()
    with app.failing("POST", "**/feedback"):
        app.button(f"Like {fourth}").click()
        app.sees(f"{fourth} was not changed.")
    app.comes_to_front()
    app.settle()
    assert app.suggested.all_text_contents() == order
    expect(app.button(f"Dislike {third}")).to_have_attribute("aria-pressed", "true")
    expect(app.button(f"Like {fourth}")).to_have_attribute("aria-pressed", "false")
    assert said(app) == [("dislike", third), ("save", second)]
    app.page.reload()
    expect(app.button(f"Save {second}")).to_have_attribute("aria-pressed", "true")
    expect(app.button(f"Dislike {third}")).to_have_attribute("aria-pressed", "true")


def test_a_plan_has_its_stops_in_order_on_the_map(app):
    view(app, "Plan")
    expect(app.suggested).to_have_count(2)
    diner, bar = app.suggested.all_text_contents()
    assert (diner[:5], bar) == ("Diner", "Night Bar")
    expect(app.page.locator("path.planned")).to_have_count(1)
    app.button(f"Swap {diner}").click()
    expect(app.suggested.first).not_to_have_text(diner)
    expect(app.suggested).to_have_count(2)
    app.page.emulate_media(color_scheme="dark")
    assert violations(app.page) == []
    app.expected.append("status of 404")
    app.ask("A stop", "sport")
    app.sees("No plan")
    app.button("Remove 3. Sport").click()
    expect(app.suggested).to_have_count(2)


def test_a_plan_is_kept_timed_undone_saved_and_shared(app):
    view(app, "Plan")
    app.button("Now").click()
    app.page.get_by_label("Local time").fill("2090-05-05T18:00")
    app.button("Plan", app.dialog).click()
    app.sees("5 May 2090, 18:00stay")
    first = diner, bar = app.suggested.all_text_contents()
    app.button(f"Keep {bar}").click()
    app.button("Plan again").click()
    expect(app.suggested.first).not_to_have_text(diner)
    expect(app.suggested.last).to_have_text(bar)
    app.button("Undo").click()
    expect(app.suggested).to_have_text(first)
    app.button(f"Time for {bar}").click()
    app.dialog.get_by_label("Arrival").fill("22:15")
    app.button("Set").click()
    app.sees("2090, 22:15")
    with app.failing("POST", "**/plans"):
        app.page.reload()
        expect(app.suggested).to_have_text(first)

    with app.page.expect_download() as download:
        app.button("Share as a calendar file").click()
    assert "DTSTART:20900505T191500Z" in download.value.path().read_text()
    app.button("Save plan").click()
    app.lose_reply("POST", "**/saved-plans")
    app.button("Save", app.dialog).click()
    app.sees("cannot be reached")
    app.button("Save", app.dialog).click()
    app.sees("The plan is under Saved.")
    (saved,) = app.engine.saved_plans(app.user)
    assert [stop.place.name for stop in saved.stops] == first
    view(app, "Saved")
    app.sees("5 May 2090, 2 stops")
    app.page.get_by_text("5 May 2090, 2 stops").click()
    app.page.get_by_role("link", name=f"{bar} 22:15").click()
    app.button("Back").click()
    expect(app.page.get_by_role("link", name="Add to a calendar")).to_be_visible()


def test_no_plan_is_made_for_the_past(app):
    app.install_clock("2090-05-05T15:00Z")
    view(app, "Plan")
    app.sees("Today, 18:0")
    expect(app.page.locator("main")).not_to_contain_text("Its hours are unknown")
    app.button(f"Time for {app.suggested.first.text_content()}").click()
    app.dialog.get_by_label("Arrival").fill("09:00")
    app.button("Set").click()
    app.sees("09:00 has passed.")
    app.button("Undo").click()
    app.page.clock.set_system_time("2090-05-06T16:00Z")
    app.page.reload()
    app.sees("Yesterday, 18:0")
    app.button(f"Swap {app.suggested.first.text_content()}").click()
    app.sees("Today, 19:0")


def test_a_plan_for_another_town_goes_by_its_clocks_and_outlasts_being_located(app):
    app.engine.add_place("far", 35.68, 139.76, "Far Station", "Train Station")
    app.visit("far", hours_ago=1)
    app.expected.append("status of 404")
    app.install_clock("2090-05-05T12:00Z")  # 21:00 there, and 15:00 in Helsinki
    view(app, "Plan")
    app.button("Another town").click()
    app.ask("A town", "Helsinki")
    expect(app.suggested).to_have_count(2)
    app.button("Now").click()
    app.page.get_by_label("Local time").fill("2090-05-05T19:00")
    app.button("Plan", app.dialog).click()
    app.sees("Today, 19:00stay")
    app.button(f"Swap {(diner := app.suggested.first.text_content())}").click()
    expect(app.suggested.first).not_to_have_text(diner)
    app.open("next")
    app.record_at(35.68, 139.76)
    app.button("Use my location").click()
    app.sees("From where you are")
    with app.stalled("POST", "**/plans") as asked:
        app.open("discover/plan")
        assert asked == []


def test_a_plan_says_when_it_has_no_position(town_app):
    town_app.sign_in("discover/plan")
    town_app.expected.append("status of 4")
    town_app.sees("nextstop does not know where you are")


def test_back_leads_somewhere_from_a_place_in_a_tab_of_its_own(app):
    with app.context.expect_page() as opened:
        app.page.evaluate("open('/#/place/mall', '_blank', 'noopener')")
    app.button("Back", opened.value).click()
    expect(opened.value.locator("h1")).to_have_text("Today")
