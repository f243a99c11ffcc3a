from playwright.sync_api import expect


def test_a_link_signs_in_and_leaves_no_trace(app):
    app.page.goto(app.link())
    app.sees("Welcome")
    assert app.page.url == f"{app.url}/#/start"
    app.page.reload()
    app.open("settings")
    app.sees(f"Signed in as {app.user}")
    assert app.page.evaluate("navigation.entries().map(entry => entry.url)") == [
        f"{app.url}/#/start",
        f"{app.url}/#/settings",
    ]


def test_signing_out_and_in_again_with_a_pasted_link(app):
    app.expected.append("status of 401")  # for a request that crosses the end of the session
    app.sign_in("settings")
    app.button("Sign in another device").click()
    link = app.dialog.get_by_role("textbox").input_value()
    app.button("Close").click()
    app.button("Sign out").click()
    app.button("Sign out", app.dialog).click()
    app.sees("You are signed out.")
    assert app.held() == [[], 0] and app.context.cookies() == []

    app.paste("hello")
    app.sees("That is not a sign-in link or code.")
    app.paste(link)  # it ended with the session that made it
    app.sees("This sign-in link has been used already, or was withdrawn.")
    app.paste(f" {app.link()} ")
    app.sees("Welcome")


def test_exporting_and_erasing(app):
    app.expected.append("status of 401")  # for a request that crosses the erasure
    app.visit("cafe", hours_ago=5)
    app.sign_in("settings")
    with app.page.expect_download() as download:
        app.page.get_by_role("link", name="Export").click()
    assert "Corner Cafe" in download.value.path().read_text()

    app.button("Erase account").click()
    app.dialog.get_by_role("textbox").fill("yes")
    app.button("Erase everything").click()
    app.sees("Type “erase” to go on.")
    assert app.visited() == ["cafe"]

    app.dialog.get_by_role("textbox").fill("erase")
    app.button("Erase everything").click()
    app.sees("Your account and all its data have been erased.")
    assert app.user not in app.engine._context.access.users()
    assert app.held() == [[], 0] and app.context.cookies() == []


def test_notification_settings(app):
    app.page.add_init_script("Notification.requestPermission = async () => 'denied'")
    app.sign_in("settings")
    app.page.get_by_role("switch", name="Suggest places").click()
    app.sees("Notifications are blocked for this app.")
    app.page.get_by_label("Quiet from").fill("21:30")
    app.page.get_by_label("Most in a day").fill("5")
    app.button("Save").click()
    app.sees("Saved.")
    assert app.engine._context.notifications.recipient(app.user).preferences[:4] == (
        True,
        "21:30",
        "07:00",
        5,
    )


def test_a_push_is_shown(app):
    app.context.grant_permissions(["notifications"])
    app.sign_in()
    shown = app.service_worker().evaluate(
        """data => new Promise(done => {
            registration.showNotification = async (title, o) => done([title, o.body, o.data]);
            dispatchEvent(new PushEvent("push", {data}));
        })""",
        '{"title": "Near Work", "body": "Office Deli", "tag": "1", "url": "/#/routines"}',
    )
    assert shown == ["Near Work", "Office Deli", {"url": "/#/routines", "code": None}]


def test_the_api_reference_needs_nothing_from_outside(app):
    app.page.goto(f"{app.url}/docs")
    app.page.get_by_text("/health", exact=True).click()
    app.button("Try it out").click()
    app.button("Execute").click()
    expect(app.page.locator(".live-responses-table")).to_contain_text('"status": "ok"')


def test_an_erasure_whose_reply_is_lost_is_confirmed(app):
    app.expected.append("status of 401")
    app.sign_in("settings")
    app.button("Erase account").click()
    app.dialog.get_by_role("textbox").fill("erase")
    app.lose_reply("DELETE", "**/v1/users/*")
    app.button("Erase everything").click()
    app.sees("Your account and all its data have been erased.")
