"""Answering a push on the page that it opens, and with its buttons in the service worker."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from nextstop.engine.accounts.push_log import PushLog, StoredPush, new_code
from nextstop.server.push.wording import LABELS
from tests.support.accessibility import violations

TITLE = "Lunch out near Work? Try <b>Office Deli</b>"
BODY = "Rated 4.6 out of 5 by 200 people. Sandwich place, 340 m from Work, open until 21:00."
PRESS = """([action, data]) => new Promise(done => dispatchEvent(Object.assign(
    new Event("notificationclick"), {action, notification: {data, close() {}}, waitUntil: done},
)))"""


def pushed(app):
    context, now, code = app.engine._context, datetime.now(UTC), new_code()
    content = {"title": TITLE, "body": BODY, "url": "/#/routines", "answers": list(LABELS)}
    now_s = int(now.timestamp())
    push = StoredPush("outing", "food", now_s, now_s, "deli", None, "Office Deli", content)
    app.engine.change_notifications(app.user, enabled=True)
    PushLog(context.database).claim(context.notifications.recipient(app.user), push, code, [], now)
    app.engine.change_notifications(app.user, enabled=False)
    return code


def said(app):
    return [x.kind for x in app.engine.feedback(app.user)]


def test_the_page_needs_no_session_and_only_a_tap_answers(app):
    code = pushed(app)
    app.page.goto(f"{app.url}/answer#{code}/save")
    expect(app.page.get_by_role("heading")).to_have_text(TITLE)
    app.sees("Tap “Save” to confirm.")
    assert said(app) == []
    app.button("Fewer like this").click()
    app.sees("You will get fewer places like this one.")
    app.button("Save").click()
    app.sees("Saved.")
    assert said(app) == ["save"] and violations(app.page) == []
    app.expected.append("status of 404")
    app.page.goto(f"{app.url}/answer#{code[::-1]}")
    app.sees("This link is unknown or has expired.")


def test_a_button_answers_and_the_further_choices_are_in_settings(app):
    code = pushed(app)
    app.engine.change_notifications(app.user, enabled=True)
    app.sign_in("settings")
    app.service_worker().evaluate(PRESS, ["save", {"code": code}])
    assert said(app) == ["save"]
    leave = app.page.get_by_role("switch", name="time to leave")
    expect(leave).not_to_be_checked()
    leave.click()
    expect(leave).to_be_checked()
    found = app.engine.change_notifications(app.user, enabled=False)
    assert (found.time_to_leave, found.every_arrival) == (True, False)
