import bz2
import gzip
import io
import zipfile
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter

from nextstop.core.errors import InputError
from nextstop.formats import ImportOptions, catalogues_first, read_file
from nextstop.formats.streams import source
from nextstop.formats.tables import delimited, xlsx

CLEAN = (
    "user,place,name,lat,lon,time\n"
    "7,101,Zoë\u2019s Café,40.75,-73.5,2012-04-25 14:00:09\n"
    "8,102,Müller,48.25,11.5,2012-12-03 00:00:00\n"
)
FRAME = pl.read_csv(CLEAN.encode(), try_parse_dates=True)


def parquet(frame):
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


def workbook(*sheets, far_cell=False):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "d/m/yy h:mm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
            if far_cell:
                sheet.write("XFD1048576", 1)
    return content.getvalue()


def archive(name, content, *others):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for each in (name, *others):
            file.writestr(each, content)
    return packed.getvalue()


SAVED = {
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": archive("my/visits.CSV", CLEAN, "__MACOSX/my/._visits.CSV"),
    "zipped xlsx": archive("visits.xlsx", workbook([FRAME.columns, *FRAME.rows()])),
    "units": CLEAN.replace("lat,lon", "Latitude [deg],Longitude [deg]"),
    "minutes": CLEAN.replace("40.75,-73.5", "40°45'00\"N,W 73° 30.0\u2032"),
    "typed signs": CLEAN.replace("40.75,-73.5", "40.75º,'\u201373.5"),
    "hemisphere columns": CLEAN.replace(",lon", ",N/S,lon,E/W")
    .replace("-73.5", "N,73.5,W")
    .replace("11.5", "N,11.5,E"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "no-break spaces": CLEAN.replace(",", "\u00a0,\u00a0"),
    "no-break spaces and quotes": CLEAN.replace("Müller", '\u00a0"Müller"\u00a0'),
    "e7": CLEAN.replace("lat,lon", "latitudeE7,longitudeE7")
    .replace("40.75,-73.5", "407500000,3559967296")
    .replace("48.25,11.5", "482500000,115000000"),
    "e7 under plain headers": CLEAN.replace("40.75,-73.5", "407500000,-735000000").replace(
        "48.25,11.5", "482500000,115000000"
    ),
    "logger's headers": CLEAN.replace("lat,lon", "LATITUDE N/S,LONGITUDE E/W")
    .replace("40.75,-73.5", "40.750000N,073.500000W")
    .replace("48.25,11.5", "48.250000N,011.500000E"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "title and gaps": "Visits, by user\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "padded": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "quoted": "\n".join('"' + x.replace(",", '", "') + '"' for x in CLEAN.splitlines()),
    "parquet": parquet(
        FRAME.with_columns(pl.col("user").cast(float), tags=[1], wait=pl.duration())
    ),
    "zoned parquet": parquet(
        FRAME.with_columns(
            time=pl.Series([1335376809000, 1354489200000]).cast(pl.Datetime("ms", "UTC"))
        )
    ),
    "gzipped parquet": gzip.compress(parquet(FRAME)),
    "xlsx": workbook([["Read me"]], [["Visits"], [], FRAME.columns, *FRAME.rows()]),
    "xlsx with date and time": workbook(
        [
            [*FRAME.columns[:-1], "date", "time"],
            [*FRAME.row(0)[:-1], date(2012, 4, 25), time(14, 0, 9)],
            [*FRAME.row(1)[:-1], date(2012, 12, 3), time(0)],
        ]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_read_like_a_clean_one(read, name):
    batch = read(SAVED[name])
    assert batch.visits.rows() == [
        ("7", "101", 1335376809, -14400, None),
        ("8", "102", 1354489200, 3600, None),
    ]
    assert batch.places.select("name", "lat", "lon").rows() == [
        ("Zoë\u2019s Café", 40.75, -73.5),
        ("Müller", 48.25, 11.5),
    ]
    assert batch.skipped == []


@pytest.mark.parametrize("block", [1, 1000])
def test_quotes_keep_their_rows_and_line_numbers(read, monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_CHARS", block)
    monkeypatch.setattr(delimited, "BLOCK_ROWS", block)
    names = ['"Two\nlines, ""A"""', '12" Pizza', '"Never closed', "Bar, Grill", '"Last"']
    rows = "".join(f"8,p{i},{name},40,-74,1333476009\n" for i, name in enumerate(names))
    batch = read("user,place,name,lat,lon,time\n" + rows)
    assert batch.places["name"].to_list() == ['Two\nlines, "A"', *names[1:3], "Last"]
    assert [(skip.rows, skip.first_line) for skip in batch.skipped] == [(1, 6)]


def test_line_numbers_run_on_across_blocks_and_match_a_sheet_s(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARS", 1)
    assert read(CLEAN + "\n\n9,1,x,0,0,1333476009").skipped[0].first_line == 6
    sheet = [FRAME.columns, FRAME.row(0), [], [9, 1, "x", 0, 0, 1333476009]]
    assert read(workbook(sheet)).skipped[0].first_line == 5


def test_a_workbook_s_places_come_before_its_visits(tmp_path):
    visits = [["user", "place", "time"], [8, "a", datetime.fromisoformat("2012-04-25 14:00")]]
    (path := tmp_path / "book").write_bytes(
        workbook(visits, [["id", "lat", "lon"], ["a", 41, -74]])
    )
    batches = read_file(path, ImportOptions(), lambda ids: catalogue.place_records())
    catalogue = next(batches)
    assert next(batches).visits.rows() == [("8", "a", 1335376800, -14400, None)]


BROKEN = {
    "is empty": b"",
    "empty": " \n\n",
    "header but no rows": "user,place,lat,lon,time\n",
    "binary": bytes(range(256)) * 4,
    "gzip data is cut short": SAVED["gzip"][:-12],
    "Parquet data is cut short": SAVED["parquet"][:-20],
    "workbook is cut short": SAVED["xlsx"][:-200],
    "damaged or locked": SAVED["xlsx"][:-6] + b"\xff\xff\xff\0\0\0",  # a wrong offset
    "workbook is empty": workbook([]),
    "no file that can be read. a.txt: this seems to be plain text": archive(
        "a.txt", "Hello", "b.txt"
    ),
    "tar archive": gzip.compress(bytes(257) + b"ustar\0"),
    "other than zip or gzip": bz2.compress(CLEAN.encode()),
    "OpenDocument": archive("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
    "line 3 is not readable": CLEAN.replace("Müller", "Müller\0"),
    "line 4 starts another table": CLEAN + CLEAN.replace("lat,lon", "lon,lat"),
    "more than 1,000 columns": CLEAN + 'a","b\n' * 50_000,
    "like -73.9857": CLEAN.replace("-73.5", "(73.5)").replace("11.5", "11.5-"),
    "latitudeE7 and longitudeE7": CLEAN.replace("40.75,-73.5", "40750000,-73500000").replace(
        "48.25,11.5", "48250000,11500000"
    ),
    "Save it as xlsx": b"\xd0\xcf\x11\xe0" + bytes(100),
    "spans more than": workbook([FRAME.columns], far_cell=True),
    "1,000 columns": "a," * 5000,
    "no layout": '{"visits": []}',
    "no row can be used: the time": CLEAN.replace("2012", "x"),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_unusable_files_get_one_clear_error(refusal, cause):
    assert cause in refusal(BROKEN[cause])


@pytest.mark.parametrize(("name", "cause"), [("gone.csv", "no such file"), (".", "folder")])
def test_paths_that_are_not_files(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        list(read_file(tmp_path / name, ImportOptions(), lambda ids: []))


def test_a_large_workbook_is_refused_before_it_is_read(refusal, monkeypatch):
    monkeypatch.delattr(xlsx.fastexcel, "read_excel")
    monkeypatch.setattr(xlsx, "MAX_CELLS", 40)  # each of these sheets spans 28
    assert "spans more than 40" in refusal(workbook(*[[FRAME.columns, *FRAME.rows()]] * 2))
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_BYTES", 2**20)
    assert "1 MiB, the limit. Save it as CSV" in refusal(archive("xl/workbook.xml", bytes(2**21)))


def test_hidden_sheets_and_charts_are_passed_over(read):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for user in "shown", "hidden":
            sheet = book.add_worksheet(user)
            sheet.write_row(0, 0, FRAME.columns)
            sheet.write_row(1, 0, [user, 1, "Bar", 40.7, -74, 1333476009])
        sheet.hide()
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=shown!$D$2:$D$2"})
        book.add_chartsheet().set_chart(chart)
    assert read(content.getvalue()).visits["user"].to_list() == ["shown"]


def test_bombs_and_oversized_files_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(source, "HARMLESS_BYTES", 100_000)
    assert "unpacks to" in refusal(gzip.compress(CLEAN.encode() + b" " * 10**6))
    assert "unpacks to" in refusal(archive("xl/workbook.xml", b"a" * 10**6))
    monkeypatch.setattr(source, "MAX_ROWS", 1)
    assert "rows, the limit" in refusal(CLEAN)
    assert "rows, the limit" in refusal(SAVED["parquet"])
    monkeypatch.setattr(source, "MAX_BYTES", 10)
    assert "GiB, the limit" in refusal(CLEAN)


def test_a_zipped_places_file_is_read_first(tmp_path):
    visits, places = tmp_path / "a", tmp_path / "b"
    visits.write_bytes(SAVED["zip"])
    places.write_bytes(archive("places.csv", "id,lat,lon\na,1,2\n"))
    assert catalogues_first([visits, places], ImportOptions()) == [places, visits]


def test_files_joined_with_their_headers_lose_no_row(read):
    assert read((CLEAN.encode("utf-8-sig")) * 2).visits["user"].to_list() == ["7", "8"] * 2


def test_text_that_is_not_unicode_is_shown_in_the_report(read):
    assert (
        "cp1251: line 3 has 'Пляж'"
        in read("name,lat,lon\na,1,2\nПляж,3,4".encode("cp1251")).notes[-1]
    )


@pytest.mark.parametrize("id_", ["12.0", "1,234", "1.23457E+15", '="007"'])
def test_an_id_that_a_spreadsheet_changed_is_kept_and_pointed_out(read, id_):
    batch = read(f"user;place;lat;lon;time\n7;a;1;2;1333476009\n{id_};a;1;2;1333476009")
    assert batch.visits["user"].to_list() == ["7", id_]
    assert f"{id_!r} on line 3" in batch.notes[-1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_symbols_do_not_mislead_the_decoding(read, encoding):
    batch = read("name,lat,lon\nCafé,1,2\n€5,3,4\n½ ©™,5,6\n".encode(encoding))
    assert batch.places["name"].to_list() == ["Café", "€5", "½ ©™"]
