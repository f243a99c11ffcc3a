from datetime import UTC, datetime

from playwright.sync_api import expect


def test_renaming_and_hiding_an_area(app, tmp_path):
    app.live(tmp_path, days=28)
    app.sign_in("history/areas")
    app.button("Edit Work").click()
    app.page.get_by_label("Name").fill("<i>The mill</i>")
    app.button("Save").click()
    expect(app.button("Edit <i>The mill</i>")).to_be_visible()
    app.open("routines")
    routine = app.page.locator(".routine", has_text="You are at <i>The mill</i>")
    expect(routine).to_contain_text("09:00")
    expect(routine.locator(".cell.hit")).to_have_count(20)
    app.open("routines/week")
    app.page.locator(".days button", has_text="••").last.click()
    app.sees("<i>The mill</i>")
    app.sees("Office Deli")

    app.open("history/areas")
    app.button("Edit <i>The mill</i>").click()
    app.page.get_by_role("switch", name="Hide this area").click()
    app.button("Save").click()
    app.sees("Hidden")
    assert [area.name for area in app.engine.areas(app.user) if area.hidden] == ["<i>The mill</i>"]


def test_a_day_is_shown_and_edited_in_the_time_of_the_place(app):
    for place, hour in ("cafe", 16), ("books", 18), ("bar", 20), ("park", 22):
        app.engine.add_visit(app.user, place, datetime(2024, 3, 10, hour, tzinfo=UTC))
    app.engine.add_visit(app.user, "deli", datetime(2024, 3, 15, 20, tzinfo=UTC))
    app.sign_in("history")
    app.button("Earlier day").click()
    times = app.page.locator(".timeline time")
    expect(times).to_have_text(["09:00", "11:00", "13:00", "15:00"])

    app.button("Edit the visit to Corner Cafe").click()
    app.button("Correct the place").click()
    app.page.get_by_label("Name or category").fill("deli")
    expect(app.dialog.get_by_role("listitem")).to_have_count(1)
    app.dialog.get_by_role("button", name="Office Deli").click()
    expect(app.button("Edit the visit to Office Deli")).to_be_visible()

    app.button("Edit the visit to Long Park").click()
    app.button("Delete the visit").click()
    app.button("Delete").click()
    expect(times).to_have_count(3)

    app.button("Delete a span of time").click()
    app.page.get_by_label("From").fill("2024-03-10T10:30")
    app.page.get_by_label("Until").fill("2024-03-10T10:00")
    app.button("Delete").click()
    app.sees("The end must be after the start.")
    app.page.get_by_label("Until").fill("2024-03-10T11:30")
    app.button("Delete").click()
    expect(times).to_have_text(["09:00", "13:00"])
    assert app.visited() == ["deli", "bar", "deli"]


def test_empty_screens_say_what_to_do(app):
    app.sign_in()
    for screen in "next", "routines", "routines/week", "history", "history/areas":
        app.open(screen)
        link = app.page.get_by_role("link", name="add your history")
        expect(link).to_have_attribute("href", "#/collect")
