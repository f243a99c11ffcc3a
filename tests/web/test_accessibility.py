import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.browser import SCREENS

DIALOGS = {
    "next": "Check in somewhere else",
    "history": "Delete a span of time",
    "history/areas": "Edit Work",
    "history/changes": "Undo: life.csv",
    "collect": "OwnTracks",
    "settings": "Erase account",
}


@pytest.mark.parametrize(("scheme", "width"), [("light", 390), ("dark", 1280)])
def test_axe_finds_nothing(app, tmp_path, scheme, width):
    app.live(tmp_path, days=28)
    app.page.emulate_media(color_scheme=scheme)
    app.page.set_viewport_size({"width": width, "height": 844})
    app.page.goto(app.url)
    app.sees("Sign in")
    found = {"sign-in": violations(app.page)}
    app.paste(app.link())
    for screen in SCREENS:
        app.open(screen)
        found[screen] = violations(app.page)
        if screen in DIALOGS:
            app.page.get_by_role("button", name=DIALOGS[screen]).click()
            expect(app.dialog).to_be_visible()
            app.settle()
            found[DIALOGS[screen]] = violations(app.page)
            app.button("Close").click()
    assert {where: what for where, what in found.items() if what} == {}


def tab_to(page, target, key="Tab"):
    target.wait_for()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
    pytest.fail(f"The keyboard does not reach {target}.")


def test_by_keyboard_alone(app):
    page, keys = app.page, app.page.keyboard

    def press(target, key="Tab"):
        tab_to(page, target, key)
        keys.press("Enter")

    app.visit("cafe", hours_ago=50)
    app.visit("cafe", hours_ago=3)
    page.goto(app.url)
    tab_to(page, page.get_by_label("Sign-in link or code"))
    keys.insert_text(app.link())
    keys.press("Enter")

    press(app.button("I'm here", app.card("Long Park")))
    app.sees("Checked in at Long Park.")
    expect(page.get_by_role("list", name="Suggestions")).to_be_focused()

    press(page.get_by_role("link", name="History", exact=True), "Shift+Tab")
    press(page.get_by_role("link", name="Areas"))
    press(app.button("Edit Corner Cafe"))
    expect(page.get_by_label("Name")).to_be_focused()
    keys.press("Escape")
    # The browser hides it at once but tells the app a frame later, and an Enter between is lost.
    expect(page.locator("dialog")).to_have_count(0)
    expect(app.button("Edit Corner Cafe")).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_label("Name")).to_be_focused()
    keys.press("ControlOrMeta+A")
    keys.type("My table\n")
    expect(app.button("Edit My table")).to_be_focused()

    press(page.get_by_role("link", name="Settings"), "Shift+Tab")
    press(page.get_by_role("link", name="Record, connect a tracker or import"))
    with page.expect_file_chooser():
        tab_to(page, page.get_by_label("Choose a file"))
        keys.press("Space")


def test_nothing_is_cut_off_on_a_narrow_phone_with_double_size_text(app, tmp_path):
    app.live(tmp_path, days=14)
    app.page.set_viewport_size({"width": 360, "height": 740})
    app.sign_in()
    app.page.evaluate("document.documentElement.style.fontSize = '200%'")
    expect(app.page.get_by_role("navigation", name="Screens").get_by_role("link")).to_have_count(5)
    too_wide = """() => [...document.querySelectorAll(".tabs, .panel, .page, .card")]
        .filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.className)"""
    # Where a row leaves its words less room than this, they break in the middle.
    too_narrow = """() => [...document.querySelectorAll(".timeline .grow, li > button .grow")]
        .filter(x => x.clientWidth < 150).map(x => x.textContent)"""
    found = {}
    for screen in SCREENS:
        app.open(screen)
        found[screen] = app.page.evaluate(too_wide) + app.page.evaluate(too_narrow)
    assert {where: what for where, what in found.items() if what} == {}
