import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.daily_life import life, write_track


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
    app.page.locator(".days button", has_text="Tue").last.click()
    app.sees("<i>The mill</i>")
    app.sees("Office Deli")

    app.open("history/areas")
    app.button("Edit <i>The mill</i>").click()
    app.page.get_by_role("switch", name="Hide this area").click()
    app.button("Save").click()
    app.sees("Hidden")
    app.open(f"history/{app.engine.areas(app.user)[1].last_visit.date()}")
    expect(app.page.locator(".timeline li", has_text="<i>The mill</i>")).to_contain_text("Hidden")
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
    app.sees("The end must be after the start.")
    app.page.get_by_label("Until").fill("2024-03-10T11:30")
    app.button("Delete").click()
    expect(times).to_have_text(["09:00", "13:00"])
    assert app.visited() == ["deli", "bar", "deli"]


def test_empty_screens_say_what_to_do(app):
    app.sign_in()
    for screen in "next", "routines", "routines/week", "history", "history/areas", "history/time":
        app.open(screen)
        link = app.page.get_by_role("link", name="add your history")
        expect(link).to_have_attribute("href", "#/start")


def test_a_visit_says_where_it_came_from_and_changes_are_undone(app, tmp_path):
    app.engine.import_file(write_track(tmp_path / "<b>week.csv", life(5)), user=app.user)
    before = app.visited()
    app.sign_in("history/2024-02-06")
    app.button("Edit the visit to Work").click()
    expect(app.dialog.get_by_role("listitem")).to_have_text(["GPSFrom <b>week.csv"])
    app.button("Delete the visit").click()
    app.button("Delete").click()
    app.sees("A visit that you deleted")
    app.button("Restore").click()
    app.sees("7 h 55 min, until 16:55")
    app.button("Edit the visit to Work").click()
    app.button("Delete the visit").click()
    app.button("Delete").click()
    expect(app.button("Edit the visit to Work")).to_have_count(0)

    app.open("history/changes")
    app.sees("6 Feb 2024, 09:00 to 16:55")
    app.button("Undo: Deleted a visit to Work").click()
    app.sees("What you correct, delete, name or hide will be listed here.")
    assert app.visited() == before

    app.engine.delete_history(app.user, *(datetime(2024, 2, day, tzinfo=UTC) for day in (7, 8)))
    app.page.reload()
    app.button("Undo: Deleted a span of time").click()
    app.sees("What was deleted does not come back.")
    app.button("Reopen").click()
    app.sees("That span can be filled again.")
    assert app.engine.edits(app.user) == []

    app.sees("1,440 added")
    app.button("Undo: <b>week.csv").click()
    app.button("Undo import").click()
    app.sees("Files that you import will be listed here.")
    assert app.visited() == app.fixes() == []


def test_time_spent_over_local_days(app, tmp_path):
    app.engine.import_file(write_track(tmp_path / "week.csv", life(5)), user=app.user)
    app.sign_in("history/time")
    rows = app.page.get_by_role("list", name="Time spent").get_by_role("listitem")
    expect(rows.nth(1)).to_contain_text("Work5 visits40 h")
    rows.nth(1).get_by_role("button").click()
    expect(app.page.get_by_role("list", name="Visits").get_by_role("link")).to_have_count(5)
    rows.nth(1).get_by_role("button").click()
    app.button("Year").click()
    app.button("Earlier year").click()
    app.sees("There are no visits on these days.")
    app.button("Later year").click()
    app.page.get_by_text("Other days").click()
    app.page.get_by_label("First day").fill("2024-02-06")
    app.page.get_by_label("Last day").fill("2024-02-06")
    expect(rows).to_have_text(["1Home2 visits16 h", "2Work1 visit7 h 55 min"])
    app.page.get_by_label("Last day").fill("2024-02-05")
    app.sees("The last day must not be before the first.")


def test_deleting_a_span_on_a_day_of_travel_shows_what_will_go(app):
    app.engine.add_place("kneipe", 52.52, 13.40, "Eckkneipe", "Bar", private=True)
    app.engine.add_place("diner", 40.73, -73.99, "Late Diner", "Diner", private=True)
    for place, time in (
        ("kneipe", "01:18+02:00"),
        ("kneipe", "08:00+02:00"),
        ("diner", "19:00-04:00"),
    ):
        app.engine.add_visit(app.user, place, datetime.fromisoformat(f"2024-06-05T{time}"))
    app.page.set_viewport_size({"width": 360, "height": 740})
    app.sign_in("history")
    heading = app.page.get_by_role("heading", name="Wednesday")
    assert heading.evaluate("h => h.scrollWidth <= h.clientWidth && h.clientHeight < 30")
    app.double_tap(app.button("Delete a span of time"))
    app.sees("This span of 30 h holds 3 visits and 0 fixes. Your clocks changed in between.")
    app.page.get_by_label("From").fill("2024-06-05T01:10")
    app.page.get_by_label("Until").fill("2024-06-05T03:10")
    expect(app.dialog.get_by_role("listitem")).to_have_text(["Eckkneipe5 Jun 2024, 01:18Goes"])
    assert violations(app.page) == []
    app.button("Delete").click()
    expect(app.page.locator(".timeline time")).to_have_text(["08:00", "19:00"])


def test_a_correction_can_add_a_place_and_a_lost_reply_does_no_harm(app, tmp_path):
    app.engine.import_file(write_track(tmp_path / "week.csv", life(3)), user=app.user)
    app.visit("park", hours_ago=1)
    app.sign_in("history")
    app.button("Edit the visit to Long Park").click()
    app.button("Correct the place").click()
    app.page.get_by_label("Name or category").fill("Ana's allotment")
    app.lose_reply("PATCH", "**/visits/*")
    for _ in range(2):
        app.button("Add “Ana's allotment” as a new place").click()
    app.button("Edit the visit to Ana's allotment").click()
    assert [edit.name for edit in app.engine.edits(app.user)] == ["Ana's allotment"]

    app.button("Delete the visit").click()
    app.expected.append("status of 404")
    app.lose_reply("DELETE", "**/visits/*")
    app.button("Delete").click()
    app.sees("The server cannot be reached.")
    app.button("Delete").click()
    app.sees("The visit is deleted.")


def test_an_old_history_does_not_pass_for_the_present(app, tmp_path):
    app.engine.import_file(write_track(tmp_path / "old.csv", life(21)), user=app.user)
    app.sign_in()
    for screen, text in {
        "next": "Where next?",
        "history": ", until the data ends",
        "routines": "You were at Work",
        "routines/week": "covers 21 days",
    }.items():
        app.open(screen)
        app.sees("Your history ends on 25 Feb 2024.")
        app.sees(text)
        expect(app.page.locator("main")).not_to_contain_text(re.compile("so far|You are "))


def test_a_short_history_says_how_much_there_is(app):
    for days_ago in 0, 2:
        app.engine.add_visit(app.user, "cafe", datetime.now(UTC) - timedelta(days=days_ago))
    app.sign_in("routines")
    app.sees(
        "Your history covers 3 days, with 2 visits on 2 days. A daily routine shows after about two"
    )


def test_a_hidden_area_is_given_as_the_cause_of_no_routine(app, tmp_path):
    app.live(tmp_path, days=28)
    for area in app.engine.areas(app.user):
        app.engine.edit_area(app.user, area.id, hidden=True)
    app.sign_in("routines")
    app.sees("and no routine is shown there.")


def test_a_trip_is_drawn_and_its_mode_corrected(app, tmp_path):
    start = datetime(2024, 2, 6, 17, tzinfo=UTC)
    north = [0] * 30 + list(range(20)) + [20] * 30  # 78 m a minute between two stays
    fixes = [(start + timedelta(minutes=k), 34.0 + x * 0.0007, -118.2) for k, x in enumerate(north)]
    app.engine.import_file(write_track(tmp_path / "walk.csv", fixes), user=app.user)
    app.sign_in("history")
    expect(app.page.locator(".trip")).to_contain_text("Walk · 1.")
    expect(app.page.locator("path.mode-walk")).to_have_count(1)
    app.page.get_by_role("button", name="Correct the trip").click()
    app.dialog.get_by_role("combobox").select_option("Tram")
    app.lose_reply("POST", "**/mode-corrections")
    app.button("Save").click()
    app.sees("cannot be reached")
    app.button("Save").click()
    expect(app.page.locator(".trip")).to_contain_text("Tram · 1.")
    expect(app.page.locator("path.mode-vehicle")).to_have_count(1)
    assert [edit.kind for edit in app.engine.edits(app.user)] == ["corrected_mode"]
    app.open("history/time")
    expect(app.page.get_by_role("list", name="Distance by mode")).to_contain_text("Vehicle1 trip")


def test_a_search_leads_to_the_day_and_back(app):
    for place, day in ("cafe", 3), ("books", 4), ("cafe", 5):
        app.engine.add_visit(app.user, place, datetime(2024, 3, day, 20, tzinfo=UTC))
    app.sign_in("history/2024-02-30")
    app.sees("There is no such day, so this is your latest.")
    app.ask("Search your visits", "cafe")
    found = app.page.get_by_role("list", name="Visits").get_by_role("link")
    expect(found).to_have_text([f"Corner Cafe{day} Mar 2024, 12:00" for day in (5, 3)])
    assert violations(app.page) == []
    found.last.click()
    expect(app.page.get_by_label("Day", exact=True)).to_have_value("2024-03-03")
    app.page.go_back()
    app.page.reload()
    expect(found).to_have_count(2)


@pytest.mark.parametrize(("answer", "moved"), [("Just this one", 1), ("All here", 4)])
def test_a_correction_asks_how_many_visits_it_is_about(app, tmp_path, answer, moved):
    app.engine.import_file(write_track(tmp_path / "week.csv", life(5)), user=app.user)
    app.sign_in("history/2024-02-06")
    app.button("Edit the visit to Work").click()
    app.button("Correct the place").click()
    app.page.get_by_label("Name or category").fill("The mill")
    app.button("Add “The mill” as a new place").click()
    app.button(answer).click()
    app.sees(f"Moved {moved} visit")
    assert [x.name for x in app.engine.visits(app.user)].count("The mill") == moved


def test_a_deleted_day_lists_no_visit(app, tmp_path):
    app.engine.import_file(write_track(tmp_path / "week.csv", life(3)), user=app.user)
    app.sign_in("history/2024-02-06")
    app.button("Delete a span of time").click()
    app.sees("holds 3 visits")
    app.button("Delete").click()
    app.sees("Nothing was recorded on this day.")


def test_back_and_a_reload_keep_what_a_review_had_unfolded(app, tmp_path):
    app.engine.import_file(write_track(tmp_path / "life.csv", life(19)), user=app.user)
    app.sign_in("history/time")
    app.page.get_by_role("list", name="Time spent").get_by_role("button", name="Work").click()
    app.page.get_by_role("button", name=re.compile(r"Show all \d+$")).click()
    last = app.page.get_by_role("list", name="Visits").get_by_role("link").nth(14)
    last.click()
    expect(app.page.get_by_role("list", name="Timeline")).to_be_visible()
    for come_back in app.page.go_back, app.page.reload:
        come_back()
        expect(last).to_be_in_viewport()

    app.page.get_by_role("link", name="More about this place").click()
    app.sees("15 visits")
    expect(app.page.locator("main")).not_to_contain_text(re.compile("Hours unknown|Similar"))
