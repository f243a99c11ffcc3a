"""Formats that people bring and nextstop does not read, each with what to do instead."""

import re

from nextstop.core.errors import InputError

_ADVICE = {
    # A tar archive has no index, so searching a Takeout would unpack all of it several times.
    rb".{257}ustar[\0 ]": "a tar archive. Unpack it, and import the folder or a zip of it",
    rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": (
        "packed by a method other than zip or gzip. Unpack it first"
    ),
    # The library reads .xls, but a damaged one makes it hang or end the process.
    rb"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as xlsx or CSV",
    rb"PK.{28}mimetype": "an OpenDocument file. Save it as xlsx or CSV",
    rb".{8}\.FIT": "a FIT recording. Export it as GPX",
    rb"SQLite format 3\0": "an SQLite database. Export its table as CSV",
}


def refuse_unreadable(head: bytes) -> None:
    for signature, advice in _ADVICE.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"this is {advice}.")
