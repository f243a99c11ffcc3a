"""Signing other devices out, and keeping this one's subscription. The push service is made up."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.push_receiver import Browser
from tests.support.serving import wait_for

KEYS = json.dumps(Browser("").json["keys"])
GONE = "The service answered 410."
# Takes the place of the browser's push service. `store` holds the one subscription.
STAND_IN = """store => {
    const held = () => store.held ? JSON.parse(store.held) : null;
    const bytes = key => Uint8Array.from(
        atob(key.replaceAll("-", "+").replaceAll("_", "/")), c => c.charCodeAt(0));
    PushManager.prototype.getSubscription = async () => held() && {
        endpoint: held().endpoint,
        options: {applicationServerKey: bytes(held().key).buffer},
        toJSON: () => ({endpoint: held().endpoint, keys: KEYS}),
        unsubscribe: async () => delete store.held,
    };
    PushManager.prototype.subscribe = async function ({applicationServerKey: key}) {
        if (held()) throw new Error("It holds another.");
        store.made = Number(store.made ?? 0) + 1;
        store.held = JSON.stringify({endpoint: `https://push.test/${store.made}`, key});
        return this.getSubscription();
    };
    Object.defineProperty(Notification, "permission", {value: "granted"});
    Notification.requestPermission = async () => "granted";
}""".replace("KEYS", KEYS)


def endpoints(app):
    notifications = app.engine._context.notifications
    return [one.endpoint for one in notifications.subscriptions(notifications.recipient(app.user))]


def test_signing_other_devices_out(app):
    access = app.engine._context.access
    for name in ("iPhone", "Android"):
        phone = access.issue("session", app.user, name)[0]
        access.issue("device", app.user, f"Tracker on {name}", phone)
        browser = Browser(f"https://push.test/{name}")
        app.engine._context.notifications.subscribe(app.user, browser.subscription, phone)
    app.sign_in("settings")
    sessions = app.page.get_by_role("list", name="Sessions").get_by_role("listitem")
    app.button("End session", sessions.filter(has_text="iPhone")).click()
    expect(app.dialog.get_by_role("listitem")).to_contain_text(["Tracker on iPhone"])
    app.button("End session", app.dialog).click()
    app.sees("By iPhone, now signed out")
    assert endpoints(app) == ["https://push.test/Android"]

    app.button("Sign out everywhere else").click()
    expect(app.dialog.get_by_role("listitem")).to_have_count(2)
    app.dialog.get_by_role("switch", name="Revoke these too").click()
    app.button("Sign them out").click()
    expect(sessions).to_have_count(1)
    assert (endpoints(app), [token.kind for token in access.tokens(app.user)]) == ([], ["session"])


def test_the_subscription_is_mended(app):
    def becomes(number):
        wanted = [f"https://push.test/{number}"]
        wait_for(lambda: app.page.wait_for_timeout(20) or endpoints(app) == wanted)

    app.page.add_init_script(f"({STAND_IN})(sessionStorage)")
    app.engine.change_notifications(app.user, enabled=True)
    app.sign_in("settings")
    app.page.evaluate("navigator.serviceWorker.ready")
    app.button("Get them on this device").click()
    app.sees("This deviceGets them by push.test")

    app.page.evaluate("sessionStorage.held = sessionStorage.held.replace('key\":\"B', 'key\":\"A')")
    app.page.reload()  # the server's key is no longer the subscription's
    becomes(2)
    app.engine._context.notifications.note_gone(app.user, "https://push.test/2", GONE)
    app.page.reload()
    becomes(3)

    worker = app.service_worker()
    worker.evaluate(f"({STAND_IN})({{made: 3}})")
    worker.evaluate(
        """() => dispatchEvent(Object.assign(new Event("pushsubscriptionchange"), {
            oldSubscription: {endpoint: "https://push.test/3"}, waitUntil() {},
        }))"""
    )
    becomes(4)

    app.page.evaluate("delete sessionStorage.held; sessionStorage.made = 4")  # the browser lost it
    app.page.reload()
    wait_for(lambda: app.page.wait_for_timeout(20) or "https://push.test/5" in endpoints(app))
    app.engine._context.notifications.note_problem(
        app.engine._context.notifications.recipient(app.user), "https://push.test/5", "It said no."
    )
    app.page.reload()
    app.sees("The last one did not arrive. It said no.")
    app.button("Set this device up afresh").click()
    becomes(6)
    app.engine.change_notifications(app.user, enabled=False)


@pytest.mark.parametrize("is_reply_lost", [False, True])
def test_a_device_that_is_stopped_from_another_stays_stopped(app, is_reply_lost):
    app.page.add_init_script(f"({STAND_IN})(sessionStorage)")
    app.engine.change_notifications(app.user, enabled=True)
    app.sign_in("settings")
    app.service_worker()
    if is_reply_lost:
        app.lose_reply("POST", "**/push-subscriptions")
    app.button("Get them on this device").click()
    app.sees("cannot be reached" if is_reply_lost else "This deviceGets them by push.test")
    app.engine._context.notifications.unsubscribe(app.user, "https://push.test/1")
    app.page.reload()
    app.page.wait_for_function("() => !sessionStorage.held")
    app.sees("This deviceDoes not get them")
    assert endpoints(app) == []
    app.engine.change_notifications(app.user, enabled=False)


def test_settings_show_what_the_server_has_for_each_device(app):
    notifications = app.engine._context.notifications
    app.engine.change_notifications(app.user, enabled=True)
    for name in "iPhone", "Android":
        phone = app.engine._context.access.issue("session", app.user, name)[0]
        notifications.subscribe(app.user, Browser(f"https://push.test/{name}").subscription, phone)
    notifications.note_gone(app.user, "https://push.test/iPhone", GONE)
    app.page.add_init_script(f"({STAND_IN})(sessionStorage)")
    app.sign_in("settings")
    app.page.evaluate("navigator.serviceWorker.ready")
    with app.failing("POST", "**/push-subscriptions"):
        app.button("Get them on this device").click()
        app.sees("Try again shortly.")
    rows = app.page.get_by_role("list", name="Devices that get them").get_by_role("listitem")
    expect(rows).to_contain_text(
        ["This deviceDoes not get them", "AndroidGets them", f"iPhoneNo longer gets them. {GONE}"]
    )
    assert violations(app.page) == []

    # The route itself is tested against a push service on loopback, which this server may not use.
    (android,) = notifications.subscribed(app.user)
    result = {"channel": "web_push", "subscription_id": android.id, "problem": None, "status": 201}
    app.page.route("**/test", lambda x: x.fulfill(json={"items": [result]}), times=1)
    app.button("Send a test").click()
    app.sees("Android: sent. The service answered 201.")
    app.button("Stop: Android").click()
    app.sees("AndroidDoes not get them")
    app.button("Send a test").click()
    app.sees("Nothing was sent, since no device gets them yet.")

    expect(app.page.locator(".busy, [aria-busy=true]")).to_have_count(0)
    with app.stalled("GET", "**/notifications"):
        notifications.change_preferences(app.user, enabled=False, quiet_from="20:00")  # elsewhere
        app.page.get_by_label("Most in a day").fill("5")
        app.button("Save").click()
        app.sees("Saved.")
    assert notifications.recipient(app.user).preferences[:4] == (False, "20:00", "07:00", 5)
    expect(app.page.get_by_role("switch", name="Suggest places")).not_to_be_checked()


def test_a_device_that_signs_in_joins_the_list(app):
    app.sign_in("settings")
    app.button("Sign in another device").click()
    code = app.dialog.get_by_role("textbox").input_value().partition("=")[2]
    app.engine._context.access.sign_in(code, "iPad")
    app.sees("iPad is now signed in.")
    app.button("Close").click()
    expect(app.page.get_by_role("list", name="Sessions")).to_contain_text("iPad")
