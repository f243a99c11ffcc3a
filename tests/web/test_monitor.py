from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.serving import wait_for


def test_the_operators_page(app):
    def give(key):
        page.get_by_label("Monitor key").fill(key)
        page.get_by_role("button", name="Open").click()

    def is_scored():
        return app.engine._context.monitoring.report().total.scored >= before + 2

    page, access = app.page, app.engine._context.access
    before = app.engine._context.monitoring.report().total.scored
    for hours_ago in 30, 20, 10:
        app.visit("cafe", hours_ago)
    app.expected += ["401", "403", "503"]
    page.goto(f"{app.url}/monitor")
    give(access.issue("user", app.user)[1])
    expect(page.get_by_role("alert")).to_contain_text("needs a monitor key")
    assert violations(page) == []

    wait_for(is_scored)
    token, secret = access.issue("monitor", expires_in_s=3600)
    with page.expect_response("**/v1/monitoring*") as reply:
        give(secret)
    rates = reply.value.json()["total"]["hit_rates"]
    for name, rate in zip(("First place", "first 5", "first 10"), rates, strict=True):
        shown = page.get_by_role("button", name=name).locator("strong").inner_text()
        assert abs(float(shown.rstrip("%")) - 100 * rate["in_use"]["value"]) < 0.06
    assert page.get_by_role("img", name="The hit rate").locator("circle").count() >= 2
    expect(page.get_by_text(f"The monitor key {token.id} expires")).to_be_visible()
    assert app.user not in page.content() and secret not in page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        assert violations(page) == []

    page.reload()
    page.get_by_role("button", name="Week").click()
    expect(page.get_by_role("button", name="Week")).to_have_attribute("aria-pressed", "true")
    page.route("**/v1/monitoring*", lambda x: x.fulfill(status=503, body=""), times=1)
    page.get_by_role("button", name="30 days").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer current")
    access.revoke(token.id)
    page.get_by_role("button", name="90 days").click()
    expect(page.get_by_label("Monitor key")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
