from playwright.sync_api import expect

from tests.support.accessibility import violations


def kinds(app, user=None):
    return [token.kind for token in app.engine._context.access.tokens(user or app.user)]


def test_another_users_link_asks_first(app):
    other = app.new_user()
    link = app.link(other)
    app.visit("cafe", hours_ago=5)
    app.record_at(34.05, -118.3)
    app.sign_in("collect")
    app.button("Start recording").click()
    app.page.goto(link)
    expect(app.dialog).to_contain_text(f"signed in as {app.user}, and this link is for {other}.")
    assert violations(app.page) == []
    app.button(f"Stay as {app.user}").click()
    expect(app.page.get_by_role("img", name="Recording")).to_be_visible()
    assert (kinds(app), kinds(app, other)) == (["session"], ["link"])

    app.button("Check in somewhere else").click()
    app.dialog.get_by_role("button", name="Corner Bar").click()
    expect(app.button("Undo")).to_be_visible()
    app.page.goto(link)
    # A request for the first user may be on its way, with the ended session or with the new one.
    app.expected += ["status of 401", "status of 403"]
    with app.page.expect_event("load"):
        app.button(f"Switch to {other}").click()
    app.open("settings")
    app.sees(f"Signed in as {other}")
    expect(app.button("Undo")).to_have_count(0)
    expect(app.page.get_by_role("img", name="Recording")).to_have_count(0)
    assert (kinds(app), kinds(app, other), app.fixes(other)) == ([], ["session"], [])


def test_a_link_that_does_not_work_gives_the_reason_the_account_and_the_next_step(app):
    used = app.link()
    app.engine._context.access.sign_in(used.partition("=")[2])
    app.page.goto(used)
    app.sees("used already, or was withdrawn. A link works once. You are not signed in.")
    app.sign_in()
    app.page.goto(f"{used[:-8]}00000001")  # its time of expiry
    for text in "has expired", f"still signed in as {app.user}", "Get a new link from Settings":
        expect(app.dialog).to_contain_text(text)
    app.page.goto(app.link())
    expect(app.dialog).to_contain_text("the link is still good for another device")


def test_a_slow_reply_a_reload_and_a_lost_reply_do_not_waste_the_link(app):
    with app.stalled("POST", "**/session", then="abort") as waiting:
        app.page.goto(app.link())
        app.sees("Signing in…")
        assert violations(app.page) == []
        while not waiting:
            app.page.wait_for_timeout(20)
    app.sees("Your link is not lost.")
    app.lose_reply("POST", "**/session")
    app.page.reload()
    app.sees("Your link is not lost.")
    assert (kinds(app), app.context.cookies()) == (["session"], [])
    app.button("Try again").click()
    app.open("settings")
    app.sees(f"Signed in as {app.user}")
    assert (kinds(app), app.held()[0]) == (["session"], ["nextstop.user"])


def test_the_cookie_is_enough_when_storage_is_cleared(app):
    app.sign_in("settings")
    app.page.evaluate("localStorage.clear()")
    app.page.reload()
    app.sees(f"Signed in as {app.user}")


def test_another_users_link_asks_first_after_the_session_has_run_out(app):
    other = app.new_user()
    app.expected.append("status of 401")
    app.sign_in("settings")
    app.context.clear_cookies()
    app.comes_to_front()
    app.sees("Your session has expired.")
    app.page.goto(app.link(other))
    expect(app.dialog).to_contain_text(f"You were signed in as {app.user}")
    assert kinds(app, other) == ["link"]
