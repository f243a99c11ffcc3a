"""Users' text stays text, wherever a command prints it."""

import logging
import re
import sys
from datetime import UTC, datetime, timedelta

from icalendar import Calendar

from nextstop.cli import terminal
from nextstop.core.text import PrintableFormatter
from tests.support.stores import add_pairs

EVIL = "x\x1b[2J\x07\x9b\x7f\u202e\u2028\r\nEND:VEVENT"
RAW = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]|^END:VEVENT", re.MULTILINE)
NOW = datetime(2024, 4, 1, tzinfo=UTC)


def test_no_command_prints_a_control_character(run, engine, tmp_path):
    engine.add_place(EVIL, 40.7, -74, EVIL, EVIL)
    engine.add_place("near", 40.701, -74, f"C:\\New; a,b {EVIL}", f"{EVIL} Bar")
    add_pairs(engine, EVIL, [(EVIL, NOW - timedelta(day, hours=10)) for day in range(28)])
    engine.edit_area(EVIL, engine.areas(EVIL)[0].id, name=EVIL)
    engine._context.access.issue(
        "device", EVIL, EVIL, engine._context.access.issue("session", EVIL, EVIL)[0]
    )
    (file := tmp_path / f"{EVIL}.csv").write_text("user,place,time\nann,near,2024-01-01T10:00Z\n")
    now = "--now", NOW.isoformat()
    for command in [
        ("import", file),
        ("import", f"{file}.missing"),
        ("imports",),
        ("users", "list"),
        ("tokens", "list"),
        ("tokens", "revoke", EVIL),
        ("tokens", "sign-out", EVIL),
        ("status", EVIL),
        *((name, EVIL, *now) for name in ("recommend", "discover", "routines", "forecast")),
        *((name, EVIL) for name in ("visits", "areas", "time-spent", "stays", "export")),
        ("areas", EVIL, "--json"),
    ]:
        printed = "".join(map(str, run("--home", engine.home, *command)))
        assert "[2J" in printed and not RAW.search(printed), command

    text = run("--home", engine.home, "forecast", EVIL, *now, "--days", 1, "--ics").out
    assert RAW.findall(text.replace("\r\n", "\n")) == ["END:VEVENT"]
    [event] = Calendar.from_ical(text).walk("VEVENT")
    assert event["summary"] == "x [2J END:VEVENT"
    assert r"Near it: C:\\New\; a\,b x [2J END:VEVENT." in text.replace("\r\n ", "")


def test_logs_and_tracebacks_hold_none_either(monkeypatch, capsys):
    record = logging.makeLogRecord({"msg": "In %s.", "args": ("a\x1b\nERROR b",)})
    assert PrintableFormatter().format(record) == "In a\\x1b\n  ERROR b."
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    terminal.guard_streams()
    logging.lastResort.handle(logging.makeLogRecord({"msg": "\x07"}))
    sys.excepthook(ValueError, ValueError("\x1b"), None)
    assert capsys.readouterr().err == "\\x07\nValueError: \\x1b\n"
