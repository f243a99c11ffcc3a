"""Reads tags from a table's columns or a record's fields, and reports what it could not use."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import partial
from json import loads
from typing import NamedTuple

import polars as pl

from nextstop.core.limits import MAX_TAG_LENGTH, MAX_TAG_VALUES
from nextstop.core.places.tags import BEST_RATING, Tags, TagValue, tag_key, tag_value, tags_as_json
from nextstop.formats.import_log import ImportLog
from nextstop.formats.options import TAGS_OPTION
from nextstop.formats.tables.headers import DIETS, TAG_SPELLINGS, header_key
from nextstop.formats.values import as_number, each

DIET = "diet "  # before a diet's name, the key of a column that says yes or no to it
CUT = f"were cut to {MAX_TAG_VALUES} values of {MAX_TAG_LENGTH} characters"
_MOST_NAMED = 1000
_MOST_REMEMBERED = 200_000
_BRACKETED = re.compile(r"\[(.*)\]|\{(.*)\}", re.DOTALL)
_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))""")
# A rating that states no scale waits in this form until the whole file has shown which it has.
_UNSCALED = r'"rating":\["([^"]+)"\]'


class Reading(NamedTuple):
    value: TagValue | None
    fault: str | None = None
    is_amount: bool = False  # a price in money, where a level is expected


def chosen_fields(
    headers: Sequence[str], free: Sequence[str], names: Iterable[str], only_named: bool = False
) -> dict[str, str]:
    """The header for each tag: the standard ones among those that are free, and the named ones."""
    standard = _standard_fields(free)
    named = {tag_key(name): x for name in names if (x := _header_named(name, headers)) is not None}
    own = {key: x for key, x in named.items() if x not in standard.values()}
    return own | {key: x for key, x in standard.items() if not only_named or x in named.values()}


def several_categories(header: str, cell: str) -> str | None:
    """The cell of a place's category, if it lists several. Commas do so only under a plural."""
    is_list = re.search("[;|]", cell) or _BRACKETED.fullmatch(cell)
    return cell if is_list or ("," in cell and header_key(header).endswith("categories")) else None


def missing_fields(headers: Sequence[str], names: Iterable[str], noun: str) -> str | None:
    """What to say if a name is none of the headers."""
    for name in names:
        if _header_named(name, headers) is None:
            keys = {header_key(x[:MAX_TAG_LENGTH]): x for x in headers}
            near = [keys[x] for x in difflib.get_close_matches(header_key(name), keys)]
            advice = f"Did you mean {listed(near, ' or ')}?" if near else ""
            advice = advice or f"It has {listed(headers[:30]) or 'none'}."
            return f"it has no {noun} {name!r}, which {TAGS_OPTION} names. {advice}"
    return None


def listed(headers: Iterable[str], between: str = ", ") -> str:
    # Should a row of data have passed for the header, its coordinates must not be shown.
    return between.join(repr(x[:40]) for x in headers if x and not re.search(r"\d[.,]\d", x))


def note_unused(log: ImportLog, nouns: str, headers: Sequence[str], is_catalogue: bool) -> None:
    if names := listed(headers[:_MOST_NAMED]):
        more = f" and {len(headers) - _MOST_NAMED:,} more" if len(headers) > _MOST_NAMED else ""
        advice = f" To keep one as a tag that users can read, use {TAGS_OPTION}."
        log.note(f"{nouns} that were not used: {names}{more}.{advice if is_catalogue else ''}")


class TagReader:
    """For one table or file. Each distinct cell is read once. `finish` completes the tags."""

    def __init__(self, log: ImportLog) -> None:
        self._log = log
        self._known: dict[tuple[str, str, bool], Reading] = {}
        self._faults: Counter[tuple[str, str]] = Counter()  # by header and fault
        self._first_lines: dict[tuple[str, str], int | None] = {}
        self._headers: dict[str, str] = {}  # by key, of those that were read
        self._is_out_of_ten = False
        self._amounts = self._levels = 0  # among the prices

    def of_record(
        self, record: Mapping[str, object], fields: Mapping[str, str], line: int | None
    ) -> Tags:
        """`fields` has the record's field for each key."""
        tags: Tags = {}
        diets: list[str] = []
        for key, header in fields.items():
            if (cell := record.get(header)) is None:
                continue
            self._count(key, header, reading := self._read(key, cell), 1, line)
            if key.startswith(DIET):
                diets += [key.removeprefix(DIET)] if reading.value == ["yes"] else []
            elif reading.value is not None:
                tags[key] = reading.value
        if diets:
            tags["diet"] = self.joined("diet", tags.get("diet", []), diets)
        return tags

    def joined(self, key: str, *values: TagValue) -> TagValue:
        """The texts of several lists as one."""
        return self._read(key, [y for x in values if isinstance(x, list) for y in x]).value or []

    def of_block(
        self, columns: Mapping[str, pl.Series], headers: Mapping[str, str], lines: pl.Series
    ) -> pl.Series:
        """Each row's tags as JSON, from a column of text and a header for each key."""
        parts, diets = {}, []
        for key, column in columns.items():
            self._count_column(key, headers[key], column, lines)
            if key.startswith(DIET):
                diets.append(each(partial(self._diet, key), column, pl.String))
            else:
                parts[key] = column
        if diets:
            stated = each(lambda x: ";".join(_items(x)), parts.get("diet", diets[0]), pl.String)
            parts["diet"] = _joined([stated, *diets], ";")
        members = [each(partial(self._member, x), parts[x], pl.String) for x in sorted(parts)]
        return "{" + _joined(members, ",") + "}"

    def finish(self, places: pl.DataFrame) -> pl.DataFrame:
        """Takes all the places, and settles what only the whole file can tell."""
        tags = places["tags"]
        if self._amounts > self._levels:
            self._log.note(
                f"{self._headers['price']!r} holds amounts and not levels from 1 to 4, so it was "
                "not used. To keep it as a tag, give it another name."
            )
            tags = each(_without_price, tags, pl.String)
        for (header, fault), count in self._faults.items():
            if self._amounts <= self._levels or header != self._headers["price"]:
                line = self._first_lines[header, fault]
                where = f", first on line {line}" if line else ""
                self._log.note(f"Values of {header[:40]!r} ({count:,}{where}) {fault}.")
        if "rating" not in self._headers:
            return places.with_columns(tags=tags)
        header = self._headers["rating"]
        if is_halved := self._is_out_of_ten or bool(re.search(r"(?<!\d)10\W*$", header)):
            self._log.note(f"{header[:40]!r} was read as out of 10, and is kept out of 5.")
        scale = f"/{BEST_RATING * (2 if is_halved else 1)}"
        rated = each(
            lambda x: f'"rating":{tag_value("rating", x + scale) or 0.01}',
            tags.str.extract(_UNSCALED),
            pl.String,
        )
        scaled = tags.str.replace(_UNSCALED, rated.fill_null(""))  # type: ignore[arg-type]
        return places.with_columns(tags=scaled)

    def _count_column(self, key: str, header: str, column: pl.Series, lines: pl.Series) -> None:
        cells = pl.DataFrame({"cell": column, "line": lines}).drop_nulls("cell")
        groups = cells.group_by("cell", maintain_order=True).agg(pl.len(), pl.first("line"))
        for cell, count, line in groups.iter_rows():
            self._count(key, header, self._read(key, cell), count, line)

    def _count(self, key: str, header: str, reading: Reading, rows: int, line: int | None) -> None:
        self._headers.setdefault(key, header)
        if key == "price":
            self._amounts += rows * reading.is_amount
            self._levels += rows * (reading.value is not None)
        if reading.fault:
            self._faults[header, reading.fault] += rows
            self._first_lines.setdefault((header, reading.fault), line)

    def _diet(self, key: str, cell: str) -> str | None:
        return key.removeprefix(DIET) if self._read(key, cell).value == ["yes"] else None

    def _member(self, key: str, cell: str) -> str | None:
        value = self._read(key, cell).value
        return None if value is None else (tags_as_json({key: value}) or "")[1:-1]

    def _read(self, key: str, cell: object) -> Reading:
        told = (key, cell, True) if isinstance(cell, str) else (key, repr(cell), False)
        if (reading := self._known.get(told)) is None:
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            reading = self._known[told] = self._first_reading(key, cell)
        return reading

    def _first_reading(self, key: str, cell: object) -> Reading:
        try:
            value = tag_value("kids" if key.startswith(DIET) else key, _given(key, cell))
        except ValueError as expected:
            is_amount = key == "price" and bool(re.search(r"\d", str(cell)[:MAX_TAG_LENGTH]))
            return Reading(None, f"were left out, since they are not {expected}", is_amount)
        if key == "rating" and value is not None and (number := _unscaled(cell)):
            self._is_out_of_ten |= number > BEST_RATING
            return Reading([f"{number:f}"])
        if not isinstance(value, list):
            return Reading(value)
        kept = list(dict.fromkeys(x[:MAX_TAG_LENGTH] for x in value[:MAX_TAG_VALUES]))
        return Reading(kept, None if kept == value else CUT)


def _standard_fields(headers: Iterable[str]) -> dict[str, str]:
    """For each standard key that these headers fill, the best of them."""
    keys = {header_key(x[:MAX_TAG_LENGTH]): x for x in reversed(list(headers))}
    found = {
        tag: keys[key]
        for tag, spellings in TAG_SPELLINGS.items()
        if (key := next((x for x in spellings if x in keys), None))
    }
    if "ratings" in found and "stars" in keys:  # alone, they may be a hotel's class
        found.setdefault("rating", keys["stars"])
    return found | {DIET + DIETS[key]: header for key, header in keys.items() if key in DIETS}


def _header_named(name: str, headers: Sequence[str]) -> str | None:
    spellings: list[Callable[[str], str]] = [str, tag_key, header_key]
    found = (x for spell in spellings for x in headers if spell(x[:200]) == spell(name))
    return next(found, None)


def _given(key: str, cell: object) -> object:
    """The cell, without the ways of writing that only files have."""
    if isinstance(cell, Decimal | date):
        return str(cell)
    if not isinstance(cell, str):
        return cell
    if key == "price":  # as in Google's PRICE_LEVEL_VERY_EXPENSIVE
        return cell.removeprefix("PRICE_LEVEL_").replace("_", " ")
    items = _items(cell)
    # A hierarchy has commas within its levels: "Cafe, Coffee, and Tea House > Coffee Shop".
    if key == "categories" and items == [cell] and not re.search("[;|>]", cell):
        return cell.split(",")
    return items


def _items(cell: str) -> list[str]:
    """pandas, JSON and PostgreSQL write a list in brackets."""
    if not (found := _BRACKETED.fullmatch(cell.strip())):
        return [cell]
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := loads(cell), list) and all(isinstance(x, str) for x in parsed):
            return parsed
    return ["".join(x) for x in _ITEM.findall(found[1] or found[2] or "")]


def _unscaled(cell: object) -> float | None:
    given = _given("rating", cell)
    return as_number(given[0] if isinstance(given, list) else given)


def _joined(columns: Sequence[pl.Series], between: str) -> pl.Series:
    texts = pl.DataFrame({str(i): x for i, x in enumerate(columns)})
    joined = pl.concat_str(pl.all(), separator=between, ignore_nulls=True).replace("", None)
    return texts.select(joined).to_series()


def _without_price(tags: str) -> str | None:
    return tags_as_json({key: x for key, x in loads(tags).items() if key != "price"})
