"""A table of friends is read however people save it, as any other table is."""

import io

import pytest
import xlsxwriter

PLAIN = "user,friend\nann,ben\nann,cat\n"


def workbook(text):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(text.split("\n")):
            sheet.write_row(number + 1, 1, line.split(","))
    return file.getvalue()


SAVED = {
    "a title": "Friends of the club\n\n" + PLAIN,
    "a padded title": "Friends of the club,\n,\n" + PLAIN,
    "a title with commas": "Friends, near and far, 2024\n" + PLAIN.replace(",", ";"),
    "facts above": "Name,Our club\nDate,1 May 2024\n\n" + PLAIN,
    "sep=,": "sep=,\n" + PLAIN,
    "sep=;": "sep=;\r\n" + PLAIN.replace(",", ";").replace("\n", "\r\n"),
    "Unicode text": ("Friends\n" + PLAIN.replace(",", "\t")).encode("utf-16"),
    "an empty first column": 'Friends\n,User ID,Friend ID,Since\n,"ann", ben ,2020\n,ann,cat,\n',
    "a footer": "Friends\n" + PLAIN + "\nTotal: 2\n",
    "joined files": '\ufeffuser,friend\nann,ben\n\ufeff"Friend","User"\nann,cat\n',
    "a workbook": workbook("Friends of the club\n\n" + PLAIN),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_pairs_are_the_same(read, how):
    assert read(SAVED[how]).friend_pairs == [("ann", "ben"), ("ann", "cat")]


def test_a_visit_does_not_pass_for_the_header_of_friends(read):
    batch = read("Log\nuser,name,lat,lon,time\nuser,friend,1,2,1333476009\n")
    assert (batch.friend_pairs, batch.visits.height) == ([], 1)


def test_it_gets_the_notes_and_errors_of_any_table(read, refusal):
    notes = " ".join(read("Friends\nuser;friend\nZoë;1.23457E+15\n".encode("cp1252")).notes)
    assert "read as cp1252" in notes and "reformatted by a spreadsheet" in notes
    assert refusal("Friends\nuser,friend\n") == "it has a header but no rows."
