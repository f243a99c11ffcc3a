from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.browser import App
from tests.support.friends import befriend, states


@pytest.fixture
def other(browser, town):
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        opened = App(context, *town[:2])
        yield opened
        opened.check()


def test_inviting_accepting_confirming_and_leaving(town_app, other):
    ann, ben = town_app, other
    ann.visit("mall", hours_ago=100)
    ann.sign_in("friends")
    ann.sees("A friend would see 1 place")
    ann.double_tap(ann.button("Invite a friend"))
    link = ann.dialog.get_by_label("Link", exact=True).input_value()
    assert len(ann.engine.invitations(ann.user)) == 1
    ann.button("Close").click()

    ben.expected.append("status of 401")
    ben.page.goto(link)  # before he has signed in
    ben.sees("You have an invitation from a friend.")
    assert "friend=" not in ben.page.url
    ben.page.goto(ben.link())
    expect(ben.dialog).to_contain_text(f"Be friends with {ann.user}?")
    assert violations(ben.page) == []
    ben.lose_reply("POST", "**/invitation-acceptance")
    ben.button("Accept").click()
    expect(ben.dialog).to_contain_text("cannot be reached")
    ben.button("Accept").click()
    ben.sees("Has yet to confirm you")

    ann.comes_to_front()
    ann.button(f"Confirm: {ben.user}").click()
    assert states(ann.engine, ann.user) == {ben.user: "to_confirm"}
    ann.button("Confirm", ann.dialog).click()
    ann.sees("They see 1 place")
    ben.comes_to_front()
    ben.button(f"Places: {ann.user}").click()
    expect(ben.dialog).to_contain_text("Harbour Mall")

    ben.expected.append("status of 404")  # his open dialog may ask for her places again
    ann.button(f"Remove: {ben.user}").click()
    ann.button("Remove", ann.dialog).click()
    ann.sees("None yet. With a friend")
    assert states(ann.engine, ben.user) == {}
    ann.expected.append("status of 404")
    ann.button("Enter an invitation").click()
    ann.page.get_by_label("Link or code").fill("nonsense")
    ann.button("Look it up").click()
    expect(ann.dialog.get_by_role("alert")).to_contain_text("invitation")


def test_shared_routines_and_places_for_a_group(town_app):
    app, friend = town_app, town_app.new_user()
    app.engine.add_place("gallery", 60.16, 24.95, "Sea Gallery", "Art Gallery")
    evening = datetime.now(UTC).replace(hour=17, minute=0) - timedelta(days=3)
    for user in app.user, friend:
        for week in range(10):
            app.engine.add_visit(user, "mall", evening - timedelta(weeks=week))
    befriend(app.engine, app.user, friend)
    app.sign_in("friends")
    expect(app.page.get_by_role("list", name="Shared routines")).to_contain_text("Harbour Mall")
    assert violations(app.page) == []
    with app.page.expect_request("**/discoveries") as asked:
        app.button("Find places").click()
    assert asked.value.post_data_json["with_users"] == [friend]
    app.sees(f"For you and {friend}")
    expect(app.suggested.first).to_be_visible()
    with app.page.expect_request("**/discoveries") as asked:
        app.button("Just me").click()
    assert not asked.value.post_data_json.get("with_users")

    app.open("friends")
    app.button("Find places").click()
    app.sees(f"For you and {friend}")
    expect(app.suggested.first).to_be_visible()
    app.settle()
    app.engine.remove_friend(friend, app.user)
    app.button("Culture").click()
    app.sees(f"You are no longer friends with {friend}")
    expect(app.card("Sea Gallery")).to_be_visible()


def test_an_open_screen_drops_what_a_friend_has_withdrawn(town_app):
    app, friend = town_app, town_app.new_user()
    app.engine.add_visit(friend, "mall", datetime.now(UTC) - timedelta(days=4))
    befriend(app.engine, app.user, friend)
    app.install_clock()
    app.sign_in("friends")
    app.button(f"Places: {friend}").click()
    expect(app.dialog).to_contain_text("Harbour Mall")
    app.engine.hide_from_friends(friend, "mall")
    app.page.clock.fast_forward(10_000)
    expect(app.dialog).to_contain_text("No place to show yet.New places show to friends once a day")
