"""A table is read in blocks, but judged as a whole."""

import io

import polars as pl
import pytest
import xlsxwriter

from nextstop.core.errors import InputError
from nextstop.formats.streams import spool
from nextstop.formats.tables import checkins, data_frames, delimited

HEADER = ["user", "place", "name", "category", "lat", "lon", "time"]
ROWS = [
    ["7", "a", None, None, "40.75", "-73.5", "3/4/2012 10:00"],
    ["7", "b", "Bar", None, "0", "0", "4/4/2012 10:00"],
    ["8", "c", "Flat", None, "40.7", "-73.6", "5/4/2012 10:00"],
    [None] * 7,
    ["8", "a", "Café", "Cafe", "40.751", "-73.5", "25/4/2012 10:00"],
    ["9", "c", None, "Home (private)", "40.7", "-73.6", "soon"],
]
APRIL_3 = 1333461600  # 10:00 in New York


def saved(kind, rows=ROWS, header=HEADER):
    frame, content = pl.DataFrame(rows, header, orient="row"), io.BytesIO()
    if kind == "xlsx":
        with xlsxwriter.Workbook(content) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([header, *rows]):
                sheet.write_row(number, 2, row)
    elif kind == "parquet":
        frame.write_parquet(content)
    else:
        frame.write_csv(content, quote_style="non_numeric" if kind == "quoted" else "never")
    return content.getvalue()


@pytest.fixture
def row_by_row(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARS", 1)
    monkeypatch.setattr(data_frames, "BLOCK_ROWS", 1)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 500)


@pytest.mark.parametrize("kind", ["csv", "quoted", "parquet", "xlsx"])
def test_later_rows_settle_dates_names_and_privacy(read, row_by_row, kind):
    batch = read(saved(kind))
    assert batch.visits.select("user", "place", "time_s").rows() == [
        ("7", "a", APRIL_3),
        ("8", "c", APRIL_3 + 2 * 86_400),
        ("8", "a", APRIL_3 + 22 * 86_400),
    ]
    assert batch.places.select("id", "name", "lat", "private").rows() == [
        ("a", "Café", 40.75, False),
        ("c", "Flat", 40.7, True),
    ]
    first = 0 if kind == "parquet" else 1
    assert [(x.rows, x.first_line) for x in batch.skipped] == [(1, first + 2), (1, first + 6)]
    assert any("Times with no zone (3)" in note for note in batch.notes)


def test_a_late_fault_refuses_the_whole_table(tmp_path, batches, row_by_row, monkeypatch):
    monkeypatch.setattr(checkins, "VISITS_PER_BATCH", 1)
    (path := tmp_path / "table").write_bytes(saved("csv"))
    assert [part.visits.height for part in batches(path)] == [1, 1, 1]
    with pytest.raises(InputError, match=r"several users .* without the user option \(--user\)\.$"):
        batches(path, user="ann")


def test_a_long_log_comes_user_by_user_with_neighbours_together(tmp_path, batches, monkeypatch):
    monkeypatch.setattr(checkins, "VISITS_PER_BATCH", 20)
    monkeypatch.setattr(checkins, "MOST_IN_FILE_ORDER", 20)
    monkeypatch.setattr("nextstop.formats.tables.delimited.BLOCK_ROWS", 7)
    monkeypatch.setattr("nextstop.formats.streams.spool.MEMORY_BYTES", 3000)
    towns = {"a": 50, "b": 10, "c": 50, "d": 10, "e": 30}  # their latitudes
    rows = [(user, f"p{towns[user]}", APRIL_3 - i) for i, user in enumerate("abcde" * 8 + "e" * 40)]
    lines = (f"{user},{place},{time_s},{towns[user]},5\n" for user, place, time_s in rows)
    (path := tmp_path / "log").write_text("user,place,time,lat,lon\n" + "".join(lines))
    parts = batches(path)
    assert parts[0].places["id"].to_list() == ["p10", "p30", "p50"]
    found = [row for part in parts for row in part.visits.select("user", "place", "time_s").rows()]
    assert found == sorted(rows, key=lambda row: "bdeac".index(row[0]))
    assert max(part.visits.height for part in parts) < 2 * checkins.VISITS_PER_BATCH


def test_a_catalogue_s_repeats_are_counted_across_blocks(read, row_by_row):
    batch = read("id,name,lat,lon\na,One,1,2\nb,Two,3,4\nb,Too,3,4\nc,Six,5,6\na,Won,7,8\n")
    assert batch.places["name"].to_list() == ["One", "Two", "Six"]
    assert [(x.rows, x.first_line) for x in batch.skipped] == [(2, 4)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(read, encoding):
    text = "name,lat,lon\nPlain,1,2\n" + (" " * 999 + "\n") * 600 + "Zoë\u2019s,3,4\n"
    assert read(text.encode(encoding)).places["name"].to_list() == ["Plain", "Zoë\u2019s"]


def test_a_table_in_two_encodings_is_refused_at_its_line(refusal):
    text = "name,lat,lon\nCafé,1,2\n" + (" " * 999 + "\n") * 600
    assert "line 603 is not readable text" in refusal(text.encode() + "Zoë,3,4".encode("cp1252"))


@pytest.mark.parametrize("cells", ["090421,061051", "90421,61051"])
def test_a_columbus_logger(read, cells):
    header = "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W,HEIGHT,SPEED,HEADING,VOX\r\n"
    row = f"1\0\0\0\0\0,T,{cells},33.868800S,070.650000W,524\0\0,33\0\0,0\0\0,{chr(0) * 9}\r\n"
    assert read(header + row * 30).fixes.row(0) == ("me", "", 1240294251000, -33.8688, -70.65, None)
